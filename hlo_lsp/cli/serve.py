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
    # Making lsprotocol's classes leaves 11 MB of garbage and generated source, so the collector stays on for it.
    import_module("hlo_lsp.server.protocol")
    linecache.clearcache()
    with collector.paused():
        from hlo_lsp.server.lifecycle import serve
    serve()
