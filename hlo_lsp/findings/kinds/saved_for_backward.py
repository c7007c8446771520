import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median_low

from hlo_lsp.analysis.cost.trips import trip_count
from hlo_lsp.analysis.memory.allocation import Block, Changes, bytes_over_time
from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.analysis.provenance.sources import inner_source
from hlo_lsp.findings.dataflow import is_named, line_of
from hlo_lsp.findings.declaration import Evidence, FindingKind, Found, finding_code
from hlo_lsp.findings.layers import Layers, layers_of
from hlo_lsp.findings.measures import Measurements, Weight, bytes_in
from hlo_lsp.findings.residuals import Residual, bytes_of, large_among, residuals_of
from hlo_lsp.frameworks.labels import Phase
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.module.graph import Instruction
from hlo_lsp.text.wording import byte_size, count, sentences

_FEWEST_TRIPS_TO_NEST = 9
_LARGE_CARRY = 1 / 4
"""A checkpoint of the body is not enough if it leaves this part of the stacks."""
_WIDE = 3


def _check(measured: Measurements) -> Iterator[Found]:
    if not measured.is_worth_saving(sum(buffer.bytes for buffer in measured.live() if buffer.last_use)):
        return
    by_loop = grouped(residuals_of(measured), lambda residual: residual.loop)
    if measured.is_worth_saving(bytes_of(unstacked := by_loop.get(None, []))) and not _is_second_order(measured):
        yield from _in_layers(measured, unstacked)
    # One loop in the source becomes one for each layer that has it, and a change to it changes them all.
    by_line = grouped(filter(None, by_loop), lambda loop: (line_of(loop) or loop, trip_count(loop)))
    for (_, trips), loops in by_line.items():
        stacks = [each for loop in loops for each in by_loop[loop]]
        if trips and trips > 1 and measured.is_worth_saving(bytes_of(stacks)):
            yield from _in_loops(measured, loops, trips, stacks)


def _is_second_order(measured: Measurements) -> bool:
    """Tells whether the layers' derivative is differentiated again. Then a checkpoint can multiply the memory."""
    marks = measured.framework.second_derivative
    marked = (each for each in measured.live() if is_named(each.instruction, marks))
    return Weight(bytes_in(marked), measured.peak).matters


def _in_layers(measured: Measurements, residuals: Sequence[Residual]) -> Iterator[Found]:
    """Yields the checkpoint of each layer. That of an only layer would bring all its values back at once."""
    # The inputs of checkpoints are as few as they can be, so no other finding may count them.
    measured.claimed.update(each.buffer.instruction for each in residuals if each.is_checkpointed)
    held = bytes_over_time([each.block for each in residuals])
    turning = held.index(max(held))  # XLA puts off some of the forward pass until the backward pass needs it.
    if layers := layers_of([each for each in residuals if each.start <= turning and not each.is_checkpointed]):
        inputs = _inputs(measured, layers)
        remedy = measured.framework.remedy(Remedy.CHECKPOINT_LAYERS, layers=layers.words)
        # The layers that XLA recomputes on its own, in a program that does not fit, may keep too little to be counted.
        has_others = any(phase_of(each.instruction) is Phase.RECOMPUTED for each in measured.temporaries.values())
        lead = f"Over {'at least ' if has_others else ''}{len(layers.moments):,} layers, the forward pass"
        found = _found(measured, layers.residuals, lead, remedy, _checkpointed(measured, layers, inputs))
        # Only what is far larger than a layer's input can have a better remedy of its own.
        narrow = (each for each in measured.temporaries.values() if each.bytes <= _WIDE * max(inputs))
        yield found._replace(claims=[each.instruction for each in narrow])


