"""Finds what a loop stacks trip by trip, only for the program to reduce it or to keep a few of its slices."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.analysis.cost.trips import trip_count
from hlo_lsp.analysis.memory.allocation import Block, divided
from hlo_lsp.analysis.memory.values import Value
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.analysis.provenance.stacking import rearranges
from hlo_lsp.cancellation import cancellable
from hlo_lsp.findings.dataflow import is_elementwise, is_named, parts_of, upstream
from hlo_lsp.findings.declaration import Found
from hlo_lsp.findings.measures import LEAST_BYTES, Measurements, Weight
from hlo_lsp.frameworks.labels import LATE
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.ir.windows import Slices
from hlo_lsp.module.flow import Slot, destinations, destinations_in, runs_of, sources, walk
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs
from hlo_lsp.text.wording import byte_size

_UPDATE = "dynamic-update-slice"
_REDUCTIONS = ("reduce", "reduce-window")
_SLICES = ("slice", "dynamic-slice")


class _Stack(NamedTuple):
    block: Block
    holders: list[Instruction]
    """These have all its elements after the loop, as they are or changed one by one."""
    stride: int
    """The program keeps one of so many slices. It is 0 where that reduces them, or keeps only one."""


def reduced_stacks(measured: Measurements) -> Iterator[Found]:
    arrays = measured.unclaimed()
    results = {block: result for block in arrays if block.bytes >= LEAST_BYTES and (result := _from_a_loop(block))}
    for loop, blocks in grouped(results, lambda block: results[block].instruction).items():
        is_users = phase_of(loop) not in LATE and not is_named(loop, measured.framework.internals)
        if not (is_users and (trips := trip_count(loop))):
            continue
        stacks = filter(None, (_stack(block, results[block], trips) for block in blocks))
        for stride, alike in grouped(stacks, lambda stack: stack.stride).items():
            holders = {holder for stack in alike for holder in stack.holders}
            if _needs_a_second_pass(holders, loop):
                continue
            shrunk = [*(stack.block for stack in alike), *(b for b in arrays if arrays[b].instruction in holders)]
            largest = arrays[max((stack.block for stack in alike), key=lambda block: block.bytes)]
            weight = Weight(sum(stack.block.bytes for stack in alike), measured.peak)
            what = f"{len(alike):,} arrays such as {largest.shape}" if alike[1:] else f"an array {largest.shape}"
            if stride:
                use = f"of which the program keeps one slice in {stride:,}"
                remedy = measured.framework.remedy(Remedy.THIN_IN_THE_LOOP, outer=trips // stride, inner=stride)
            else:
                use = "which the program then only reduces or cuts down"
                remedy = measured.framework.remedy(Remedy.REDUCE_IN_THE_LOOP)
            fact = f"A loop of {trips:,} trips stacks {what}, {use}. That takes {byte_size(weight.amount)}"
            changes = divided(shrunk, trips)
            yield Found(largest.instruction, weight, fact, remedy, loop, changes=changes)


def _from_a_loop(block: Block) -> Value | None:
    values = (value for buffer in block.buffers for value in buffer.values)
    return next((value for value in values if runs_of(value.instruction) is Runs.LOOP), None)


def _stack(block: Block, result: Value, trips: int) -> _Stack | None:
    """Returns None unless the loop only fills the array, and could itself do all that is done with it afterwards."""
    start = Slot(result.instruction, result.index)
    if not (result.shape and trips in result.shape.dims and _is_only_filled(start)):
        return None

    def later(slot: Slot) -> Iterator[Slot]:
        yield from (hop.to for hop in destinations(slot) if hop.to)
        yield from (Slot(user) for user in _takers(slot) if _keeps_all(user))

    holders, strides = [], set[int | None]()
    for slot in cancellable(walk(start, later)):
        holder = slot.instruction
        is_output = holder.is_root and holder.computation.is_entry
        is_looped_over = slot != start and runs_of(holder) is Runs.LOOP
        if is_output or is_looped_over or any(phase_of(each) in LATE for each in _takers(slot)):
            return None
        holders += [] if slot.element else [holder]
        strides |= {_stride(each, result.shape.element_count, trips) for each in _takers(slot) if not _keeps_all(each)}
    return _Stack(block, holders, stride) if len(strides) == 1 and (stride := strides.pop()) is not None else None


def _is_only_filled(result: Slot) -> bool:
    """Tells whether the loop's body writes a slice of the array, and reads at most a slice, unlike a cache's."""
    loop, body = result.instruction, result.instruction.callee("body")

    def later(slot: Slot) -> Iterator[Slot]:
        yield from (hop.to for hop in destinations(slot) if hop.to and hop.leaves is not loop)
        yield from (Slot(user) for user in _takers(slot) if user.opcode == _UPDATE or rearranges(user))

    slots = (slot for state in (body.parameters() if body else ()) for slot in walk(Slot(state, result.element), later))
    opcodes = {user.opcode for slot in slots for user in _takers(slot) if not rearranges(user)}
    return opcodes - {"dynamic-slice"} == {_UPDATE}


def _needs_a_second_pass(holders: set[Instruction], loop: Instruction) -> bool:
    """Tells whether the elements meet a value that is known only after the last trip, such as their mean."""

    def earlier(slot: Slot) -> list[Slot]:
        handed_on = [hop.to for hop in sources(slot) if hop.to]
        return handed_on or [Slot(each) for each in slot.instruction.operands() if each]

    operands = (operand for holder in holders if is_elementwise(holder) for operand in holder.operands())
    others = [Slot(operand) for operand in operands if operand and operand not in holders]
    return any(slot.instruction is loop for slot in upstream(others, earlier))


def _takers(slot: Slot) -> list[Instruction]:
    """Returns the users that compute with an array, and do not just hand it on."""
    users = () if slot.element else slot.instruction.users()
    return [user for user in users if not any(destinations_in(user, slot))]


def _keeps_all(user: Instruction) -> bool:
    return is_elementwise(user) or rearranges(user)


def _stride(user: Instruction, elements: int, trips: int) -> int | None:
    """Returns 0 for a reduction or one trip's slice, the stride of a slice that thins the trips out, or else None."""
    size = max((part.shape.element_count for part in parts_of(user)), default=elements)
    if user.opcode in _REDUCTIONS:
        return 0 if 2 * size <= elements else None  # A cumulative sum is a window's reduction too.
    if user.opcode in _SLICES and trips * size <= elements:
        return 0
    cuts = slices.ranges if (slices := user.attributes.get("slice", Slices)) else ()
    thinning = (cut.stride for cut in cuts if cut.stride > 1 and trips - cut.stride < cut.limit <= trips)
    return next((stride for stride in thinning if not trips % stride), None)
