"""StableHLO and protos, alone or in a folder, as the HLO text that XLA makes of them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hlo_lsp.document.document import Document
from hlo_lsp.document.files import read_bytes
from hlo_lsp.document.settings import Settings
from hlo_lsp.inputs.dump_folders import bytes_needed
from hlo_lsp.inputs.jaxlib.formats import Format, format_of
from hlo_lsp.inputs.jaxlib.xla import POLYMORPHIC, Convertible, hlo_of
from hlo_lsp.inputs.subject import Subject, with_name

AS_HLO = " (as HLO)"
"""This follows the path of a converted file, in which the lines of a report would be other lines."""

_PLACES = "Places are those of the converted text, which hlo-lsp convert prints."
_NO_LINES = "This StableHLO has no lines of Python; lowered.as_text(debug_info=True) keeps them."
_SYMBOLIC = "This module has symbolic dimensions, written as ?; for its sizes, lower the function with concrete shapes."


def converted(module: Convertible, settings: Settings | None) -> Subject:
    [text] = hlo_of([module], settings)
    return _subject(module, text, settings)


def largest_converted(files: Mapping[str, Path], settings: Settings | None, name: str) -> Subject:
    """Returns the largest of the modules that have `name` in theirs."""
    files = with_name(files, name) if name else files
    modules = [_convertible(path) for path in files.values()]
    texts = hlo_of(modules, settings)
    subjects = {key: _subject(module, text, settings) for key, module, text in zip(files, modules, texts, strict=True)}
    largest, *others = sorted(files, key=lambda key: -bytes_needed(subjects[key])) if len(files) > 1 else files
    return replace(subjects[largest], others=others)


def _convertible(path: Path) -> Convertible:
    data = read_bytes(path, unless=format_of)
    return Convertible(str(path), data, format_of(data, path.name) or Format.STABLEHLO)


def _subject(module: Convertible, text: str, settings: Settings | None) -> Subject:
    lacks_lines = module.format is Format.STABLEHLO and not ("stack_frame_id=" in text or "source_file=" in text)
    remarks = [_PLACES, _NO_LINES] if lacks_lines else [_PLACES]
    if POLYMORPHIC in text:
        remarks.append(_SYMBOLIC)
    return Subject(Document(text, module.name + AS_HLO, settings), remarks=remarks)
