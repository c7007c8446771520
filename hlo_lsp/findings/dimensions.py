"""Follows one dimension through a module, as the partitioner does with a sharding."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.findings.dataflow import parts_of
from hlo_lsp.ir.dimension_numbers import dot_dimensions
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.windows import DimLabels
from hlo_lsp.module.flow import Hop, Slot, destinations, forwarded, runs_of, sources
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs

_RESULT = -1
_DEEPEST_CALLS = 3
_Sizes = Sequence[int]
_Tie = Sequence[tuple[int, int]]
"""These are one dimension: each is an operand's number or `_RESULT`, and a dimension of that."""


class Dimension(NamedTuple):
    slot: Slot
    number: int
    calls: tuple[Instruction, ...] = ()
    """It was reached through these calls, so that a function which every layer calls does not join the layers."""

    @property
    def shape(self) -> Shape | None:
        shape = self.slot.instruction.shape
        return shape and shape.at(self.slot.element)


class Dimensions:
    def __init__(self) -> None:
        self._ties = cache(_ties)

    def same_as(self, starts: Iterable[Dimension]) -> list[Dimension]:
        """Returns the dimensions that have to be split as these are if nothing is to move, the nearest first."""
        found = dict.fromkeys(starts)
        pending = deque(found)
        while pending:
            checkpoint()
            for other in self._neighbours(pending.popleft()):
                if other not in found and not _is_uniform(other.slot.instruction):
                    found[other] = None
                    pending.append(other)
        return list(found)

    def _neighbours(self, dimension: Dimension) -> Iterator[Dimension]:
        slot, number, calls = dimension
        for hop in (*sources(slot), *destinations(slot)):
            if hop.to and (after := _calls_after(hop, calls)) is not None:
                yield Dimension(hop.to, number, after)
        holder, users = slot.instruction, () if slot.element else slot.instruction.users()
        uses = ((user, place) for user in users if self._ties(user) for place in _places(user, holder))
        own = [(holder, _RESULT)] if self._ties(holder) and slot in _slots(holder, _RESULT) else []
        for instruction, place in (*own, *uses):
            for tie in self._ties(instruction):
                for other, its_number in tie if (place, number) in tie else ():
                    yield from (Dimension(each, its_number, calls) for each in _slots(instruction, other))


def _calls_after(hop: Hop, calls: tuple[Instruction, ...]) -> tuple[Instruction, ...] | None:
    """Returns None for a way out to another caller than the one that led in."""
    if hop.enters and runs_of(hop.enters) is Runs.ONCE:
        return (*calls, hop.enters)[-_DEEPEST_CALLS:]
    if hop.leaves and runs_of(hop.leaves) is Runs.ONCE and calls:
        return calls[:-1] if calls[-1] is hop.leaves else None
    return calls


def _is_uniform(instruction: Instruction) -> bool:
    """Tells whether it repeats a scalar. Arrays that have nothing to do with each other share such an operand."""
    operand = instruction.operand(0) if instruction.opcode == "broadcast" else None
    return bool(operand and operand.shape and not operand.shape.rank)


def _places(user: Instruction, operand: Instruction) -> list[int]:
    return [place for place, each in enumerate(user.operands()) if each is operand]


def _slots(instruction: Instruction, place: int) -> list[Slot]:
    """Returns an operand, or the results that have the dimensions of the first, as those of a sort do."""
    if place != _RESULT:
        return [Slot(operand)] if (operand := instruction.operand(place)) else []
    results = parts_of(instruction)
    return [slot for slot, shape in results if shape.dims == results[0].shape.dims]


def _ties(instruction: Instruction) -> list[_Tie]:
    opcode, shape = instruction.opcode, instruction.shape
    if not shape or (shape.is_tuple and forwarded(instruction)) or runs_of(instruction) is not Runs.PER_ELEMENT:
        return []
    result = next((leaf.dims for _, leaf in shape.leaves()), ())
    operands = [each.shape.dims if each and each.shape else () for each in instruction.operands()]
    try:
        return list(_RULES.get(opcode, _in_place)(instruction, result, operands)) if operands else []
    except IndexError:  # The dump from before optimization is not verified.
        return []


def _in_place(_: Instruction, result: _Sizes, operands: Sequence[_Sizes]) -> Iterator[_Tie]:
    alike = [(place, sizes) for place, sizes in enumerate(operands) if len(sizes) == len(result)]
    for number, size in enumerate(result):
        yield [(_RESULT, number), *((place, number) for place, sizes in alike if sizes[number] == size)]


