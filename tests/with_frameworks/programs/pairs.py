"""Runs each program without and with its remedy, and keeps the dumps of each run in a folder of their own."""

import sys
from pathlib import Path


def run_pairs(*programs):
    dumps, *only = sys.argv[1:]
    for program in (each for each in programs if each.__name__ in only or not only):
        for is_mended in (False, True):
            program(is_mended)
            (folder := Path(dumps, program.__name__, "after" if is_mended else "before")).mkdir(parents=True)
            for dump in Path(dumps).glob("module_*"):
                dump.rename(folder / dump.name)
