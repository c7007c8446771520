"""One instruction across passes: which created it, changed it and removed it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from hlo_lsp.analysis.matching.aspects import own_aspects
from hlo_lsp.analysis.matching.changes import summary_of
from hlo_lsp.analysis.matching.matching import Counterpart
from hlo_lsp.analysis.matching.wiring import Wiring
from hlo_lsp.analysis.naming import Address, ambiguous, unknown
from hlo_lsp.analysis.selection import outermost
from hlo_lsp.dumps.folder import Dump, Reader
from hlo_lsp.dumps.pages import Crossing, Landing, Page, Spot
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
    lines: dict[Path, int] = field(default_factory=dict)
    """For each dump that has the instruction, the offset of its line."""


def histories(dumps: list[Dump], page: Page, spots: Sequence[Spot]) -> list[History]:
    """Of instructions on one page, back to where they were made and on to where they end."""
    place, found = dumps.index(page.dump), [History(lines={page.dump.path: spot.offset}) for spot in spots]
    for history, spot in _follow(page, spots, found, dumps[:place][::-1], is_forward=False):
        history.events.append(Event(dumps[0], spot.range, "present", f"there from the start, {_described(spot)}"))
    for history in found:
        history.events.reverse()
    _follow(page, spots, found, dumps[place + 1 :], is_forward=True)
    return found


def _follow(
    page: Page, spots: Sequence[Spot], found: list[History], way: list[Dump], *, is_forward: bool
) -> list[tuple[History, Spot]]:
    """Adds the events along the way, and returns those that get to its end. Each dump is read once."""
    followed = list(zip(found, spots, strict=True))
    for dump in way:
        if not followed:
            break
        here, page = page, Page(dump, page.read)
        crossing = Crossing(here, page) if is_forward else Crossing(page, here)
        landings = [(history, spot, crossing.across(spot)) for history, spot in followed]
        for history, spot, landing in landings:
            history.events += _events(crossing, spot, landing)
        followed = [(history, landing.spot) for history, _, landing in landings if landing and landing.is_itself]
        for history, spot in followed:
            history.lines[dump.path] = spot.offset
    return followed


def _events(crossing: Crossing, spot: Spot, landing: Landing | None) -> Iterator[Event]:
    dump, is_forward = crossing.later.dump, spot.page is crossing.earlier
    if landing and landing.is_itself:
        old, new = (spot, landing.spot) if is_forward else (landing.spot, spot)
        if landing.counterpart and (change := "; ".join(_changes(crossing, old, new))):
            yield Event(dump, new.range, "changed", change)
    elif is_forward:
        where = landing.spot.range if landing else crossing.header_across(spot)
        yield Event(
            dump, where, "removed", "removed" + (f"; {words}" if (words := in_its_place(landing, True)) else "")
        )
    else:
        words = in_its_place(landing, False)
        yield Event(dump, spot.range, "created", f"created {_described(spot)}" + (f"; {words}" if words else ""))


def in_its_place(landing: Landing | None, is_forward: bool) -> str:
    """For an instruction that is not on the other side of a pass."""
    match landing and landing.counterpart:
        case Counterpart(other, "content" | "substitute"):
            return f"{outermost(other)} takes its place" if is_forward else f"it takes the place of {outermost(other)}"
        case Counterpart(other, "user"):
            return f"its value {'went' if is_forward else 'goes'} into {outermost(other)}"
    return ""


def _changes(crossing: Crossing, old: Spot, new: Spot) -> Iterator[str]:
    before, after, matching = old.node, new.node, crossing.matching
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


def _described(spot: Spot) -> str:
    return f"as {summary_of(spot.statement)}"


def histories_of_name(
    modules: dict[str, list[Dump]], address: Address, read: Reader
) -> list[tuple[str, Address, list[Event]]]:
    """One for each instruction that has the name at some time. After Shardy, it may be another than before."""
    found = [
        (module, address, each.events) for module, dumps in modules.items() for each in _named(dumps, address, read)
    ]
    if found:
        return found
    ends = (dump for dumps in modules.values() for dump in dict.fromkeys((dumps[0], dumps[-1])))
    raise unknown(address, {Address(name) for dump in ends for name in Page(dump, read).names()})


def _named(dumps: list[Dump], address: Address, read: Reader) -> list[History]:
    found: list[History] = []
    namesakes: list[Spot] = []
    for page in (Page(dump, read) for dump in dumps):
        spots = page.definitions(address.name)
        if len(spots) > 1:
            namesakes = namesakes or spots
            spots = [spot for spot in spots if spot.node.computation.name == address.computation]
        if spots and not any(history.lines.get(page.dump.path) == spots[0].offset for history in found):
            found += histories(dumps, page, spots[:1])
    if namesakes and not found:
        raise ambiguous(address, [str(Address(address.name, spot.node.computation.name)) for spot in namesakes])
    return found
