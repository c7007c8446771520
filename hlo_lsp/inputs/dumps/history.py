"""One instruction across passes: which created it, changed it and removed it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from hlo_lsp.analysis.instruction_lookup import Address, ambiguous, unknown
from hlo_lsp.analysis.matching.aspects import own_aspects
from hlo_lsp.analysis.matching.changes import summary_of
from hlo_lsp.analysis.matching.matching import Counterpart
from hlo_lsp.analysis.matching.wiring import Wiring
from hlo_lsp.inputs.dumps.dump_files import DumpFile, DumpLine, DumpPair, LineMatch
from hlo_lsp.inputs.dumps.folder import Dump, Reader
from hlo_lsp.module.flow import outermost
from hlo_lsp.module.graph import Instruction
from hlo_lsp.text.positions import Range


class Event(NamedTuple):
    dump: Dump
    range: Range
    kind: Literal["present", "created", "changed", "removed"]
    """`present` is for an instruction that the first dump has already."""
    change: str


@dataclass
class History:
    events: list[Event] = field(default_factory=list)
    offsets: dict[Path, int] = field(default_factory=dict)
    """The offsets give the instruction's line in each dump that has it."""


def histories(dumps: list[Dump], file: DumpFile, lines: Sequence[DumpLine]) -> list[History]:
    """Returns the histories of instructions in one file, back to where they were made and on to where they end."""
    place, found = (
        dumps.index(file.dump),
        [History(offsets={file.dump.path: line.offset}) for line in lines],
    )
    for history, line in _follow(file, lines, found, dumps[:place][::-1], is_forward=False):
        history.events.append(Event(dumps[0], line.range, "present", f"there from the start, {_described(line)}"))
    for history in found:
        history.events.reverse()
    _follow(file, lines, found, dumps[place + 1 :], is_forward=True)
    return found


def _follow(
    file: DumpFile, lines: Sequence[DumpLine], found: list[History], way: list[Dump], *, is_forward: bool
) -> list[tuple[History, DumpLine]]:
    """Adds the events along the way, and returns the instructions that get to its end. Each dump is read once."""
    followed = list(zip(found, lines, strict=True))
    for dump in way:
        if not followed:
            break
        here, file = file, DumpFile(dump, file.read)
        pair = DumpPair(here, file) if is_forward else DumpPair(file, here)
        matches = [(history, line, pair.across(line)) for history, line in followed]
        for history, line, match in matches:
            history.events += _events(pair, line, match)
        followed = [(history, match.line) for history, _, match in matches if match and match.is_itself]
        for history, line in followed:
            history.offsets[dump.path] = line.offset
    return followed


def _events(pair: DumpPair, line: DumpLine, match: LineMatch | None) -> Iterator[Event]:
    dump, is_forward = pair.later.dump, line.file is pair.earlier
    if match and match.is_itself:
        old, new = (line, match.line) if is_forward else (match.line, line)
        if match.counterpart and (change := "; ".join(_changes(pair, old, new))):
            yield Event(dump, new.range, "changed", change)
    elif is_forward:
        where = match.line.range if match else pair.header_across(line)
        yield Event(dump, where, "removed", "removed" + (f"; {words}" if (words := in_its_place(match, True)) else ""))
    else:
        words = in_its_place(match, False)
        yield Event(dump, line.range, "created", f"created {_described(line)}" + (f"; {words}" if words else ""))


def in_its_place(match: LineMatch | None, is_forward: bool) -> str:
    """Returns words for what stands in for an instruction that is not on the other side of a pass, or ""."""
    match match and match.counterpart:
        case Counterpart(other, "content" | "substitute"):
            return f"{outermost(other)} takes its place" if is_forward else f"it takes the place of {outermost(other)}"
        case Counterpart(other, "user"):
            return f"its value {'went' if is_forward else 'goes'} into {outermost(other)}"
    return ""


def _changes(pair: DumpPair, old: DumpLine, new: DumpLine) -> Iterator[str]:
    before, after, matching = old.node, new.node, pair.matching
    if not (isinstance(before, Instruction) and isinstance(after, Instruction)):
        return
    first, second = matching.vertex(before), matching.vertex(after)
    if (partner := matching.pairs.vertices.get(second)) and partner.instruction is before:
        first = partner
    has_moved = matching.pairs.bodies.get(first.home) is not second.home
    if has_moved:
        yield f"moved into {after.computation}" + (f" as {after}" if before.name != after.name else "")
    elif before.name != after.name:
        yield f"renamed to {after}"
    yield from map(str, own_aspects(first, second))
    for aspect in Wiring(matching.pairs, is_strict=not has_moved).aspects(first, second):
        if aspect.subject != "computation" and aspect.old != aspect.new:
            yield str(aspect)


def _described(line: DumpLine) -> str:
    return f"as {summary_of(line.statement)}"


def histories_of_name(
    modules: dict[str, list[Dump]], address: Address, read: Reader
) -> list[tuple[str, Address, list[Event]]]:
    """Returns a history for each instruction that has the name at some time. After Shardy, another may have it."""
    found = [
        (module, address, each.events) for module, dumps in modules.items() for each in _named(dumps, address, read)
    ]
    if found:
        return found
    ends = (dump for dumps in modules.values() for dump in dict.fromkeys((dumps[0], dumps[-1])))
    raise unknown(address, {Address(name) for dump in ends for name in DumpFile(dump, read).names()})


def _named(dumps: list[Dump], address: Address, read: Reader) -> list[History]:
    found: list[History] = []
    same_named: list[DumpLine] = []
    for file in (DumpFile(dump, read) for dump in dumps):
        lines = file.definitions(address.name)
        if len(lines) > 1:
            same_named = same_named or lines
            lines = [line for line in lines if line.node.computation.name == address.computation]
        if lines and not any(history.offsets.get(file.dump.path) == lines[0].offset for history in found):
            found += histories(dumps, file, lines[:1])
    if same_named and not found:
        raise ambiguous(address, [str(Address(address.name, line.node.computation.name)) for line in same_named])
    return found
