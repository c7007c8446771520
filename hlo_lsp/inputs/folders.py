"""The files that a command is given, and those that it finds in folders."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.files import NotText, UnreadableFile, read_text
from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.regions.survey import is_worth_reading, looks_like_hlo


class Input(NamedTuple):
    path: str
    folder: str | None = None
    """The argument that it was found under, if it was not named itself."""
    text: str | None = None
    """Where it is not to be read from the path."""

    def read(self) -> str | None:
        """None for a file that lies in a folder and turns out to be no HLO."""
        unpacked = self.path.removesuffix(".gz")
        try:
            text = read_text(Path(self.path)) if self.text is None else self.text
        except NotText:
            if self.folder is None or looks_like_hlo(unpacked, "") or dump_name(os.path.basename(self.path)):
                raise
            return None
        return text if self.folder is None or looks_like_hlo(unpacked, text) else None


def inputs_in(folder: str, on_error: Callable[[UnreadableFile], None]) -> Iterator[Input]:
    """By name, and dumps by pass. Hidden folders and links to folders are left out."""
    walk = os.walk(folder, onerror=lambda error: on_error(UnreadableFile(error.filename, error.strerror)))
    for parent, children, names in walk:
        children[:] = sorted(child for child in children if not child.startswith("."))
        for name in sorted(names, key=_order):
            if is_worth_reading(name.removesuffix(".gz")) and os.path.isfile(path := os.path.join(parent, name)):
                yield Input(path, folder)


def _order(file_name: str) -> tuple[object, ...]:
    dump = dump_name(file_name)
    return (dump.module, dump.order) if dump else (file_name, ())
