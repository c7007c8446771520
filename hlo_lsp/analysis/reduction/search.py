"""Finds, with few tests, a small set of instructions that is enough for a failure."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from hlo_lsp.analysis.extraction.selection import operands_of
from hlo_lsp.module.graph import Instruction

Fails = Callable[[Sequence[Instruction]], bool]
"""Tells whether the failure remains with only these instructions. It may be asked the same thing twice."""


def enough_to_fail(instructions: Sequence[Instruction], fails: Fails) -> list[Instruction] | None:
    """Returns some of the instructions that fail together, or None if not even all of them do.

    Halving comes first, since each test then costs half of the last. Where no half is enough, one needed instruction
    after the other is found by bisection, as in Kalhauge and Palsberg's binary reduction.
    """
    while len(instructions) > 1 and (half := next(filter(fails, _halves(instructions)), None)):
        instructions = half
    if not fails(instructions):
        return None
    needed: list[Instruction] = []
    rest = list(instructions)
    while rest and not fails(needed):
        last = _fewest(rest, needed, fails) - 1
        needed.append(rest[last])
        rest = _nearest_first(rest[:last], needed)
    return needed


def _halves(instructions: Sequence[Instruction]) -> list[Sequence[Instruction]]:
    """Returns the first half, the second, and the middle one for a fault that lies across them."""
    half, quarter = len(instructions) // 2, len(instructions) // 4
    return [instructions[:half], instructions[half:], instructions[quarter : quarter + half]]


def _fewest(rest: list[Instruction], needed: list[Instruction], fails: Fails) -> int:
    """Returns how many from the start of `rest` have to join the needed ones. All of them are known to be enough."""
    least, most = 1, 1 if needed else len(rest)
    while most < len(rest) and not fails(needed + rest[:most]):
        least, most = most + 1, most * 4
    most = min(most, len(rest))
    return bisect_left(range(most), True, least, key=lambda number: fails(needed + rest[:number]))


def _nearest_first(instructions: list[Instruction], needed: list[Instruction]) -> list[Instruction]:
    neighbours = {other for each in needed for other in (*operands_of(each), *each.users())}
    return sorted(instructions, key=lambda each: (each not in neighbours, abs(each.order - needed[-1].order)))