def _dot(dot: Instruction, _: _Sizes, operands: Sequence[_Sizes]) -> Iterator[_Tie]:
    lhs, rhs = factors = dot_dimensions(dot.attributes)
    kept = [[(0, left), (1, right)] for left, right in zip(lhs.batch, rhs.batch, strict=False)]
    for place, (factor, sizes) in enumerate(zip(factors, operands, strict=False)):
        kept += [[(place, number)] for number in factor.free(len(sizes))]
    yield from ([(_RESULT, number), *tie] for number, tie in enumerate(kept))
    yield from ([(0, left), (1, right)] for left, right in zip(lhs.contracting, rhs.contracting, strict=False))


def _convolution(convolution: Instruction, _: _Sizes, __: Sequence[_Sizes]) -> Iterator[_Tie]:
    if labels := convolution.attributes.get("dim_labels", DimLabels):
        yield (0, labels.input.find("b")), (_RESULT, labels.output.find("b"))
        yield (0, labels.input.find("f")), (1, labels.kernel.find("i"))
        yield (1, labels.kernel.find("o")), (_RESULT, labels.output.find("f"))


def _transpose(transpose: Instruction, _: _Sizes, __: Sequence[_Sizes]) -> Iterator[_Tie]:
    return ([(_RESULT, new), (0, old)] for new, old in enumerate(_listed(transpose)))


def _broadcast(broadcast: Instruction, _: _Sizes, __: Sequence[_Sizes]) -> Iterator[_Tie]:
    return ([(_RESULT, new), (0, old)] for old, new in enumerate(_listed(broadcast)))


def _reduce(reduce: Instruction, _: _Sizes, operands: Sequence[_Sizes]) -> Iterator[_Tie]:
    kept = _but(operands[0], _listed(reduce))
    return ([(_RESULT, new), *((place, old) for place in range(len(operands) // 2))] for new, old in enumerate(kept))


def _reshape(_: Instruction, result: _Sizes, operands: Sequence[_Sizes]) -> Iterator[_Tie]:
    """Where dimensions are joined or parted, a split goes to the most major."""
    old, new = ({math.prod(each[:n]): n for n, size in enumerate(each) if size > 1} for each in (operands[0], result))
    return ([(_RESULT, new[start]), (0, old[start])] for start in old if start in new)


def _gather(gather: Instruction, result: _Sizes, operands: Sequence[_Sizes]) -> Iterator[_Tie]:
    names = "offset_dims", "collapsed_slice_dims", "operand_batching_dims", "start_indices_batching_dims"
    return _indexing(gather, names, operands, _RESULT, result)


def _scatter(scatter: Instruction, result: _Sizes, operands: Sequence[_Sizes]) -> Iterator[_Tie]:
    names = "update_window_dims", "inserted_window_dims", "input_batching_dims", "scatter_indices_batching_dims"
    yield from _in_place(scatter, result, operands[:1])
    yield from _indexing(scatter, names, operands, 2, operands[2]) if len(operands) == 3 else ()


def _indexing(
    instruction: Instruction, names: Sequence[str], operands: Sequence[_Sizes], place: int, slices: _Sizes
) -> Iterator[_Tie]:
    window, collapsed, batching, indices_batching = (_listed(instruction, name) for name in names)
    array, indices = operands[0], operands[1]
    vector = instruction.attributes.get("index_vector_dim", int) or 0
    for own, theirs in zip(_but(slices, window), _but(indices, [vector]), strict=False):
        yield (place, own), (1, theirs)
    for own, theirs in zip(window, _but(array, collapsed + batching), strict=False):
        if slices[own] == array[theirs]:
            yield (place, own), (0, theirs)
    yield from ([(0, own), (1, theirs)] for own, theirs in zip(batching, indices_batching, strict=False))


def _listed(instruction: Instruction, name: str = "dimensions") -> tuple[int, ...]:
    return instruction.attributes.get(name, tuple) or ()


def _but(sizes: _Sizes, left_out: Sequence[int]) -> list[int]:
    return [number for number in range(len(sizes)) if number not in left_out]


_RULES = {
    "dot": _dot,
    "convolution": _convolution,
    "transpose": _transpose,
    "broadcast": _broadcast,
    "reduce": _reduce,
    "reshape": _reshape,
    "gather": _gather,
    "scatter": _scatter,
}
