"""The stated shardings that disagree about the dimension which a collective moves."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.analysis.cost.collectives import Collective
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.sources import Frame, inner_source
from hlo_lsp.cancellation import cancellable
from hlo_lsp.findings.dimensions import Dimension
from hlo_lsp.findings.measures import LEAST_BYTES
from hlo_lsp.findings.partitioning import Axes, Partitioning, Role, Stated, user_stack
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.flow import Slot
from hlo_lsp.module.graph import Instruction, Module, instructions_in


class Side(NamedTuple):
    """The arrays for which the program has made one decision about a dimension."""

    arrays: Sequence[Stated]
    number: int

    @property
    def first(self) -> Stated:
        return self.arrays[0]


class Conflict(NamedTuple):
    splitting: Sequence[Side]
    """These split the dimension along the collective's axes. The nearest comes first."""
    others: Sequence[Side]
    is_of_batch: bool = False


class Correction(NamedTuple):
    """With these axes, one side would agree with all that it meets."""

    side: Side
    axes: Sequence[Axes]


class Conflicts:
    """The conflicts along the axes of one collective."""

    def __init__(self, partitioning: Partitioning, collective: Collective) -> None:
        self._partitioning, self._axes, self._ways = partitioning, collective.axes, collective.group_size or 1

    def about(self, starts: Sequence[Dimension]) -> Conflict:
        same = self._partitioning.dimensions.same_as(starts)
        # A bias or a scale is so small that programs leave it whole, whatever they do with the rest.
        stated = [(each, n) for each, n in self._partitioning.stated_for(same) if not _is_small(each)]
        decisions = grouped(stated, lambda pair: (pair[0].decision, pair[1])).values()
        sides = [Side(list(dict.fromkeys(each for each, _ in alike)), alike[0][1]) for alike in decisions]
        by_split, batch = grouped(sides, self._splits), self._partitioning.batch
        is_of_batch = bool(batch and Dimension(batch.arguments[0].slot, 0) in same)
        return Conflict(by_split.get(True, []), by_split.get(False, []), is_of_batch)

    def correction(self, conflict: Conflict) -> Correction | None:
        """Returns the change that the module itself suggests: one side stands alone, against two or more."""
        alone = [sides[0] for sides in (conflict.splitting, conflict.others) if len(sides) == 1]
        corrections = [each for side in alone if (each := self._corrected(side))]
        return corrections[0] if len(corrections) == 1 else None

    def largest_fsdp_weight(self) -> int:
        """Returns the gathered bytes of the largest weight that is split along the same axes as the batch, or 0."""
        batch, axes, ways = self._partitioning.batch, self._axes, self._ways
        stated = self._partitioning.stated_for(batch.dimensions) if batch else ()
        if not (batch and any(each.splits(number, axes, ways) for each, number in stated)):
            return 0
        arguments = (each for each in self._partitioning.stated.values() if each.role is Role.ARGUMENT)
        weights = (each for each in arguments if each.part not in batch.arguments)
        split = (each for each in weights if any(each.splits(number, axes, ways) for number in range(len(each.ways))))
        return max((each.part.bytes * ways // math.prod(each.ways) for each in split), default=0)

    def _corrected(self, side: Side) -> Correction | None:
        """Moves the axes to the dimension that all the others split along them, from one that most do not."""
        if not (self._axes and (axes := list(side.first.axes or ()))):
            return None
        decision, numbers = side.first.decision, range(len(axes))
        starts = ([Dimension(each.part.slot, number) for each in side.arrays] for number in numbers)
        votes = [[_decisions(sides) - {decision} for sides in self.about(each)[:2]] for each in starts]
        held = [number for number in numbers if self._splits(side._replace(number=number))]
        wanted = [number for number, (yes, no) in enumerate(votes) if yes and not no and number not in held]
        if len(wanted) != 1 or side.number not in (*held, *wanted):
            return None
        [new], supporters = wanted, votes[wanted[0]][0]
        if held:
            [old, *_] = held
            if len(votes[old][0]) >= max(len(votes[old][1]), 1):
                return None
            supporters, axes[old], axes[new] = supporters | votes[old][1], axes[new], axes[old]
        else:
            axes[new] += self._axes
        is_valid = len(named := [axis for each in axes for axis in each]) == len(set(named))
        divides = not side.first.part.shape.dims[new] % self._ways
        return Correction(side, axes) if len(supporters) > 1 and is_valid and divides else None

    def _splits(self, side: Side) -> bool:
        return side.first.splits(side.number, self._axes, self._ways)


def _is_small(stated: Stated) -> bool:
    return stated.role is not Role.CONSTRAINT and math.prod(stated.ways) == 1 and stated.part.bytes < LEAST_BYTES


def _decisions(sides: Sequence[Side]) -> set[Hashable]:
    return {side.first.decision for side in sides}


class Origins:
    """Finds what a collective moves in the module before optimization, by the name and the frames that it has kept."""

    def __init__(self, before: Module) -> None:
        self._module = before

    @cached_property
    def _by_line(self) -> dict[tuple[Frame, ...], list[Instruction]]:
        named = (each for each in cancellable(instructions_in(self._module)) if inner_source(each).op_name)
        return grouped(named, lambda each: user_stack(each)[:1])

    def dimensions(self, served: Instruction, shard: Shape, number: int) -> list[Dimension]:
        """Returns where a dimension of what one device holds may have come from."""
        name, stack = inner_source(served).op_name, user_stack(served)
        # What a callee holds may have only the inner part of the name and of the frames, so the longest name is best.
        named = [each for each in self._by_line.get(stack[:1], ()) if inner_source(each).op_name in name]
        named = [each for each in named if (own := user_stack(each)) == stack[: len(own)]]
        by_length = grouped(named, lambda each: len(inner_source(each).op_name))
        ranked = (list(_matching(by_length[length], shard, number)) for length in sorted(by_length, reverse=True))
        return next(filter(None, ranked), [])


def _matching(instructions: Sequence[Instruction], shard: Shape, number: int) -> Iterator[Dimension]:
    for instruction in instructions:
        sizes = instruction.shape.dims if instruction.shape and instruction.shape.is_array else ()
        remainders = (whole % (own or 1) for whole, own in zip(sizes, shard.dims, strict=True))
        if len(sizes) == shard.rank and not any(remainders):
            yield Dimension(Slot(instruction), number)
        elif sizes.count(shard.dims[number]) == 1:  # XLA has reordered or joined the dimensions.
            yield Dimension(Slot(instruction), sizes.index(shard.dims[number]))
