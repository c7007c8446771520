"""The memory that a module takes over its time: the peak, and what is live at any moment."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

from hlo_lsp.analysis.memory.allocation import Block, allocated_bytes
from hlo_lsp.analysis.memory.buffers import Pair, buffers_of
from hlo_lsp.analysis.memory.gaps import gaps_in
from hlo_lsp.analysis.memory.interface import Interface, entry_of, interface_of
from hlo_lsp.analysis.memory.tracing import Trace, trace
from hlo_lsp.analysis.memory.values import DEVICE_MEMORY, NEVER, Buffer, Value, own_bytes
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.cancellation import cancellable
from hlo_lsp.errors import NoAnswer
from hlo_lsp.ir.shapes import Shape, ShapeIndex
from hlo_lsp.ir.sizes import unpadded_bytes
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import forwarded
from hlo_lsp.module.graph import Computation, Instruction, Module

_DEEPEST_CALLS = 100


class BufferKind(StrEnum):
    ARGUMENT = "argument"
    OUTPUT = "output"
    TEMPORARY = "temporary"

    @property
    def plural(self) -> str:
        return "temporaries" if self is BufferKind.TEMPORARY else f"{self}s"


class Peak(NamedTuple):
    bytes: int
    moment: int
    """The peak is first reached at this moment."""
    instruction: Instruction


class LiveBuffer(NamedTuple):
    """A buffer at one moment, under the name of the value that it holds then."""

    instruction: Instruction
    element: ShapeIndex
    shape: Shape | None
    bytes: int
    kind: BufferKind
    last_use: Instruction | None
    """None if nothing uses it. An output, and an argument that is not donated, stay beyond it."""
    calls: tuple[Instruction, ...]
    """The calls, loops and conditionals that its instruction ran in, the outermost first."""

    @property
    def padding(self) -> int:
        shape = self.shape
        return self.bytes - (unpadded_bytes(shape) or 0) if shape and shape.layout.tiles else 0


class Lifetime(NamedTuple):
    """How long the values in an instruction's result live. They may be another's, handed on."""

    last_use: Instruction | None
    moments: range
    lasts_to_the_end: bool
    is_live_at_peak: bool


class Memory:
    """Time is counted in moments, one for each instruction that runs; `schedule[moment]` is that instruction."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.entry = entry_of(module)
        self.interface = interface_of(module, self.entry)
        self.is_scheduled = module.is_scheduled
        self._trace = trace(self.entry) if self.entry else Trace()
        self.schedule = [step.instruction for step in self._trace.steps]
        self.gaps = gaps_in(module, self._trace)
        """What a fault keeps from being counted. With any, the peak is a lower bound."""
        donations = _donations(self._trace, self.interface)
        self._arguments = {part for argument in self._trace.arguments.values() for part in argument.parts()}
        self._read_only = self._arguments - {argument for argument, _ in donations}
        for argument in self._read_only:
            argument.end = len(self.schedule)
        self._outputs = set(self._trace.output.parts()) if self._trace.output else set()
        self._buffers: dict[int, list[Buffer]] = {DEVICE_MEMORY: []}
        for buffer in buffers_of(self._trace, donations, is_scheduled=self.is_scheduled, on_gpu=self.interface.on_gpu):
            self._buffers.setdefault(buffer.space, []).append(buffer)
        self._called_at: dict[Computation, list[int]] = {}
        self.peaks = {space: self._peak_in(space) for space in sorted(self._buffers) if self.schedule}
        """Each memory space has a peak of its own."""

    @property
    def peak(self) -> Peak | None:
        """Returns the peak of the default memory space, or None where the text lacks the entry computation."""
        return self.peaks.get(DEVICE_MEMORY)

    @cached_property
    def constant_bytes(self) -> int | None:
        constants = {(value.instruction, value.index): value.shape for value in self._trace.values if value.is_constant}
        return sum(own_bytes(shape) or 0 for shape in constants.values()) if self.schedule else None

    @cached_property
    def blocks(self) -> list[Block]:
        """Returns the buffers of the default memory space, joined where they are the same memory."""
        buffers, given = self._buffers[DEVICE_MEMORY], self._arguments | self._outputs
        reserved = {buffer.first or buffer for buffer in buffers if not given.isdisjoint(buffer.values)}
        return [
            Block(first.bytes, [(each.start, each.end) for each in stretches], first in reserved, stretches)
            for first, stretches in grouped(buffers, lambda buffer: buffer.first or buffer).items()
        ]

    @cached_property
    def estimated_need(self) -> int | None:
        """Returns what XLA is likely to allocate, with the constants, or None where the text lacks the entry."""
        return allocated_bytes(self.blocks) + (self.constant_bytes or 0) if self.schedule else None

    def argument(self, number: int, element: ShapeIndex) -> Value | None:
        argument = self._trace.arguments.get(number)
        return argument and argument.at(element)

    def output(self, element: ShapeIndex) -> Value | None:
        output = self._trace.output and self._trace.output.at(element)
        return output and output.resolved()

    def result_at(self, moment: int) -> Value:
        return self._trace.steps[moment].result

    def reads(self, blocks: Collection[Block]) -> dict[Block, list[int]]:
        """Returns the moments at which an instruction computes with each block, rather than hands it on."""
        holders = {value: block for block in blocks for buffer in block.buffers for value in buffer.values}
        moments: dict[Block, list[int]] = {block: [] for block in blocks}
        for moment, (instruction, operands, result) in enumerate(cancellable(self._trace.steps)):
            if result.instruction is instruction and not (result.elements and forwarded(instruction)):
                for operand in operands:
                    if operand and (block := holders.get(operand.resolved())):
                        moments[block].append(moment)
        return moments

    def live_bytes(self, space: int = DEVICE_MEMORY) -> list[int]:
        """Returns the live bytes at each moment."""
        changes = [0] * (len(self.schedule) + 2)
        for buffer in self._buffers.get(space, ()):
            changes[buffer.start] += buffer.bytes
            changes[buffer.end + 1] -= buffer.bytes
        return list(accumulate(changes[:-2]))

    def live_at(self, moment: int, space: int = DEVICE_MEMORY) -> list[LiveBuffer]:
        """Returns the buffers that are live at a moment, the largest first."""
        live = (buffer for buffer in self._buffers.get(space, ()) if buffer.start <= moment <= buffer.end)
        ranked = sorted(live, key=lambda buffer: (-buffer.bytes, buffer.start))
        return [self.describe(buffer, moment) for buffer in ranked]

    def moments_of(self, instruction: Instruction) -> Sequence[int]:
        """Returns no moment for what is in a fusion or a reducer, and several where there are several callers."""
        return self._moments.get(instruction, ())

    def lifetime(self, instruction: Instruction) -> Lifetime | None:
        """Returns None for what takes no memory. Of several runs, it takes one live at the peak, or the first."""
        runs = list(filter(None, map(self._lifetime_from, self.moments_of(instruction))))
        return next((run for run in runs if run.is_live_at_peak), runs[0]) if runs else None

    def _lifetime_from(self, moment: int) -> Lifetime | None:
        values = [part for part in self._trace.steps[moment].result.parts() if part in self._homes]
        if not (values and self.peak):
            return None
        start, end = min(value.start for value in values), max(max(value.end, value.used) for value in values)
        peak, last = self.peak.moment, len(self.schedule) - 1
        # A value that has gone into a loop's state lives on there, until the body overwrites it.
        homes = ((value, self._homes[value]) for value in values)
        is_live = any(
            home.space == DEVICE_MEMORY
            and home.start <= peak <= home.end
            and (value.start <= peak <= value.end or home.value_at(peak) is value)
            for value, home in homes
        )
        last_use = self._instruction_at(max(value.used for value in values))
        return Lifetime(last_use, range(start, min(end, last) + 1), end > last, is_live)

    @cached_property
    def _moments(self) -> dict[Instruction, list[int]]:
        moments: dict[Instruction, list[int]] = {}
        for moment, instruction in enumerate(self.schedule):
            moments.setdefault(instruction, []).append(moment)
        return moments

    @cached_property
    def _homes(self) -> dict[Value, Buffer]:
        return {value: buffer for buffers in self._buffers.values() for buffer in buffers for value in buffer.values}

    def _peak_in(self, space: int) -> Peak:
        live = self.live_bytes(space)
        moment = live.index(max(live))
        return Peak(live[moment], moment, self.schedule[moment])

    def describe(self, buffer: Buffer, moment: int) -> LiveBuffer:
        value = buffer.value_at(moment)
        if value in self._arguments or not self._read_only.isdisjoint(buffer.values):
            kind = BufferKind.ARGUMENT
        else:
            kind = BufferKind.TEMPORARY if self._outputs.isdisjoint(buffer.values) else BufferKind.OUTPUT
        last_use = self._instruction_at(buffer.used)
        calls = self.calls_around(value.instruction.computation, value.start)
        return LiveBuffer(value.instruction, value.index, value.shape, buffer.bytes, kind, last_use, calls)

    def calls_around(self, computation: Computation, moment: int) -> tuple[Instruction, ...]:
        """A callee runs before its caller's own moment, so of several callers it is the next."""
        calls: list[Instruction] = []
        while computation is not self.entry and len(calls) < _DEEPEST_CALLS:
            if computation not in self._called_at:
                self._called_at[computation] = sorted(chain(*map(self.moments_of, computation.callers())))
            if not (moments := self._called_at[computation]):
                break
            calls.append(self.schedule[moments[min(bisect_left(moments, moment), len(moments) - 1)]])
            computation = calls[-1].computation
        return tuple(reversed(calls))

    def _instruction_at(self, moment: int) -> Instruction | None:
        return None if moment == NEVER else self.schedule[moment]


@cached_until_edit
def memory_of(module: Module) -> Memory:
    memory = Memory(module)
    if not (memory.schedule or memory.interface.signature):
        raise NoAnswer("no entry computation can be read, so there is nothing to count")
    return memory


def _donations(run: Trace, interface: Interface) -> list[Pair]:
    def pairs() -> Iterator[tuple[Value | None, Value | None]]:
        for alias in interface.aliases:
            if argument := run.arguments.get(alias.source):
                yield argument.at(alias.source_index), run.output and run.output.at(alias.output)

    return [(argument, output) for argument, output in pairs() if argument and output]
