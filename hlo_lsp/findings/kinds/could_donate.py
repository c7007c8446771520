from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hlo_lsp.analysis.memory.allocation import Block
from hlo_lsp.analysis.memory.overwriting import overwrites_of
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.scopes import is_closed_over, phase_of
from hlo_lsp.analysis.provenance.sources import inner_source
from hlo_lsp.findings.dataflow import (
    Part,
    earlier,
    is_argument,
    is_copy,
    is_stacked_anew,
    keeps_elements,
    line_of,
    parts_of,
    place_of,
    upstream,
)
from hlo_lsp.findings.declaration import FindingKind, Found, finding_code
from hlo_lsp.findings.measures import LEAST_BYTES, Measurements, Weight
from hlo_lsp.findings.wording import argument_trees, arguments_in_words
from hlo_lsp.frameworks.labels import Phase
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.module.flow import Slot, sources, walk
from hlo_lsp.module.graph import Computation, Instruction
from hlo_lsp.text.wording import byte_size

_LEAST_PART = 1 / 100


class _Update(NamedTuple):
    old: Part
    new: Part
    is_donated: bool


def _check(measured: Measurements) -> Iterator[Found]:
    if not (measured.entry and (measured.interface.output_bytes or 0) >= LEAST_BYTES):
        return
    updates = sorted(_updates(measured, measured.entry), key=lambda update: -update.old.bytes)
    has_loops = bool(measured.module.with_opcode("while"))
    by_stacking = grouped(
        updates, lambda each: has_loops and each.new.bytes >= LEAST_BYTES and is_stacked_anew(each.new.slot)
    )
    if stacked := by_stacking.get(True):
        yield _to_carry(measured, stacked)
    by_donation = grouped(by_stacking.get(False, ()), lambda update: update.is_donated)
    undonated = by_donation.get(False, [])
    # A program that changes nothing, as `jnp.copy` does, is run for the copy.
    if not all(is_argument(_maker(update.new.slot)) for update in undonated):
        fact = "Without donation, {} is held twice"
        yield _found(measured, undonated, fact, Remedy.DONATE, _donated(measured, undonated))
    yield from _copied(measured, by_donation.get(True, []))
    yield from _retyped(measured, measured.entry)


def _updates(measured: Measurements, entry: Computation) -> Iterator[_Update]:
    """Pairs each argument that flows into an output with an output of its shape, as JAX would on donation."""
    interface, root = measured.interface, entry.root()
    arguments = {place_of(part): part for parameter in entry.parameters() for part in parts_of(parameter)}
    forms = {(part.shape.element_type, part.shape.dims) for part in arguments.values()}
    outputs = [part for part in (parts_of(root) if root else ()) if (part.shape.element_type, part.shape.dims) in forms]
    aliases = {alias.output: (alias.source, alias.source_index) for alias in interface.aliases}
    if not measured.module.with_opcode("while"):  # Without a loop or a copy, nothing is amiss with what is donated.
        copied = {key for key, part in arguments.items() if any(map(is_copy, part.slot.instruction.users()))}
        outputs = [part for part in outputs if (key := aliases.get(part.slot.element)) is None or key in copied]
    # A gradient only has its argument's shape, and so has a product, which the trail does not pass.
    outputs = [part for part in outputs if phase_of(_maker(part.slot)) is not Phase.BACKWARD]
    trail = _trail(outputs)
    donated = interface.donors | set(aliases.values())
    flowing = (part for key, part in reversed(arguments.items()) if key not in donated and part.slot in trail)
    free = grouped(
        (part for part in flowing if not is_closed_over(part.slot.instruction)),
        lambda part: (part.shape.element_type, part.shape.dims),
    )
    for output in outputs:
        if (key := aliases.get(output.slot.element)) is None:
            if alike := free.get((output.shape.element_type, output.shape.dims)):
                yield _Update(alike.pop(), output, is_donated=False)
        elif key in arguments and arguments[key].slot in trail:
            yield _Update(arguments[key], output, is_donated=True)


def _to_carry(measured: Measurements, updates: Sequence[_Update]) -> Found:
    sizes = {update.old.shape.element_count for update in updates}
    copies = {
        block: buffer.instruction
        for block, buffer in measured.temporaries.items()
        if buffer.shape and buffer.shape.element_count in sizes
    }
    changes = _donated(measured, updates) | {block: list[Block]() for block in copies}
    is_donated = all(update.is_donated for update in updates)
    effect = "Its donation has no effect" if is_donated else "Donation alone would have no effect"
    fact = f"{effect}, since a loop reads the old version while it stacks the new, so {{}} is held twice"
    found = _found(measured, updates, fact, Remedy.CARRY if is_donated else Remedy.CARRY_AND_DONATE, changes)
    return found._replace(claims=list(copies.values()))


