"""`hlo-lsp serve`."""

import argparse
import linecache
from importlib import import_module
from typing import NoReturn

from hlo_lsp.document import collector


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)


def run(_: argparse.Namespace) -> NoReturn:
    with collector.paused():
        # Making lsprotocol's classes leaves 11 MB of garbage and generated source, which the other imports can use.
        import_module("hlo_lsp.server.protocol")
        linecache.clearcache()
        collector.reclaim()
        from hlo_lsp.server.lifecycle import serve
    serve()
