"""One instruction across passes: which created it, changed it and removed it."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple

from hlo_lsp.dumps.folder import Dump, Reader
from hlo_lsp.dumps.naming import ambiguous, unknown
from hlo_lsp.dumps.scanning import Address, Definition, DumpText
from hlo_lsp.text.positions import Range
from hlo_lsp.text.wording import braced, shorten


class Event(NamedTuple):
    dump: Dump
    range: Range
    kind: Literal["present", "created", "changed", "removed"]
    """`present` is for an instruction that the first dump has already."""
    change: str


def histories(dumps: list[Dump], addresses: Iterable[Address], read: Reader) -> dict[Address, list[Event]]:
    """Reads each dump once, however many instructions are followed."""
    events: dict[Address, list[Event]] = {address: [] for address in addresses}
    last: dict[Address, Definition | None] = dict.fromkeys(events)
    for dump in dumps:
        text = DumpText(read(dump.path))
        for address, old in last.items():
            last[address] = new = text.find(old.address if old else address)
            if old and new:
                if changes := "; ".join(_changes(old, new)):
                    events[address].append(Event(dump, new.range, "changed", changes))
            elif new and dump is dumps[0]:
                events[address].append(Event(dump, new.range, "present", f"there from the start, {_summary(new)}"))
            elif new:
                events[address].append(Event(dump, new.range, "created", f"created {_summary(new)}"))
            elif old:
                events[address].append(_removal(dump, text, old))
    return events


def histories_of_name(
    modules: dict[str, list[Dump]], address: Address, read: Reader
) -> list[tuple[str, Address, list[Event]]]:
    """One for each module that has such an instruction at some time."""
    found = [(module, address, histories(dumps, [address], read)[address]) for module, dumps in modules.items()]
    if found := [history for history in found if history[-1]]:
        return found
    ends = (dump for dumps in modules.values() for dump in dict.fromkeys((dumps[0], dumps[-1])))
    names: set[str] = set()
    for text in (DumpText(read(dump.path)) for dump in ends):
        if len(namesakes := text.definitions(address.name)) > 1:
            raise ambiguous(address, [str(namesake.address) for namesake in namesakes])
        names.update(text.names())
    raise unknown(address, map(Address, names))


def _summary(definition: Definition) -> str:
    statement = definition.statement
    operands = shorten(", ".join(definition.operands), 60)
    return f"as {statement.shape} {statement.opcode}({operands})" if statement.shape else f"as {statement.opcode}"


def _removal(dump: Dump, text: DumpText, old: Definition) -> Event:
    if heir := text.successor(old):
        change = f"removed; %{heir.statement.name} in %{heir.computation} has its opcode and metadata"
        return Event(dump, heir.range, "removed", change)
    return Event(dump, text.header(old.computation), "removed", "removed")


def _changes(old: Definition, new: Definition) -> Iterator[str]:
    before, after = old.statement, new.statement
    if before.opcode != after.opcode:
        yield _from_to("opcode", before.opcode, after.opcode)
    if before.shape and after.shape and before.shape is not after.shape:
        is_layout = before.shape.text(layouts=False) == after.shape.text(layouts=False)
        pairs = zip(before.shape.leaves(), after.shape.leaves(), strict=False)
        moved = next(((a, b) for a, b in pairs if a != b and a[0] == b[0]), None)
        (index, first), (_, second) = moved or (((), before.shape), ((), after.shape))
        aspect = ("layout" if is_layout else "shape") + (f" of element {braced(index)}" if index else "")
        yield _from_to(aspect, first.text(layouts=is_layout), second.text(layouts=is_layout))
    if old.operands != new.operands:
        differing = [(n, a, b) for n, (a, b) in enumerate(zip_longest(old.operands, new.operands)) if a != b]
        if len(differing) == 1:
            number, was, now = differing[0]
            yield _from_to(f"operand {number}", was, now)
        else:
            yield _from_to("operands", f"({', '.join(old.operands)})", f"({', '.join(new.operands)})")
    for name in dict.fromkeys(spans.name for spans in (*old.spans.attributes, *new.spans.attributes)):
        if name != "metadata" and old.attribute(name) != new.attribute(name):
            yield _from_to(name, old.attribute(name), new.attribute(name))


def _from_to(aspect: str, old: str | None, new: str | None) -> str:
    return f"{aspect} changed from {shorten(old or 'none', 80)} to {shorten(new or 'none', 80)}"
