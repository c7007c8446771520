"""Finds the instructions of the kernels that ran in CUDA graphs, whose events name only the graph."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, repeat
from operator import itemgetter
from typing import NamedTuple

from hlo_lsp.analysis.cost.counting import cost_of
from hlo_lsp.analysis.matching.network import Network
from hlo_lsp.inputs.profiles.profile import Events, Program
from hlo_lsp.module.graph import Instruction, Module

TURNING_OFF = (
    "XLA_FLAGS=--xla_gpu_enable_command_buffer= turns CUDA graphs off, so that each kernel names its instruction"
)

_NOT_IN_KERNEL_NAMES = re.compile(r"[^A-Za-z0-9_$]")


class Resolved(NamedTuple):
    events: Events
    """These are all the program's events, by instruction, or by kernel where no instruction has the kernel's name."""
    shares_kernels: bool = False
    """This is true if the launches of one kernel were divided among several fusions."""


def resolve_graphs(module: Module, program: Program) -> Resolved:
    """Returns the program's events, with each kernel of a graph under the instruction that launched it."""
    if not program.graph_kernels:
        return Resolved(program.events)
    events: Events = defaultdict(dict)
    for name, by_device in program.events.items():
        events[name] = {device: list(spans) for device, spans in by_device.items()}
    left, shares_kernels = dict(program.graph_kernels), False
    for twins in _twins(module):
        launches = [
            (device, span)
            for kernel in map(_kernel_name, twins)
            for device, spans in left.pop(kernel, {}).items()
            for span in spans
        ]
        in_graphs = [each for each in twins if each.name not in program.events] or twins
        shares_kernels |= bool(launches) and len(in_graphs) > 1
        for device, its_launches in groupby(sorted(launches), key=itemgetter(0)):
            for (_, span), instruction in zip(its_launches, _in_turn(module, in_graphs), strict=False):
                events[instruction.name].setdefault(device, []).append(span)
    return Resolved(defaultdict(dict, left | events), shares_kernels)


def _kernel_name(instruction: Instruction) -> str:
    return _NOT_IN_KERNEL_NAMES.sub("_", instruction.name)


def _twins(module: Module) -> list[list[Instruction]]:
    """Returns the instructions in their order, in groups: fusions that are alike share a kernel, named after one."""
    groups: defaultdict[object, list[Instruction]] = defaultdict(list)
    for vertex in Network(module).vertices:
        if not (instruction := vertex.instruction).computation.is_fused:
            is_fusion = instruction.is_fusion and vertex.bodies
            groups[vertex.bodies[0].digest if is_fusion else instruction].append(instruction)
    return list(groups.values())


def _in_turn(module: Module, instructions: Sequence[Instruction]) -> Iterator[Instruction]:
    """Yields each instruction as often as one run of the module runs it, and then starts again."""
    runs = [cost_of(module).runs_of(each.computation) for each in instructions]
    while True:
        for instruction, times in zip(instructions, runs, strict=True):
            yield from repeat(instruction, min(max(times.number, 1), sys.maxsize) if times else 1)
