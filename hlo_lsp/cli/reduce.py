"""`hlo-lsp reduce`. Only here can a command be the test, so neither an editor nor a document can name one."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.analysis.reduction.reducer import Reduction, text_of
from hlo_lsp.cli.compile import chosen_module, declare_module
from hlo_lsp.cli.options import CLEAN
from hlo_lsp.cli.output import wants_colour
from hlo_lsp.cli.progress import ProgressLog, can_redraw
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.jaxlib.process import ending, one_line
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.reduction import Reduced, Watch, patience, reduced, reduced_by_compiling
from hlo_lsp.text.safety import printable_lines
from hlo_lsp.text.wording import count

_UNFINISHED = 130
_HARMLESS = "HloModule harmless\n\nENTRY main {\n  ROOT x = f32[] parameter(0)\n}\n"


def declare(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--match TEXT] [--output FILE] [--module NAME] PATH [-- COMMAND...]"
    declare_module(parser, "PATH")
    parser.add_argument("--match", default="", metavar="TEXT", help="text that the failure's message has to hold")
    parser.add_argument("--output", type=Path, metavar="FILE", help="where to write the module (default: print it)")
    parser.epilog = "After --, a command is the test, and gets a module's path as its last argument. Else compile is."
    # Only this kind of argument both lets flags follow PATH and keeps the command's own `--`.
    parser.add_argument("command", nargs=argparse.PARSER, default=[], help=argparse.SUPPRESS).required = False


def run(options: argparse.Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    subject = chosen_module(options)
    if options.output:
        _check_output(options.output, options.path, subject)
    with _ending_as_by_ctrl_c(), _progress() as watch:
        if command:
            result = _reduced_by_command(subject, watch, command, options.match)
        else:
            result = reduced_by_compiling(subject, watch, options.match)
    if options.output:
        options.output.write_text(result.module, "utf-8", "replace")
    else:
        print(printable_lines(result.module), end="", flush=True)
    print(f"\n{result.text(colour=wants_colour(sys.stderr))}", file=sys.stderr)
    return CLEAN if result.is_finished else _UNFINISHED


def _check_output(output: Path, given: str, subject: Subject) -> None:
    """Refuses now what would otherwise fail only after all the work."""
    inputs = [Path(given), Path(subject.path), *(dump.path for dump in subject.dumps)]
    if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
        raise NoAnswer(f"{output} is the input, which is never written over; name another file")
    if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
        raise NoAnswer(f"cannot write {output}; name a file in a folder that exists and can be written to")


class _Ending(NamedTuple):
    status: int
    output: str


def _reduced_by_command(subject: Subject, watch: Watch, command: Sequence[str], match: str) -> Reduced:
    start = time.monotonic()
    original = _run(command, text_of(subject.region), None)
    seconds, name = patience(time.monotonic() - start), shlex.join(command)
    said = one_line(original.output[-300:]) or "nothing"
    if match not in original.output:
        raise NoAnswer(f"{name} does not print the text of --match on {subject.path}; it ends with: {said}")
    if not (original.status or match):
        raise NoAnswer(f"{subject.path} does not fail: {name} exits with 0")

    def fails(text: str) -> bool:
        try:
            status, output = _run(command, text, seconds)
        except subprocess.TimeoutExpired:
            return False
        return status == original.status and match in output

    if fails(_HARMLESS):
        raise NoAnswer(
            f"{name} fails even on a module that does nothing, so mend it or add --match; it ends with: {said}"
        )
    note = f"As on the original, {name} {ending(original.status)}"
    if match:
        return reduced(subject, fails, watch, [f"{note}, and printed: {match}"])
    return reduced(subject, fails, watch, [f"{note}. Only --match makes sure that the reason is the same."])


def _run(command: Sequence[str], text: str, seconds: float | None) -> _Ending:
    """Runs the command on a file with the text, and ends whatever it has started."""
    with tempfile.TemporaryDirectory(prefix="hlo-lsp-") as folder, tempfile.TemporaryFile() as log:
        (candidate := Path(folder, "candidate.hlo")).write_text(text, "utf-8", "replace")
        try:
            process = subprocess.Popen(
                [*command, candidate], stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        except OSError as error:
            raise NoAnswer(f"{command[0]} cannot be run: {error.strerror}") from error
        try:
            status = process.wait(seconds)
        finally:
            if sys.platform != "win32":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
        log.seek(0)
        return _Ending(status, log.read().decode(errors="replace"))


@contextmanager
def _ending_as_by_ctrl_c() -> Iterator[None]:
    """Makes a time limit's SIGTERM or a closed terminal also end the test and keep the smallest so far."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    earlier = {each: signal.getsignal(each) for each in numbers if signal.getsignal(each) is signal.SIG_DFL}
    for number in earlier:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def _progress() -> Iterator[Watch]:
    """Gives a terminal one line, which is gone afterwards, and a log a new line now and then."""
    is_terminal, log = can_redraw(), ProgressLog()

    def show(text: str) -> None:
        if is_terminal:
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif text:
            log.offer(text)

    def watch(reduction: Reduction) -> None:
        left = f"{reduction.smallest.instructions:,} of {reduction.original.instructions:,} instructions left"
        show(f"{left} after {count(reduction.runs, 'run')}; Ctrl-C keeps them")

    show("testing the original")
    try:
        yield watch
    finally:
        show("")
