"""How a program ended: its last messages and its exit status, as `hlo-lsp run` keeps them beside its dumps."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.files import read_text
from hlo_lsp.text.patterns import lazy_pattern

OUTCOME_FILE = "program.stderr"

_LAST_LINE = lazy_pattern(r"\nhlo-lsp run: status (-?\d{1,10})\s*\Z")


class Outcome(NamedTuple):
    path: Path
    message: str
    status: int | None = None
    """Negative for a signal, and None for a message that `run` has not saved."""

    @property
    def signal_name(self) -> str | None:
        if self.status is None or self.status >= 0:
            return None
        with suppress(ValueError):
            return signal.Signals(-self.status).name
        return f"signal {-self.status}"


def save_outcome(folder: Path, stderr: bytes, status: int) -> None:
    text = stderr.decode(errors="replace").replace("\0", "")
    (folder / OUTCOME_FILE).write_text(f"{text}\nhlo-lsp run: status {status}\n", encoding="utf-8", newline="")


def read_outcome(path: Path) -> Outcome:
    text = read_text(path)
    last = _LAST_LINE.search(text)
    return Outcome(path, text[: last.start()], int(last[1])) if last else Outcome(path, text)


def outcome_in(folder: Path) -> Outcome | None:
    return read_outcome(path) if (path := folder / OUTCOME_FILE).is_file() else None
