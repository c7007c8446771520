"""`hlo-lsp run`."""

import argparse
import math
import os
import shlex
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hlo_lsp.cli.output import complain, wants_colour
from hlo_lsp.cli.run.flags import OwnFlags, dump_flags
from hlo_lsp.cli.run.folder import abandon, bytes_in, new_folder, remove_times, remove_unread, write_failures
from hlo_lsp.document import collector
from hlo_lsp.document.files import UnreadableFile
from hlo_lsp.errors import NoAnswer
from hlo_lsp.frameworks.catalog import FRAMEWORKS
from hlo_lsp.inputs.dump_folders import Folder
from hlo_lsp.inputs.dumps.run_record import RECORD_FILE, RunRecord, save_record, write_privately
from hlo_lsp.inputs.messages.outcome import OUTCOME_FILE, Outcome
from hlo_lsp.reports.explain.report import explain_report
from hlo_lsp.text.lines import split_lines
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import byte_size, listing

if sys.platform == "win32":
    from hlo_lsp.cli.run.windows import die_of, run_child
else:
    from hlo_lsp.cli.run.child import die_of, run_child

# These are a shell's exit codes.
_NOT_EXECUTABLE, _NOT_FOUND, _SIGNALLED = 126, 127, 128


def declare(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--dump DIR] [--passes] -- COMMAND..."
    parser.add_argument("--dump", type=Path, metavar="DIR", help="a new or empty folder (default: a temporary one)")
    parser.add_argument("--passes", action="store_true", help="dump after every pass, to find one that fails")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="such as python train.py")


def run(options: argparse.Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        raise NoAnswer("run needs a command, as in: hlo-lsp run -- python train.py")
    own = OwnFlags.from_environment()
    record = RunRecord(command, _memory_fraction(), own.caveats())
    folder = new_folder(options.dump, record)
    flags = dump_flags(own, folder, options.passes)
    try:
        status, stderr = run_child(command, _environment(flags.text))
    except OSError as error:
        abandon(folder, is_temporary=not options.dump)
        is_missing = isinstance(error, FileNotFoundError)
        complain(f"cannot run {command[0]}: {'there is no such command' if is_missing else error.strerror}")
        return _NOT_FOUND if is_missing else _NOT_EXECUTABLE
    except KeyboardInterrupt:  # The program has ended, and a slow reader has yet to take its last words.
        return _end_as(-signal.SIGINT)
    try:
        with suppress(OSError):  # Nobody reads our standard error, and the program's status still counts.
            record = replace(record, caveats=record.caveats + write_failures(folder, stderr))
            messages = _messages(stderr, status)
            failure = _complete(folder, record, messages, own, is_temporary=not options.dump)
            print(file=sys.stderr)
            if flags.set_aside:
                complain(f"left {listing(flags.set_aside)} out of XLA_FLAGS, so that all dumps went to one folder")
            complain(failure or _whereabouts(folder))
            _explain(folder, record, messages)
    except KeyboardInterrupt:
        status = -signal.SIGINT
    return _end_as(status)


def _memory_fraction() -> float | None:
    names = (name for framework in FRAMEWORKS for name in framework.fraction_variables)
    with suppress(ValueError):
        text = next((os.environ[name] for name in names if os.environ.get(name)), "")
        if 0 < float(text) < math.inf:
            return float(text)
    return None


def _environment(xla_flags: str) -> dict[str, str]:
    defaults = {name: value for framework in FRAMEWORKS for name, value in framework.variables.items()}
    forced = {name: value for framework in FRAMEWORKS for name, value in framework.forced_variables.items()}
    return {**defaults, **os.environ, **forced, "XLA_FLAGS": xla_flags}


def _messages(stderr: bytes, status: int) -> str:
    """Returns the text of `program.stderr`."""
    text = stderr.decode(errors="replace").replace("\0", "")
    return f"{text}\nhlo-lsp run: status {status}\n"


def _complete(folder: Path, record: RunRecord, messages: str, own: OwnFlags, is_temporary: bool) -> str | None:
    """Tidies the folder and saves how the run ended. Returns what went wrong, if anything did."""
    try:
        if is_temporary and not own.ask_for_other_files:
            remove_unread(folder)
        if not own.named("--xla_dump_include_timestamp"):
            remove_times(folder)
        save_record(folder, record)
        write_privately(folder / OUTCOME_FILE, messages)
    except OSError as error:
        return f"cannot save the program's messages in {folder}: {error.strerror}"
    return None


def _whereabouts(folder: Path) -> str:
    if all(path.name in (OUTCOME_FILE, RECORD_FILE) for path in folder.iterdir()):
        return f"the program's messages are in {folder / OUTCOME_FILE}"
    size, again = byte_size(bytes_in(folder)), shlex.join(["hlo-lsp", "explain", str(folder)])
    return f"the dumps are in {folder} ({size}); to read this again: {again}"


def _explain(folder: Path, record: RunRecord, messages: str) -> None:
    """Goes by the record and the messages at hand, since a full disk may have kept them out of the folder."""
    try:
        with collector.paused():
            outcome = Outcome.of(str(folder / OUTCOME_FILE), split_lines(messages))
            subject = Folder(folder, None, "", record).choose(outcome)
            print(explain_report(subject).text(colour=wants_colour(sys.stderr)), file=sys.stderr)
    except (NoAnswer, UnreadableFile) as error:
        print(printable(str(error)), file=sys.stderr)
    except Exception as error:  # A fault of ours must not take the place of the program's status.
        complain(f"cannot explain the dumps, which is a bug in hlo-lsp: {error!r}")


def _end_as(status: int) -> int:
    if status >= 0:
        return status
    die_of(-status)
    return _SIGNALLED - status  # The first process of a container cannot signal itself.
