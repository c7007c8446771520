"""The files that a command is given, and those that it finds in folders."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.files import NotText, UnreadableFile, read_text
from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.regions.survey import is_worth_reading, looks_like_hlo

_CONVERTIBLE = re.compile(r"\.(?:mlir|mlirbc|stablehlo|hlo\.pb)(?:\.gz)?$")


class Input(NamedTuple):
    path: str
    folder: str | None = None
    """The file was found under this argument. It is None if the file was named itself."""
    text: str | None = None
    """A text that is given here is not read from the path."""

    def read(self) -> str | None:
        """Returns the text, or None for a file that lies in a folder and turns out to be no HLO."""
        unpacked = self.path.removesuffix(".gz")
        try:
            text = read_text(Path(self.path)) if self.text is None else self.text
        except NotText:
            if self.folder is None or looks_like_hlo(unpacked, "") or dump_name(os.path.basename(self.path)):
                raise
            return None
        return text if self.folder is None or looks_like_hlo(unpacked, text) else None


def inputs_in(folder: str, on_error: Callable[[UnreadableFile], None]) -> Iterator[Input]:
    paths = _files_in(folder, on_error)
    return (Input(path, folder) for path in paths if is_worth_reading(path.removesuffix(".gz")))


def _files_in(folder: str, on_error: Callable[[UnreadableFile], None]) -> Iterator[str]:
    """Yields the files below a folder by name, and dumps by pass. Hidden folders and links to folders are left out."""
    walk = os.walk(folder, onerror=lambda error: on_error(UnreadableFile(error.filename, error.strerror)))
    for parent, children, names in walk:
        children[:] = sorted(child for child in children if not child.startswith("."))
        for name in sorted(names, key=_order):
            if os.path.isfile(path := os.path.join(parent, name)):
                yield path


def convertibles_in(folder: str) -> dict[str, Path]:
    """Returns the last proto that XLA dumped of each module, or else each file to convert. A folder that holds HLO text
    gives none.
    """
    if any(_holds_hlo(file) for file in inputs_in(folder, lambda _: None)):
        return {}
    paths = sorted(path for path in _files_in(folder, lambda _: None) if _CONVERTIBLE.search(path))
    names = {path: dump_name(_CONVERTIBLE.sub(".txt", os.path.basename(path))) for path in paths if ".hlo.pb" in path}
    dumps = sorted((name.order, path, name.module) for path, name in names.items() if name)
    modules = {os.path.join(os.path.dirname(path), module): path for _, path, module in dumps}
    return {os.path.relpath(key, folder): Path(path) for key, path in (modules or {p: p for p in paths}).items()}


def _holds_hlo(file: Input) -> bool:
    """Tells whether a file holds HLO. One that cannot be read counts, so that the reader of HLO text says why."""
    try:
        return bool(dump_name(os.path.basename(file.path))) or file.read() is not None
    except UnreadableFile:
        return True


def _order(file_name: str) -> tuple[object, ...]:
    dump = dump_name(file_name)
    return (dump.module, dump.order) if dump else (file_name, ())
