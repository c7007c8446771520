"""The changes between two modules, one by one and by opcode."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hlo_lsp.analysis.matching import changes
from hlo_lsp.analysis.matching.changes import Difference
from hlo_lsp.analysis.provenance.sources import source_of
from hlo_lsp.analysis.provenance.wording import relative_path
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.module.graph import Instruction, Module
from hlo_lsp.reports.rows import InstructionRow, instruction_row
from hlo_lsp.reports.terminal import Style
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import shorten

MOST_IN_SUMMARY = 8

_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


class Comparison(NamedTuple):
    old: Subject
    new: Subject
    difference: Difference


@dataclass(frozen=True)
class Change:
    kind: Literal["added", "removed", "changed"]
    old: InstructionRow | None
    new: InstructionRow | None
    change: str


@dataclass(frozen=True)
class LikeChanges:
    """The same change in each layer."""

    first: Change
    number: int

    def lines(self, style: Style) -> Iterator[str]:
        change, (sign, colour) = self.first, _SIGNS[self.first.kind]
        if place := change.new or change.old:
            name = f"{place.label}: " if place.label else ""
            times = f", and {self.number - 1:,} more like it" if self.number > 1 else ""
            yield style.paint(f"{sign} {name}", colour) + printable(shorten(change.change, 300) + times)
            sources = (side.source for side in (change.new, change.old) if side)
            source = next((f"  from {each}" for each in sources if each and (each.stack or each.scope)), "")
            yield printable(f"    {relative_path(place.path)}:{place.line}{source}")


class PlacedChange(NamedTuple):
    change: changes.Change
    old: Subject
    new: Subject

    def row(self) -> Change:
        old, new, _ = self.change
        sides = instruction_row(self.old, old) if old else None, instruction_row(self.new, new) if new else None
        return Change(self.change.kind, *sides, str(self.change))


def change_rows(comparison: Comparison) -> list[Change]:
    return [PlacedChange(change, comparison.old, comparison.new).row() for change in comparison.difference.changes]


def like_changes(found: Sequence[PlacedChange]) -> list[list[PlacedChange]]:
    """Groups the same change in each layer. The signature comes first, and what has no source last."""
    groups: dict[tuple[object, ...], list[PlacedChange]] = {}
    for each in sorted(found, key=lambda each: (not _is_in_signature(each.change), not _source(each.change))):
        change, node = each.change, each.change.node
        aspects = (aspect.subject if aspect.is_about_names else aspect for aspect in change.aspects)
        what = (node.opcode, None if change.aspects else node.shape) if isinstance(node, Instruction) else node
        groups.setdefault((change.kind, what, *aspects, _source(change)), []).append(each)
    return list(groups.values())


def _is_in_signature(change: changes.Change) -> bool:
    node = change.node
    return not isinstance(node, Instruction) or (node.opcode == "parameter" and node.computation.is_entry)


def _source(change: changes.Change) -> str:
    sources = (source_of(node) for node in (change.new, change.old) if isinstance(node, Instruction))
    return next((str(source.frame) for source in sources if source and source.frame), "")


def tally(added: int, removed: int, changed: int) -> str:
    """Returns words such as `3 added, 1 changed`."""
    return ", ".join(
        f"{number:,} {kind}" for number, kind in zip((added, removed, changed), _SIGNS, strict=True) if number
    )


@dataclass(frozen=True)
class OpcodeStep:
    opcode: str
    old: int
    new: int


def opcode_steps(old: Module, new: Module) -> list[OpcodeStep]:
    """Returns the opcodes of which there are more or fewer, the largest step first."""
    before, after = opcode_counts(old), opcode_counts(new)
    steps = [OpcodeStep(name, before[name], after[name]) for name in before | after if before[name] != after[name]]
    return sorted(steps, key=lambda step: (-abs(step.new - step.old), step.opcode))


def opcode_counts(module: Module) -> Counter[str]:
    return Counter({opcode: len(instructions) for opcode, instructions in module.by_opcode()})


def opcode_steps_text(steps: Sequence[OpcodeStep]) -> str:
    return ", ".join(first_few([f"{step.new - step.old:+,} {step.opcode}" for step in steps]))


def first_few(items: list[str]) -> list[str]:
    more = len(items) - MOST_IN_SUMMARY
    return [*items[:MOST_IN_SUMMARY], f"and {more:,} more"] if more > 1 else items
