"""`hlo-lsp run`."""

import argparse
import os
import shlex
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from hlo_lsp.cli.child import run_child
from hlo_lsp.cli.output import complain, wants_colour
from hlo_lsp.document import collector
from hlo_lsp.document.files import UnreadableFile, read_text
from hlo_lsp.dumps.outcome import OUTCOME_FILE, save_outcome
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.choice import choose
from hlo_lsp.questions.explain import explain_report
from hlo_lsp.text.safety import printable

# As a shell gives them.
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
    own_flags = _own_flags()
    folder = _empty_folder(options.dump)
    try:
        status, stderr = run_child(command, os.environ | _dump_variables(own_flags, folder, options.passes))
    except OSError as error:
        if not options.dump:
            folder.rmdir()
        is_missing = isinstance(error, FileNotFoundError)
        complain(f"cannot run {command[0]}: {'there is no such command' if is_missing else error.strerror}")
        return _NOT_FOUND if is_missing else _NOT_EXECUTABLE
    with suppress(OSError):  # Nobody reads our standard error, and the program's status still counts.
        _explain(folder, stderr, status)
    return status if status >= 0 else _SIGNALLED - status


def _own_flags() -> str:
    """To XLA, a value that does not start like a flag is the name of a file of flags."""
    flags = os.environ.get("XLA_FLAGS", "").strip()
    return read_text(Path(flags)).strip() if flags and not flags.startswith("-") else flags


def _empty_folder(wanted: Path | None) -> Path:
    if wanted is None:
        return Path(tempfile.mkdtemp(prefix="hlo-lsp-"))
    if wanted.exists() and (not wanted.is_dir() or any(wanted.iterdir())):
        raise NoAnswer(f"{wanted} is not an empty folder, and the dumps of two runs must not mix; name a new one")
    wanted.mkdir(parents=True, exist_ok=True)
    return wanted


def _dump_variables(own_flags: str, folder: Path, every_pass: bool) -> dict[str, str]:
    path = str(folder.absolute())
    if any(character.isspace() for character in path):
        path = '"{}"'.format(path.replace("\\", "\\\\").replace('"', '\\"'))
    # Of two values for one flag, XLA takes the later.
    flags = [own_flags, f"--xla_dump_to={path}", "--xla_dump_hlo_as_text", "--xla_dump_hlo_pass_re=.*" * every_pass]
    # What JAX finds in its persistent cache is not compiled, and so not dumped.
    return {"XLA_FLAGS": " ".join(filter(None, flags)), "JAX_ENABLE_COMPILATION_CACHE": "false"}


def _explain(folder: Path, stderr: bytes, status: int) -> None:
    print(file=sys.stderr)
    try:
        save_outcome(folder, stderr, status)
    except OSError as error:
        complain(f"cannot save the program's messages: {error.strerror}")
    if any(path.name != OUTCOME_FILE for path in folder.iterdir()):
        complain(f"the dumps are in {folder}; to read this again: hlo-lsp explain {shlex.quote(str(folder))}")
    else:
        complain(f"the program's messages are in {folder / OUTCOME_FILE}")
    try:
        with collector.paused():
            print(explain_report(choose(folder)).text(colour=wants_colour(sys.stderr)), file=sys.stderr)
    except (NoAnswer, UnreadableFile) as error:
        print(printable(str(error)), file=sys.stderr)
    except KeyboardInterrupt:  # Only the explanation is given up.
        print(file=sys.stderr)
    except Exception as error:  # A fault of ours must not take the place of the program's status.
        complain(f"cannot explain the dumps, which is a bug in hlo-lsp: {error!r}")
