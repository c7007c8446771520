"""Loads one file after another. A pass changes few lines, so each dump is made by editing the one before."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from hlo_lsp.document import collector
from hlo_lsp.document.document import Document
from hlo_lsp.document.settings import Settings
from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.lines import LineEdit, split_lines
from hlo_lsp.text.positions import Position, Range

_EDIT_COST = 2
"""Editing a line takes about this many times as long as loading it."""
_AGREEING_LINES = 3
_RECLAIM_AFTER = 8_000_000


class Reclaimer:
    """Frees the modules that have been dropped, each time that enough text has been loaded to make it worthwhile."""

    def __init__(self) -> None:
        self._unreclaimed = 0

    @contextmanager
    def loading(self, text: str) -> Iterator[None]:
        if self._unreclaimed > _RECLAIM_AFTER:
            self._unreclaimed = 0
            collector.reclaim()
        self._unreclaimed += len(text)
        with collector.paused():
            yield


class Loader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._document: Document | None = None
        self._text = ""
        self._module: str | None = None
        """This names the module whose dumps are being followed. A copy under another name does not change it."""
        self._reclaimer = Reclaimer()

    def load(self, text: str, path: str) -> Document:
        """Returns a document that stays valid only until the next call."""
        module, previous, self._text = _module_of(path), self._text, text
        is_copy = self._document and text == previous and _kind_of(path) == _kind_of(self._document.path)
        if self._document and (is_copy or (module and module == self._module and _module_of(self._document.path))):
            with collector.paused():
                if _become(self._document, text, path):
                    return self._document
        self._document, self._module = None, module
        with self._reclaimer.loading(text):
            self._document = Document(text, path, self._settings)
        return self._document


def _module_of(path: str) -> str | None:
    name = dump_name(PurePath(path).name)
    return name.module if name else None


def _kind_of(path: str) -> tuple[str, bool]:
    """Returns what a file's name says about where the HLO lies in its text. The target is chosen anew for each name."""
    return PurePath(path.removesuffix(".gz")).suffix, _module_of(path) is not None


def _become(document: Document, text: str, path: str) -> bool:
    """Edits the document into the text and returns True, or returns False if loading afresh is quicker."""
    lines = split_lines(text)
    edits = list(differences(document.lines, lines))
    if _EDIT_COST * sum(max(len(edit.lines), edit.stop - edit.start) for edit in edits) > len(lines):
        return False
    for start, stop, new in reversed(edits):
        document.edit(Range(Position(start, 0), Position(stop - 1, len(document.lines[stop - 1]))), "\n".join(new))
    document.rename(path)
    document.refresh()
    return True


def differences(old: list[str], new: list[str]) -> Iterator[LineEdit]:
    """Yields the edits that turn `old` into `new`, in order. It takes linear time, as most lines are unique."""
    if old == new:
        return
    places = {line: place for place, line in enumerate(old)}
    # The last lines are compared apart, so that every edit can take in one more line and never be empty.
    old_last, new_last = len(old) - 1, len(new) - 1
    start = first = 0
    while start < old_last and first < new_last:
        if old[start] == new[first]:
            start, first = start + 1, first + 1
            continue
        for last in range(first, new_last):
            place = places.get(new[last], -1)
            if start <= place < old_last and old[place : place + _AGREEING_LINES] == new[last : last + _AGREEING_LINES]:
                break
        else:
            break
        yield LineEdit(start, place + 1, new[first : last + 1])
        start, first = place + 1, last + 1
    if old[start:] != new[first:]:
        yield LineEdit(start, len(old), new[first:])
