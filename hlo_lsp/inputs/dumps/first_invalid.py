"""The pass after which a module is first invalid."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from hlo_lsp.document.diagnostics import Diagnostic
from hlo_lsp.document.document import Document
from hlo_lsp.document.loading import Loader
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import Settings
from hlo_lsp.inputs.dumps.dump_files import DumpFile
from hlo_lsp.inputs.dumps.folder import Dump, Reader
from hlo_lsp.inputs.dumps.history import Event, histories
from hlo_lsp.module.flow import outermost
from hlo_lsp.module.graph import Instruction
from hlo_lsp.syntax.statements import Anonymous


class InvalidDump(NamedTuple):
    dump: Dump
    document: Document
    errors: list[Diagnostic]
    """There is at least one error."""


class Suspect(NamedTuple):
    region: LiveRegion
    instruction: Instruction
    events: list[Event]


def has_errors(document: Document) -> bool:
    return bool(document.errors())


def first_invalid(
    dumps: list[Dump], settings: Settings, read: Reader, have_errors: Iterable[bool] | None = None
) -> InvalidDump | None:
    """Returns the first dump with an error that outlasts its pass, if there is one. A caller that already knows which
    dumps have errors passes that as `have_errors`.
    """
    loader, rest = Loader(settings), dumps
    while True:
        if have_errors is None:
            have_errors = (has_errors(loader.load(read(dump.path), str(dump.path))) for dump in rest)
        if (place := _first_lasting(rest, have_errors)) is None:
            return None
        if (invalid := _examine(rest[place], settings, read)).errors:
            return _earliest_with_layouts(invalid, dumps[: dumps.index(invalid.dump)], read)
        # At the first reading, XLA had not finished writing it.
        rest, have_errors = rest[place + 1 :], None


def _first_lasting(dumps: list[Dump], have_errors: Iterable[bool]) -> int | None:
    """Returns the place of the first invalid dump, passing over faults that a pass mends before it ends."""
    first = None
    for place, (dump, is_invalid) in enumerate(zip(dumps, have_errors, strict=True)):
        if not is_invalid:
            first = None
            continue
        first = place if first is None else first
        if not dump.name.is_inside_pass:
            break
    return first


def _examine(dump: Dump, settings: Settings, read: Reader) -> InvalidDump:
    document = Loader(settings).load(read(dump.path), str(dump.path))
    return InvalidDump(dump, document, document.errors())


def _earliest_with_layouts(invalid: InvalidDump, earlier: list[Dump], read: Reader) -> InvalidDump:
    """Returns the earliest dump that has the same fault under this one's settings. Layouts and a backend's rules are
    checked only in some dumps, though the fault may be older.
    """
    region = next(iter(invalid.document.regions), None)
    if not region or (invalid.dump.name.step is not None and not region.options.layout_sensitive):
        return invalid
    settings = replace(region.settings, target=region.target.name, layout_sensitive=region.options.layout_sensitive)
    faults = {(error.code, error.message) for error in invalid.errors}
    for dump in reversed(earlier):
        older = _examine(dump, settings, read)
        if not (same := [error for error in older.errors if (error.code, error.message) in faults]):
            break
        invalid = older._replace(errors=same)
        if dump.name.last_pass == "layout-assignment":  # Until then, layouts mean nothing.
            break
    return invalid


def suspects(invalid: InvalidDump, dumps: list[Dump], read: Reader) -> list[Suspect]:
    """Returns the instructions at fault, each followed by those that its error points to, with their histories."""
    found: dict[Instruction, LiveRegion] = {}
    for error in invalid.errors:
        if (violation := error.violation) and (place := invalid.document.place(error.range.start)):
            for node in (violation.node, *(note.node for note in violation.related)):
                if isinstance(node, Instruction) and not isinstance((named := outermost(node)).name, Anonymous):
                    found[named] = place.region
    file = DumpFile(invalid.dump, read)
    lines = [file.line_at(region.range_of(instruction).start.line) for instruction, region in found.items()]
    pasts = histories(dumps[: dumps.index(invalid.dump) + 1], file, lines)
    return [Suspect(found[each], each, past.events) for each, past in zip(found, pasts, strict=True)]
