"""Finds what a loop stacks trip by trip, only for the program to reduce it afterwards."""

from collections.abc import Iterator
from dataclasses import replace

from hlo_lsp.analysis.cost.trips import trip_count
from hlo_lsp.analysis.memory.allocation import Block
from hlo_lsp.analysis.memory.owners import owner_of
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.analysis.provenance.stacking import rearranges
from hlo_lsp.cancellation import cancellable
from hlo_lsp.findings.dataflow import is_elementwise, parts_of
from hlo_lsp.findings.declaration import Found
from hlo_lsp.findings.measures import Measurements, Weight
from hlo_lsp.findings.residuals import LATE, stacking_loop
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.module.flow import Slot, destinations, destinations_in, runs_of, walk
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs
from hlo_lsp.text.wording import byte_size

_REDUCTIONS = ("reduce", "reduce-window")
_SLICES = ("slice", "dynamic-slice")


def reduced_stacks(measured: Measurements) -> Iterator[Found]:
    if not measured.module.with_opcode("while"):
        return
    arrays = {block: each for block, each in measured.temporaries.items() if each.instruction not in measured.claimed}
    by_loop = grouped(cancellable(arrays), lambda block: stacking_loop(arrays[block], owner_of(arrays[block])))
    for loop, blocks in by_loop.items():
        if not (loop and (trips := trip_count(loop))) or phase_of(loop) in LATE:
            continue
        trails = {block: trail for block in blocks if (trail := _trail_to_reductions(block, loop, trips))}
        if not trails:
            continue
        on_the_way = set[Instruction]().union(*trails.values())
        copies = [block for block, each in arrays.items() if each.instruction in on_the_way]
        largest = arrays[max(trails, key=lambda block: block.bytes)]
        weight = Weight(sum(block.bytes for block in trails), measured.peak)
        what = f"{len(trails):,} arrays such as {largest.shape}" if len(trails) > 1 else f"an array {largest.shape}"
        yield Found(
            largest.instruction,
            weight,
            f"A loop of {trips:,} trips stacks {what}, which the program then only reduces or cuts down. That takes "
            f"{byte_size(weight.amount)}",
            measured.framework.remedy(Remedy.REDUCE_IN_THE_LOOP),
            loop,
            changes={block: [replace(block, bytes=block.bytes // trips)] for block in (*trails, *copies)},
        )


def _trail_to_reductions(stack: Block, loop: Instruction, trips: int) -> set[Instruction]:
    """Returns the instructions that hold the stack's elements after the loop, or none if they are needed otherwise."""
    result = next((value for buffer in stack.buffers for value in buffer.values if value.instruction is loop), None)
    if not (result and result.shape):
        return set()
    elements, trail = result.shape.element_count, set[Instruction]()

    def takers(slot: Slot) -> list[Instruction]:
        """Returns the users that compute with the array, and do not just hand it on."""
        users = () if slot.element else slot.instruction.users()
        return [user for user in users if not any(destinations_in(user, slot))]

    def later(slot: Slot) -> Iterator[Slot]:
        yield from (hop.to for hop in destinations(slot) if hop.to)
        yield from (Slot(user) for user in takers(slot) if _keeps_all(user))

    def can_move_inside(user: Instruction) -> bool:
        return (_keeps_all(user) or _shrinks(user, elements, trips)) and phase_of(user) not in LATE

    for slot in cancellable(walk(start := Slot(loop, result.index), later)):
        holder = slot.instruction
        is_output = holder.is_root and holder.computation.is_entry
        is_looped_over = slot != start and runs_of(holder) is Runs.LOOP
        if is_output or is_looped_over or not all(can_move_inside(each) for each in takers(slot)):
            return set()
        if not slot.element:
            trail.add(holder)
    return trail


def _keeps_all(user: Instruction) -> bool:
    return is_elementwise(user) or rearranges(user)


def _shrinks(user: Instruction, elements: int, trips: int) -> bool:
    """Tells whether it reduces the stack, unlike a cumulative sum, or cuts out no more than one trip has made."""
    most = elements // 2 if user.opcode in _REDUCTIONS else elements // trips if user.opcode in _SLICES else 0
    return all(part.shape.element_count <= most for part in parts_of(user))
