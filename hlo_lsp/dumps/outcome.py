"""How a program ended: its last messages and its exit status, as `hlo-lsp run` keeps them beside its dumps."""

import signal
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.analysis.memory.oom_totals import OutOfMemory, out_of_memory_in
from hlo_lsp.document.files import read_text
from hlo_lsp.text.colours import without_colours
from hlo_lsp.text.lines import split_lines
from hlo_lsp.text.patterns import regex
from hlo_lsp.text.wording import shorten

OUTCOME_FILE = "program.stderr"

_LAST_LINE = regex(r"\nhlo-lsp run: status (-?\d{1,10})\s*\Z")
_TRACEBACK = regex(
    r"(?m)(above exception.{0,80}\n.{0,200}\n)?^(?:(?!Error).){0,80}Traceback \(most recent call last\):"
)
_EXCEPTION = regex(r"(?m)^(?:\[\w+\]: )?[\w.]*(?:Error|Exception|Interrupt)\b.*")
_XLA_ERROR = regex(
    r"(?:(?:Jax|Xla)RuntimeError: |(?=RESOURCE_EXHAUSTED|Resource exhausted|Ran out of memory|RET_CHECK fail"
    r"|(?:Check failed|INTERNAL|INVALID_ARGUMENT|UNIMPLEMENTED|FAILED_PRECONDITION"
    r"|Internal|Invalid argument|Unimplemented): ))(.*)"
)
_FATAL = regex(r"(?m)^(?:F\d{4} |[\d\- :.]+: F )[^\]\n]*\] (.*)")
_FROM_OUTSIDE = ("SIGINT", "SIGTERM", "SIGKILL", "SIGHUP")
_LONGEST_QUOTE = 300


class Error(NamedTuple):
    line: str
    text: str
    """From that line on."""
    is_xlas: bool = True


@dataclass(frozen=True)
class Outcome:
    path: str
    message: str
    status: int | None = None
    """Negative for a signal, and None for a message that `run` has not saved."""

    @staticmethod
    def of(path: str, lines: list[str]) -> "Outcome":
        text = "\n".join(map(without_colours, lines))
        last = _LAST_LINE.search(text)
        return Outcome(path, text[: last.start()], int(last[1])) if last else Outcome(path, text)

    @property
    def signal_name(self) -> str | None:
        if self.status is None or self.status >= 0:
            return None
        with suppress(ValueError):
            return signal.Signals(-self.status).name
        return f"signal {-self.status}"

    @cached_property
    def error(self) -> Error | None:
        """The one that ended the program. Those before the last chain of tracebacks were caught."""
        if self.status == 0 or self.signal_name in _FROM_OUTSIDE:
            return None
        starts = [found.start() for found in _TRACEBACK.finditer(self.message) if not found[1]]
        text = self.message[starts[-1] :] if starts else self.message
        errors, exceptions = list(_XLA_ERROR.finditer(text)), _EXCEPTION.findall(text)
        if starts and errors:
            line, is_callbacks, _ = errors[0][1].partition("Traceback (most")
            return Error(line + exceptions[-1] if is_callbacks and exceptions else line, text[errors[0].start() :])
        if self.signal_name:  # Whatever else was logged, the program had survived it.
            errors = list(_FATAL.finditer(text))
        elif starts and exceptions:
            return Error(exceptions[-1], "", is_xlas=False)
        found = errors and errors[0 if self.status is None else -1]
        return Error(found[1], text[found.start() :]) if found else None

    @property
    def failure(self) -> Error | None:
        """An error of XLA's that is not about memory."""
        return self.error if self.error and self.error.is_xlas and not self.oom else None

    @property
    def xla_text(self) -> str:
        """XLA's error; or all of a message without any, which may have been cut out of one."""
        return self.error.text if self.error else self.message if self.status is None else ""

    @cached_property
    def oom(self) -> OutOfMemory | None:
        return out_of_memory_in(self.xla_text)

    def ending(self) -> str | None:
        """A sentence; or None where all went well, or where there is more to say since memory ran out."""
        error, name = self.error, self.signal_name
        if name == "SIGKILL":
            return "The program was killed (SIGKILL), as the system does when the host's own memory runs out."
        if name and not error:
            return f"The program was {'interrupted' if name == 'SIGINT' else 'killed'} ({name})."
        if not error:
            return f"The program exited with {self.status}, and with no error of XLA's." if self.status else None
        quoted = shorten(error.line.strip().removesuffix(":"), _LONGEST_QUOTE)
        if not error.is_xlas:
            return f"The program ended with an error of Python's, not of XLA's: {quoted}"
        return f"XLA failed: {quoted}" if self.failure else None


def save_outcome(folder: Path, stderr: bytes, status: int) -> None:
    text = stderr.decode(errors="replace").replace("\0", "")
    (folder / OUTCOME_FILE).write_text(f"{text}\nhlo-lsp run: status {status}\n", encoding="utf-8", newline="")


def read_outcome(path: Path) -> Outcome:
    return Outcome.of(str(path), split_lines(read_text(path)))


def outcome_in(folder: Path) -> Outcome | None:
    return read_outcome(path) if (path := folder / OUTCOME_FILE).is_file() else None
