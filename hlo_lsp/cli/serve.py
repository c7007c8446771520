"""`hlo-lsp serve`."""

import argparse
from typing import NoReturn

from hlo_lsp.server.lifecycle import serve


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)


def run(_: argparse.Namespace) -> NoReturn:
    serve()
