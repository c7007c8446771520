"""The shardings that a program states. Only the module before optimization still has them all."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.analysis.matching.specs import axes_by_dimension
from hlo_lsp.analysis.provenance.scopes import phase_of
from hlo_lsp.analysis.provenance.sources import Frame, is_in_library, source_of
from hlo_lsp.analysis.shardings import sharding_in_words, spec_text
from hlo_lsp.findings.dataflow import PRODUCTS, Part, is_constraint, parts_of, shardings_of
from hlo_lsp.findings.dimensions import Dimension, Dimensions
from hlo_lsp.frameworks.labels import Phase
from hlo_lsp.ir.shardings import NamedSharding
from hlo_lsp.ir.tilings import Leaf, tiling_of
from hlo_lsp.module.flow import Slot
from hlo_lsp.module.graph import Instruction, Module

Axes = tuple[str, ...]


class Role(Enum):
    ARGUMENT = auto()
    CONSTRAINT = auto()
    OUTPUT = auto()


class Stated(NamedTuple):
    """The sharding that the program gives to one array."""

    role: Role
    part: Part
    sharding: Leaf
    ways: tuple[int, ...]
    """Each dimension is cut into this many pieces."""
    axes: tuple[Axes, ...] | None
    """These axes split each dimension, if the module names them."""

    @property
    def spec(self) -> str:
        return sharding_in_words(self.sharding) if self.axes is None else spec_text(self.axes)

    @property
    def decision(self) -> Hashable:
        """Returns what is the same for a weight in every layer and its optimizer's state, or for one line of Python."""
        where = user_stack(self.part.slot.instruction) if self.role is Role.CONSTRAINT else self.part.shape.dims
        return where, self.ways, self.axes

    def splits(self, number: int, axes: Axes | None, ways: int) -> bool:
        """Tells whether a dimension is split along the axes, or without their names, among that many devices."""
        return set(axes) <= set(self.axes[number]) if axes and self.axes else not self.ways[number] % ways

    def leaves_open(self, number: int) -> bool:
        """Tells whether the partitioner may split the dimension as it likes. An older JAX says so only to Shardy."""
        if isinstance(self.sharding, NamedSharding):
            return any(each.is_open for each in self.sharding.dimensions[number : number + 1])
        return "?" in (self.part.slot.instruction.attributes.frontend("xla.sdy.sharding") or "")


class Batch(NamedTuple):
    """The dimension that runs from the arguments through most products, and that none of them sums over."""

    size: int
    arguments: Sequence[Part]
    dimensions: Sequence[Dimension]
    products: Collection[Instruction]


class Partitioning:
    def __init__(self, before: Module) -> None:
        self.module, self.dimensions = before, Dimensions()
        self.stated = {each.part.slot: each for each in _stated_in(before)}

    def stated_for(self, dimensions: Iterable[Dimension]) -> list[tuple[Stated, int]]:
        """Returns what the program says of the dimensions, with the number that they have there."""
        found = ((self.stated.get(each.slot), each.number) for each in dimensions)
        return [(stated, n) for stated, n in found if stated and n < len(stated.ways) and not stated.leaves_open(n)]

    @cached_property
    def batch(self) -> Batch | None:
        entry, module = self.module.entry(), self.module
        arguments = {part.slot: part for each in (entry.parameters() if entry else ()) for part in parts_of(each)}
        products = {each for opcode in PRODUCTS for each in module.with_opcode(opcode)}
        products = {each for each in products if phase_of(each) is not Phase.BACKWARD}
        seen: set[Dimension] = set()
        candidates: list[Batch] = []
        for slot, part in arguments.items():
            if part.shape.rank and (first := Dimension(slot, 0)) not in seen:
                seen.update(same := self.dimensions.same_as([first]))
                holders = {each.slot.instruction for each in same}
                keeping, given = products & holders, [each for each in same if each.slot in arguments]
                is_summed = any(user in products and user not in keeping for each in holders for user in each.users())
                if 2 * len(keeping) > len(products) and not is_summed and not any(each.number for each in given):
                    parts = [arguments[each.slot] for each in given]
                    candidates.append(Batch(part.shape.dims[0], parts, same, keeping))
        # The result of a lone product has two such dimensions, and the larger is more likely the batch.
        return max(candidates, key=lambda each: (len(each.products), each.size), default=None)


def user_stack(instruction: Instruction) -> tuple[Frame, ...]:
    """Returns the user's frames, which stay the same when a nested `jit` is inlined."""
    source = source_of(instruction)
    stack = source.stack if source else ()
    return tuple(frame for frame in stack if not is_in_library(frame.file)) or stack


def _stated_in(module: Module) -> Iterator[Stated]:
    for constraint in filter(is_constraint, module.with_opcode("custom-call")):
        yield from _stated_by(constraint, Role.CONSTRAINT)
    entry = module.entry()
    for parameter in entry.parameters() if entry else ():
        yield from _stated_by(parameter, Role.ARGUMENT)
    if entry and (root := entry.root()) and root.opcode != "parameter" and not is_constraint(root):
        # An output that XLA may shard as it likes is written as a replicated one.
        free = module.attributes().get("allow_spmd_sharding_propagation_to_output", tuple) or (False,)
        outputs = [Slot(root, index) for index, _ in root.shape.leaves()] if root.shape else []
        fixed = {slot for number, slot in enumerate(outputs) if not free[min(number, len(free) - 1)]}
        yield from (each for each in _stated_by(root, Role.OUTPUT) if each.part.slot in fixed)


def _stated_by(instruction: Instruction, role: Role) -> Iterator[Stated]:
    for part, sharding in zip(parts_of(instruction), shardings_of(instruction), strict=False):
        tiling, rank = tiling_of(sharding), part.shape.rank
        if tiling and tiling.kind in ("tiled", "replicated") and len(ways := tiling.splits or (1,) * rank) == rank:
            names = axes_by_dimension(instruction) if not part.slot.element else None
            if isinstance(sharding, NamedSharding):
                names = [[axis.name for axis in each.axes] for each in sharding.dimensions]
            if tiling.kind == "replicated":
                names = [[]] * rank
            yield Stated(role, part, sharding, ways, tuple(map(tuple, names)) if names and len(names) == rank else None)
