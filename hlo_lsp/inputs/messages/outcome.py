"""How a program ended: its last messages and its exit status, as `hlo-lsp run` keeps them beside its dumps."""

import re
import signal
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.analysis.provenance.sources import Frame
from hlo_lsp.document.files import read_text
from hlo_lsp.frameworks.catalog import FRAMEWORKS, framework_in
from hlo_lsp.inputs.messages.kinds.out_of_memory import OUT_OF_MEMORY, OutOfMemory
from hlo_lsp.text.colours import without_colours
from hlo_lsp.text.lines import split_lines
from hlo_lsp.text.wording import sentences, shorten

OUTCOME_FILE = "program.stderr"

_LAST_LINE = re.compile(r"\nhlo-lsp run: status (-?\d{1,10})\s*\Z")
_TRACEBACK = re.compile(
    r"(?m)(above exception.{0,80}\n.{0,200}\n)?^(?:(?!Error).){0,80}Traceback \(most recent call last\):"
)
_AT_EXIT = re.compile(r"(?m)^(?:Exception ignored in|Error in atexit\.).*\nTraceback.*\n(?:[ \t].*\n)*.*")
_EXCEPTION = re.compile(r"(?m)^(?:\[\w+\]: )?[\w.]*(?:Error|Exception|Interrupt)\b.*")
_XLA_ERROR = re.compile(
    f"(?:{'|'.join(dict.fromkeys(framework.xla_error.pattern for framework in FRAMEWORKS))}"
    r"|(?=RESOURCE_EXHAUSTED|Resource exhausted|Ran out of memory|RET_CHECK fail"
    r"|(?:Check failed|INTERNAL|INVALID_ARGUMENT|UNIMPLEMENTED|FAILED_PRECONDITION"
    r"|Internal|Invalid argument|Unimplemented): ))(.*)"
)
_FATAL = re.compile(r"(?m)^(?:(?:F\d{4} |[\d\- :.]+: F )[^\]\n]*\] |  what\(\): +)(.*)")
_NOISE = re.compile("|".join(dict.fromkeys(framework.error_noise.pattern for framework in FRAMEWORKS)))
_FAILED_DUMP = re.compile(r"Could not write XLA debug data.*")
"""XLA goes on after this, and on a full disk it reads like an out-of-memory error."""
_FRAME = re.compile(r'File "([^"]+)", line (\d{1,9}), in (\S+)')
_FROM_OUTSIDE = ("SIGINT", "SIGTERM", "SIGKILL", "SIGHUP")
_LONGEST_QUOTE = 300


class Error(NamedTuple):
    line: str
    text: str
    """The text runs from that line to the end."""
    is_xlas: bool = True

    @property
    def operation_stack(self) -> tuple[Frame, ...]:
        """Returns the frames, innermost first, of an operation that the framework could not turn into HLO."""
        found = framework_in(self.text).error_stack.search(self.text)
        frames = _FRAME.findall(found[1]) if found else []
        return tuple(Frame(file, int(line), function) for file, line, function in reversed(frames))


@dataclass(frozen=True)
class Outcome:
    path: str
    message: str
    status: int | None = None
    """The status is negative for a signal, and None for a message that `run` has not saved."""

    @staticmethod
    def of(path: str, lines: list[str]) -> "Outcome":
        text = _FAILED_DUMP.sub("", "\n".join(map(without_colours, lines)))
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
        """Returns the error that ended the program. Those before the last chain of tracebacks were caught."""
        if self.status == 0 or self.signal_name in _FROM_OUTSIDE:
            return None
        text, has_traceback = self._last_traceback or self.message, bool(self._last_traceback)
        errors, exceptions = list(_XLA_ERROR.finditer(text)), _EXCEPTION.findall(text)
        if has_traceback and errors:
            line, is_callbacks, _ = errors[0][1].partition("Traceback (most")
            return Error(line + exceptions[-1] if is_callbacks and exceptions else line, text[errors[0].start() :])
        if self.signal_name:  # Whatever else was logged, the program had survived it.
            errors = list(_FATAL.finditer(text))
        elif has_traceback and exceptions:
            return Error(exceptions[-1], "", is_xlas=False)
        found = errors and errors[0 if self.status is None else -1]
        return Error(found[1], text[found.start() :]) if found else None

    @cached_property
    def _last_traceback(self) -> str:
        """Returns the text from the last chain of tracebacks on. One from Python's shutdown only follows from it."""
        for text in (_AT_EXIT.sub("", self.message), self.message):
            if starts := [found.start() for found in _TRACEBACK.finditer(text) if not found[1]]:
                return text[starts[-1] :]
        return ""

    @property
    def failure(self) -> Error | None:
        """Returns the error if it is XLA's and not about memory."""
        return self.error if self.error and self.error.is_xlas and not self.oom else None

    @property
    def xla_text(self) -> str:
        """Returns XLA's error; or all of a message without any, which may have been cut out of one."""
        return self.error.text if self.error else self.message if self.status is None else ""

    @cached_property
    def oom(self) -> OutOfMemory | None:
        return OUT_OF_MEMORY.facts_in(self.xla_text)

    def ending(self) -> str | None:
        """Returns a sentence; or None where all went well, or where there is more to say since memory ran out."""
        error, name = self.error, self.signal_name
        if name == "SIGKILL":
            return "The program was killed (SIGKILL), as the system does when the host's own memory runs out."
        if name and not error:
            return sentences(
                f"The program was {'interrupted' if name == 'SIGINT' else 'killed'} ({name}).", self._earlier
            )
        if not error:
            return f"The program exited with {self.status}, and with no error of XLA's." if self.status else None
        quoted = _quoted(error.line)
        if not error.is_xlas and "RuntimeError: " in quoted:  # A framework may hand on an error of XLA's so.
            return f"The program ended with an error that has none of XLA's known forms: {quoted}"
        if not error.is_xlas:
            return f"The program ended with an error of Python's, not of XLA's: {quoted}"
        return sentences(f"XLA failed: {quoted}", self._earlier and f"({self._earlier})") if self.failure else None

    @property
    def _earlier(self) -> str | None:
        """Returns a sentence on an exception before a crash, which may have been caught, or be the crash's cause."""
        exceptions = [] if self.signal_name in (None, *_FROM_OUTSIDE) else _EXCEPTION.findall(self._last_traceback)
        is_another = exceptions and not (self.error and self.error.line in exceptions[-1])
        return f"Before that, it printed {_quoted(exceptions[-1])}" if is_another else None


def _quoted(line: str) -> str:
    return shorten(_NOISE.sub("", line).strip().removesuffix(":"), _LONGEST_QUOTE)


def read_outcome(path: Path) -> Outcome:
    return Outcome.of(str(path), split_lines(read_text(path)))


def outcome_in(folder: Path) -> Outcome | None:
    return read_outcome(path) if (path := folder / OUTCOME_FILE).is_file() else None
