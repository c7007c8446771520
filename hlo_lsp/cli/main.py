"""The `hlo-lsp` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from hlo_lsp import __version__
from hlo_lsp.cli import check, extract, passes, sizes
from hlo_lsp.cli.options import COULD_NOT_RUN, complain
from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.errors import NoAnswer
from hlo_lsp.text.safety import printable


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """The message may quote a file's name."""
        super().error(printable(message))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="hlo-lsp", description="A language server and checker for XLA's HLO text.")
    parser.add_argument("--version", action="version", version=f"hlo-lsp {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    serve = commands.add_parser("serve", help="run the language server on standard input and output")
    serve.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")
    serve.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    serve.set_defaults(run=_serve)
    for command in (check, passes, extract, sizes):
        command.declare(commands.add_parser)

    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_RUN
    except (NoAnswer, UnreadableFile) as error:
        complain(str(error))
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return 130
    return status


def _serve(_: argparse.Namespace) -> int:
    from hlo_lsp.server.server import serve  # pygls takes a third of a second to import.

    serve()
