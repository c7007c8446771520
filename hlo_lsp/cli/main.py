"""The `hlo-lsp` command. It imports only the command that is run, so that each starts quickly."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pkgutil import resolve_name
from typing import NoReturn

from hlo_lsp import __version__
from hlo_lsp.document import collector
from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.errors import NoAnswer
from hlo_lsp.text.safety import printable

# With `:` it names a report's builder, of which `reporting` makes a command. Else it is a module of this package, with
# `declare(parser)` for its arguments and `run(options)` for its exit code.
COMMANDS = {
    "explain": (
        "explain.report:explain_report",
        "start here: what is wrong or wasteful in a module, a dump folder or a message",
    ),
    "run": ("run", "run a program with XLA's dumps on, then explain them"),
    "serve": ("serve", "run the language server on standard input and output"),
    "check": ("check", "report every error in HLO files"),
    "passes": ("passes", "find the first invalid pass, an error's cause, or what each pass changed"),
    "extract": ("extract", "print one instruction as a small module, for a bug report"),
    "compile": ("compile", "print what XLA's CPU compiler makes of a module, or why it refuses it"),
    "reduce": ("reduce", "shrink a module that fails to a few lines that fail in the same way"),
    "graph": ("graph", "print the instructions around one instruction, in Graphviz's DOT"),
    "sizes": ("sizes:sizes_report", "list the largest values, with their padding and Python source"),
    "memory": ("memory", "find the peak of memory, and what holds it, by buffer and line of Python"),
    "cost": (
        "cost.report:cost_report",
        "count FLOPs, bytes accessed and collectives, by instruction and line of Python",
    ),
    "diff": ("diff.report:diff_report", "say what differs between two modules, whatever their names and order"),
    "convert": ("convert", "print StableHLO, a proto or a profile's module as HLO text"),
    "format": ("format", "lay out HLO as XLA does, and keep every comment"),
}

_COULD_NOT_RUN, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """The message may quote a file's name."""
        super().error(printable(message))


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return _run(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (NoAnswer, UnreadableFile) as error:
        _last_words(str(error))
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        _drop_unwritten()
    except OSError as error:  # Faults of reading have become `UnreadableFile`, so this is a full disk or the like.
        _last_words(f"cannot write {error.filename or 'the output'}: {error.strerror or error}")
    return _COULD_NOT_RUN


def _run(arguments: Sequence[str]) -> int:
    if sys.stderr is None:  # `print` would fall back on standard output.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        raise NoAnswer("standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = _parser_for(arguments).parse_args(arguments)
        status: int = options.run(options)
        return status
    finally:
        sys.stdout.flush()


def _parser_for(arguments: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="hlo-lsp", description="A language server and checker for XLA's HLO text.")
    parser.add_argument("--version", action="version", version=f"hlo-lsp {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    chosen = next((argument for argument in arguments if argument in COMMANDS), None)
    for name, (code, summary) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary)
        if name == chosen:
            with collector.paused():
                _declare(subparser, code)
    return parser


def _declare(parser: argparse.ArgumentParser, code: str) -> None:
    if ":" in code:
        import_module("hlo_lsp.cli.reporting").declare(parser, resolve_name(f"hlo_lsp.reports.{code}"))
    else:
        command = import_module(f"hlo_lsp.cli.{code}")
        command.declare(parser)
        parser.set_defaults(run=command.run)


def _last_words(message: str) -> None:
    with suppress(OSError):
        print(printable(f"hlo-lsp: {message}"), file=sys.stderr)
    _drop_unwritten()


def _drop_unwritten() -> None:
    """Python would try again as it exits, print a traceback and change the exit code."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