def _copied(measured: Measurements, updates: Sequence[_Update]) -> Iterator[Found]:
    """Finds the donated arguments that XLA copies, since the old value is read after a small part is updated."""
    in_place = [update for update in updates if overwrites_of(_maker(update.new.slot))]
    olds: dict[Instruction | None, _Update] = {update.old.slot.instruction: update for update in in_place}
    temporaries = measured.temporaries.items() if olds else ()
    copies = {
        block: old
        for block, each in temporaries
        if is_copy(each.instruction) and (old := olds.get(each.instruction.operand(0)))
    }
    if copies:
        fact = "Its donation has no effect, since the old version is read after the update, so {} is held twice"
        yield _found(measured, list(copies.values()), fact, Remedy.READ_BEFORE_UPDATE, {each: [] for each in copies})


def _retyped(measured: Measurements, entry: Computation) -> Iterator[Found]:
    """Finds the donated arguments that XLA cannot use, since their new versions have another type."""
    aliases, root = measured.interface.aliases, entry.root()
    unused = measured.interface.donors - {(alias.source, alias.source_index) for alias in aliases}
    taken = {alias.output for alias in aliases}
    outputs = [part for part in parts_of(root) if part.slot.element not in taken] if root and unused else []
    trail = _trail(outputs)
    donors = (part for each in entry.parameters() for part in parts_of(each) if place_of(part) in unused)
    free = grouped((part for part in donors if part.slot in trail), lambda part: part.shape.dims)
    pairs = (_Update(free[new.shape.dims].pop(), new, True) for new in outputs if free.get(new.shape.dims))
    updates = [each for each in pairs if each.old.shape.element_type != each.new.shape.element_type]
    if updates := sorted(updates, key=lambda update: -update.old.bytes):
        blocks = filter(None, (measured.block_of(measured.memory.output(each.new.slot.element)) for each in updates))
        fact = f"Its donation has no effect, since it comes back as {updates[0].new.shape}, so {{}} is held twice"
        yield _found(measured, updates, fact, Remedy.KEEP_THE_TYPE, {block: [] for block in blocks})


def _trail(outputs: Sequence[Part]) -> set[Slot]:
    return set(upstream([part.slot for part in outputs], lambda slot: earlier(slot, keeps_elements)))


def _donated(measured: Measurements, updates: Sequence[_Update]) -> dict[Block, list[Block]]:
    """Gives each output its argument's allocation, which is idle between the last use of one and the other's start."""
    memory, changes = measured.memory, dict[Block, list[Block]]()
    for update in updates:
        argument = memory.argument(*place_of(update.old))
        old, new = measured.block_of(argument), measured.block_of(memory.output(update.new.slot.element))
        if argument and old and new and old is not new:
            until = min(argument.used, new.spans[0][0] - 1)
            changes[old] = []
            changes[new] = [Block(new.bytes, [(0, until), *new.spans] if until >= 0 else new.spans, is_reserved=True)]
    return changes


def _found(
    measured: Measurements, updates: Sequence[_Update], fact: str, remedy: Remedy, changes: dict[Block, list[Block]]
) -> Found:
    arguments = [update.old for update in updates]
    weight = Weight(sum(part.bytes for part in arguments), measured.peak)
    lead = f"The program returns a new version of {arguments_in_words(arguments)}"
    makers = (each for update in updates for each in reversed(_handed_on_by(update.new.slot)))
    # An argument's name tells whose jit it went through. One that adds next to nothing is not worth giving up.
    name = f'"{inner_source(arguments[0].slot.instruction).op_name}"'
    trees = grouped(arguments, lambda part: argument_trees([part])).values()
    large = [parts[0] for parts in trees if sum(part.bytes for part in parts) >= _LEAST_PART * weight.amount]
    return Found(
        arguments[0].slot.instruction,
        weight,
        f"{lead}. {fact.format(byte_size(weight.amount))}",
        measured.remedy_for(
            name, remedy, arguments=argument_trees(large or arguments), type=arguments[0].shape.element_type.name
        ),
        next((maker for maker in makers if line_of(maker) and not is_argument(maker)), None),
        changes=changes,
    )


def _maker(output: Slot) -> Instruction:
    return _handed_on_by(output)[-1]


def _handed_on_by(output: Slot) -> list[Instruction]:
    return [each.instruction for each in walk(output, lambda slot: [hop.to for hop in sources(slot) if hop.to][:1])]


COULD_DONATE = FindingKind(
    finding_code(
        "could-donate",
        "The old value and the new one each take memory, and an update of a small part has to copy all the rest.",
    ),
    finds="Arguments that are held beside an update of theirs, which the program returns with the same shape. An "
    "output that is a gradient, or a product with the argument, is no update, and an array that the function closes "
    "over is no argument.",
    remedies="Donate the argument. Where a scan takes it as xs and returns it as ys, donation has no effect, and the "
    "remedy is to put it into the carry. A donation also has no effect where the old version is read after the update, "
    "or the new one has another type.",
    example="""
HloModule decode, is_scheduled=true
ENTRY main {
  cache = f32[65536,128] parameter(0)
  key = f32[1,128] parameter(1)
  at = s32[] parameter(2)
  new = f32[65536,128] copy(cache)
  ROOT updated = f32[65536,128] dynamic-update-slice(new, key, at, at)
}""",
    check=_check,
)