def _in_loops(
    measured: Measurements, loops: Sequence[Instruction], trips: int, stacks: Sequence[Residual]
) -> Iterator[Found]:
    """Yields the checkpoint of the body, which leaves each trip's carry and one trip's values, or else nested loops."""
    loop, stacked, carry = loops[0], bytes_of(stacks), sum(_carry(measured, each, trips) for each in loops)
    can_nest = trips >= _FEWEST_TRIPS_TO_NEST
    has_large_carry = can_nest and trips * carry > _LARGE_CARRY * stacked
    if not (has_large_carry or any(each.is_checkpointed for each in stacks)):
        caller = "".join(frame.file for frame in inner_source(loop).stack[:1])
        left, remedy = trips * carry + stacked // trips, measured.remedy_for(caller, Remedy.CHECKPOINT_LOOP_BODY)
    elif can_nest:
        root = math.isqrt(min(trips, 1 << 40))
        inner = next((size for size in range(root, root // 2, -1) if not trips % size), root)
        outer, rest = divmod(trips, inner)
        left = outer * carry + max(inner, rest) * stacked // trips
        remedy = sentences(
            measured.framework.remedy(Remedy.NESTED_LOOPS, outer=outer, inner=inner),
            measured.framework.remedy(Remedy.REMAINING_TRIPS, trips=count(rest, "trip")) if rest else "",
        )
    else:
        return
    changes = {each.block: [replace(each.block, bytes=each.block.bytes * left // stacked)] for each in stacks}
    lead = f"A loop of {trips:,} trips" + (f", which runs {len(loops):,} times," if loops[1:] else "")
    yield _found(measured, stacks, lead, remedy, changes)._replace(cause=loop)


def _carry(measured: Measurements, loop: Instruction, trips: int) -> int:
    """Returns the bytes of the state that a loop changes, without what it stacks."""
    state = measured.memory.result_at(measured.memory.moments_of(loop)[0]).parts()
    changing = (value.shape for value in state if value.instruction is loop and not value.elements)
    return sum(own_bytes(shape) or 0 for shape in changing if shape and shape.dims[:1] != (trips,))


def _checkpointed(measured: Measurements, layers: Layers, inputs: Sequence[int]) -> Changes:
    """Drops each value after the forward pass, brings it back for its layer's turn, and keeps the layers' inputs."""
    changes = {each.block: [Block(each.block.bytes, [(each.start, each.put_aside)])] for each in layers.residuals}
    by_layer = grouped(layers.residuals, lambda each: bisect_right(layers.moments, each.start) - 1)
    for each in by_layer.pop(-1, ()):  # XLA made it ahead of all the layers.
        changes[each.block].append(Block(each.block.bytes, [(each.taken_up, each.taken_up)]))
    begins = {number: median_low(each.taken_up for each in large_among(own)) for number, own in by_layer.items()}
    turns = sorted(begins.values())
    turns.append(turns[-1] + max((later - earlier for earlier, later in pairwise(turns)), default=0) + 1)

    def in_its_turn(block: Block, start: int) -> Block:
        end = min(block.spans[-1][1], turns[bisect_right(turns, start)] - 1)
        return Block(block.bytes, [(start, max(start, end))])

    for number, own in by_layer.items():
        for each in own:
            changes[each.block].append(in_its_turn(each.block, begins[number]))
        if number:
            made = layers.moments[number]
            changes[own[0].block].append(Block(inputs[number - 1], [(made, max(made, begins[number]))]))
    # XLA may put off the weights' gradients and keep what they are made of, but not across checkpoints.
    forward_ends = max(each.start for each in layers.residuals)
    for block, buffer in measured.temporaries.items():
        (start, _), (_, end) = block.spans[0], block.spans[-1]
        is_gradient = measured.has_a_given_size(buffer)
        if forward_ends < start < turns[-1] and end >= turns[bisect_right(turns, start)] and not is_gradient:
            changes.setdefault(block, [in_its_turn(block, start)])
    return changes


def _inputs(measured: Measurements, layers: Layers) -> list[int]:
    """Returns the bytes that each layer hands to the next: those in use where the forward pass is at its narrowest."""
    windows = list(pairwise(layers.moments))
    longest = 2 * max(last - first for first, last in windows)
    ends = {each.block: each.put_aside for each in layers.residuals}
    spans = ((each.bytes, each.spans[0][0], ends.get(each, each.spans[-1][1])) for each in measured.temporaries)
    passing = [Block(size, [(start, end - 1)]) for size, start, end in spans if 0 < end - start <= longest]
    in_use = bytes_over_time(passing)
    return [min(filter(None, in_use[first:last]), default=0) for first, last in windows]


def _found(measured: Measurements, residuals: Sequence[Residual], lead: str, remedy: str, changes: Changes) -> Found:
    lines = grouped(residuals, lambda each: source.frame if (source := each.owner.source) else None)
    largest = max(max(lines.values(), key=bytes_of), key=lambda each: each.block.bytes)
    held = max(bytes_over_time([each.block for each in residuals]))
    arrays = f"{len(residuals):,} arrays such as" if residuals[1:] else "an array"
    fact = f"{lead} keeps {byte_size(held)} for the backward pass, in {arrays} {largest.buffer.shape}"
    weight = Weight(held, measured.peak)
    return Found(largest.buffer.instruction, weight, fact, remedy, largest.owner.instruction, changes=changes)


SAVED_FOR_BACKWARD = FindingKind(
    finding_code(
        "saved-for-backward",
        "They add up over all the layers, and grow with the batch, while each could be computed again when needed.",
    ),
    finds="Values that several layers, or the trips of a loop, make in the forward pass and keep for the backward "
    "pass. A single layer is left out, since a checkpoint would bring all its values back at once, and so is a "
    "derivative that is differentiated again, as in a Hessian, where a checkpoint can multiply the memory.",
    remedies="Checkpoint each layer, or a scan's body. Where what a scan stacks is in large part its own carry, "
    "nest two scans.",
    example="""
HloModule step, is_scheduled=true
ENTRY main {
  x = f32[1024,8] parameter(0)
  w = f32[1024,1024] parameter(1)
  h1 = f32[1024,1024] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1},
    metadata={op_name="jit(step)/jvp(block_1)/dot"}
  y1 = f32[1024,8] dot(h1, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  h2 = f32[1024,1024] dot(y1, y1), lhs_contracting_dims={1}, rhs_contracting_dims={1},
    metadata={op_name="jit(step)/jvp(block_2)/dot"}
  y2 = f32[1024,8] dot(h2, y1), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  loss = f32[1024,8] dot(w, y2), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  g = f32[1024,8] negate(loss)
  g2 = f32[1024,8] dot(h2, g), lhs_contracting_dims={0}, rhs_contracting_dims={0},
    metadata={op_name="jit(step)/transpose(jvp(block_2))/dot"}
  ROOT g1 = f32[1024,8] dot(h1, g2), lhs_contracting_dims={0}, rhs_contracting_dims={0},
    metadata={op_name="jit(step)/transpose(jvp(block_1))/dot"}
}""",
    check=_check,
    evidence=Evidence.OPTIMIZED,
    cause_is="The loop is at",
)
