"""The collectives that the partitioner added to get from one sharding to another."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from hlo_lsp.analysis.cost.collectives import Collective, collectives_of
from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.sources import inner_source
from hlo_lsp.findings.dataflow import earlier, is_argument, keeps_elements, line_of, readers, upstream
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.flow import Slot
from hlo_lsp.module.graph import Instruction, Module

_GATHER, ALL_TO_ALL = "all-gather", "all-to-all"
KINDS = {_GATHER: "an all-gather", ALL_TO_ALL: "an all-to-all", "collective-permute": "a collective-permute"}
_SUMS = ("all-reduce", "reduce-scatter")
_NEARBY = 50
_XLAS_OWN = re.compile(r"__(?:cub|cudnn\$conv|onednn)|cub_sort|TopK|Bitcast|Buffer$|^MoveTo|^Assume|^(?:Unp|P)in$")
"""XLA makes these calls itself, or knows how to partition them."""
_ON_MATRICES = re.compile(r"lapack_|solver|blas")


class Exchange(NamedTuple):
    collective: Collective
    arrays: Sequence[Shape]
    """These are its results, the largest first, without those that are intended: a GPU combines several gathers."""
    library: Instruction | None = None
    """It gathers for this call, which XLA cannot partition."""
    completes_a_sum: bool = False
    """Sequence parallelism scatters a sum and gathers it again, which moves no more than one all-reduce does."""

    @property
    def bytes(self) -> int:
        return sum(own_bytes(shape) or 0 for shape in self.arrays)


def exchanges_in(module: Module) -> list[Exchange]:
    """Returns them without the gathers of arguments, unless those are for a library."""
    collectives = collectives_of(module, False)
    added = list(filter(_is_added, collectives))
    trails = _Trails(Slot(operand) for each in added for operand in each.instruction.operands() if operand)
    # FSDP gathers its weights, which it may slice, cast or scale first.
    computed = trails.made_of(each for each in trails.ends if _computes(each.instruction))
    sums = grouped((each for each in collectives if kind_of(each) in _SUMS), lambda each: each.group_size)
    summed = {size: trails.made_of(Slot(each.instruction) for each in alike) for size, alike in sums.items()}
    exchanges = []
    for collective in added:
        results = [shape for _, shape in collective.shape.leaves()] if collective.shape else []
        kind, library, completes = kind_of(collective), _library(collective), False
        if kind != ALL_TO_ALL and not library:
            pairs = zip(collective.instruction.operands(), results, strict=False)
            moved = [(Slot(operand), shape) for operand, shape in pairs if operand and Slot(operand) in computed]
            completes = kind == _GATHER and all(slot in summed.get(collective.group_size, ()) for slot, _ in moved)
            results = [shape for _, shape in moved]
        if results:
            results.sort(key=lambda shape: -shape.element_count)
            exchanges.append(Exchange(collective, results, library, completes))
    return exchanges


def kind_of(collective: Collective) -> str:
    return collective.instruction.declaration.operation.name.removesuffix("-start")


def _is_added(collective: Collective) -> bool:
    """Tells whether the partitioner added it. An older XLA leaves no mark, but the name of the operation it serves."""
    instruction = collective.instruction
    if kind_of(collective) not in KINDS or not collective.total_bytes:
        return False
    if instruction.attributes.frontend("is_spmd_generated") == "true":
        return True
    name, module = inner_source(instruction).op_name, instruction.computation.module
    is_partitioned = bool((entry := module.entry()) and "_spmd" in entry.name)
    return is_partitioned and bool(name) and not framework_of(module).explicit_collectives.search(name)


class _Trails:
    """Where the elements of some arrays come from, found in one walk for them all."""

    def __init__(self, starts: Iterable[Slot]) -> None:
        self._later: defaultdict[Slot, list[Slot]] = defaultdict(list)
        step = cache(_sources)
        trail = list(upstream(starts, step))
        for slot in trail:
            for source in step(slot):
                self._later[source].append(slot)
        self.ends = [slot for slot in trail if not step(slot)]

    def made_of(self, sources: Iterable[Slot]) -> set[Slot]:
        """Returns all on the trails that has elements from the sources."""
        return set(upstream(sources, lambda slot: self._later.get(slot, ())))


def _sources(slot: Slot) -> list[Slot]:
    return earlier(slot, keeps_elements)


def _computes(instruction: Instruction) -> bool:
    return bool(instruction.statement.operands) and not (is_argument(instruction) or keeps_elements(instruction))


def _library(collective: Collective) -> Instruction | None:
    """Returns the custom call for which it gathers, if that could work on shards and does not yet."""
    number, module = gathered_dimension(collective), collective.instruction.computation.module
    if number is None or not (collective.shape and collective.shape.is_array and module.with_opcode("custom-call")):
        return None
    for reader in islice(readers(Slot(collective.instruction)), _NEARBY):
        target, name = reader.attributes.get("custom_call_target", str), inner_source(reader).op_name
        if target and not (_XLAS_OWN.search(target) or framework_of(module).explicit_collectives.search(name)):
            return None if _ON_MATRICES.search(target) and number >= collective.shape.rank - 2 else reader
    return None


def gathered_dimension(collective: Collective) -> int | None:
    dimensions = collective.instruction.attributes.get("dimensions", tuple) if kind_of(collective) == _GATHER else None
    return int(dimensions[0]) if dimensions else None


def served_by(collective: Instruction) -> Instruction:
    """Returns the nearest instruction with a line of Python, which the gather of an output does not have."""
    trail = (slot.instruction for slot in upstream([Slot(collective)], _sources))
    return next(filter(line_of, islice(trail, _NEARBY)), collective)
