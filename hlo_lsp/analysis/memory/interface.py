"""A program's arguments and outputs, and which of them share memory."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from hlo_lsp.analysis.memory.values import DEVICE_MEMORY, own_bytes, space_of
from hlo_lsp.ir.attributes import Alias, Aliases, Donors, Signature
from hlo_lsp.ir.comparison import same
from hlo_lsp.ir.shapes import Shape, ShapeIndex
from hlo_lsp.module.graph import Computation, Module
from hlo_lsp.verify.targets.builtin import is_for_gpu


class Argument(NamedTuple):
    """A part of a parameter of the entry computation."""

    number: int
    element: ShapeIndex
    shape: Shape


@dataclass(frozen=True)
class Interface:
    """Its sizes are those in the default memory space, and None where a shape is unknown."""

    signature: Signature | None
    aliases: tuple[Alias, ...]
    donors: frozenset[tuple[int, ShapeIndex]]
    """Given up by the caller, whether an output reuses them or not."""
    on_gpu: bool

    @property
    def argument_bytes(self) -> int | None:
        return self._total([argument.shape for argument in self._arguments()]) if self.signature else None

    @property
    def output_bytes(self) -> int | None:
        return self._total([shape for _, shape in _parts(self.signature.result)]) if self.signature else None

    @property
    def aliased_bytes(self) -> int | None:
        if not self.signature:
            return None if self.aliases else 0
        aliased = {(alias.source, alias.source_index) for alias in self.aliases}
        return self._total([shape for number, element, shape in self._arguments() if (number, element) in aliased])

    def could_donate(self) -> Iterator[Argument]:
        """Each is paired with an output of its own, of the same type and dimensions, as JAX pairs them."""
        if not self.signature:
            return
        taken = {alias.output for alias in self.aliases}
        free = Counter(_form(shape) for index, shape in self.signature.result.leaves() if index not in taken)
        aliased = {(alias.source, alias.source_index) for alias in self.aliases}
        arrays = [argument for argument in self._arguments() if argument.shape.is_array and argument[:2] not in aliased]
        for argument in sorted(arrays, key=lambda argument: argument[:2] not in self.donors):
            if free[_form(argument.shape)] > 0:
                free[_form(argument.shape)] -= 1
                if argument[:2] not in self.donors and self._total([argument.shape]):
                    yield argument

    def with_donors_aliased(self) -> "Interface":
        """Returns the interface in which each donor has a free output of its form, where there is one."""
        taken, aliases = {alias.output for alias in self.aliases}, list(self.aliases)
        free: dict[object, list[ShapeIndex]] = {}
        for index, shape in self.signature.result.leaves() if self.signature and self.donors else ():
            if index not in taken:
                free.setdefault(_form(shape), []).append(index)
        for number, element, shape in self._arguments() if free else ():
            if (number, element) in self.donors and (outputs := free.get(_form(shape))):
                aliases.append(Alias(outputs.pop(0), number, element))
        return replace(self, aliases=tuple(aliases))

    def _total(self, shapes: list[Shape]) -> int | None:
        sizes = [own_bytes(shape) for shape in shapes if space_of(shape, self.on_gpu) == DEVICE_MEMORY]
        return None if None in sizes else sum(filter(None, sizes))

    def _arguments(self) -> Iterator[Argument]:
        for number, parameter in enumerate(self.signature.parameters if self.signature else ()):
            yield from (Argument(number, *part) for part in _parts(parameter))


def entry_of(module: Module) -> Computation | None:
    """The lines of an excerpt stand in for one. Text that is cut off after a `}` ends in some other computation."""
    entry, stated = module.entry(), _stated(module)
    if module.marked_entries():
        return entry
    if entry and stated and not (entry.signature and same(entry.signature.result, stated.result)):
        return None
    if entry is None and module.is_excerpt:
        return max(module.all_computations(), key=lambda scope: len(scope.instructions()))
    return entry


def interface_of(module: Module, entry: Computation | None) -> Interface:
    aliases = module.attributes().get("input_output_alias", Aliases) or Aliases(())
    donors = module.attributes().get("buffer_donor", Donors) or Donors(())
    own = entry.signature if entry and entry.is_closed else None
    declared = entry.declaration.signature if entry and entry.declaration else None
    signature = own or _stated(module) or declared
    stated = Interface(signature, aliases.entries, frozenset(donors.entries), is_for_gpu(module))
    # XLA pairs donors with outputs while it compiles, so in a scheduled module those that are left got none.
    return stated if module.is_scheduled else stated.with_donors_aliased()


def _stated(module: Module) -> Signature | None:
    return module.attributes().get("entry_computation_layout", Signature)


def _parts(shape: Shape, index: ShapeIndex = ()) -> Iterator[tuple[ShapeIndex, Shape]]:
    yield index, shape
    for number, element in enumerate(shape.elements):
        yield from _parts(element, (*index, number))


def _form(shape: Shape) -> tuple[object, ...]:
    return shape.element_type, shape.dims, shape.layout.memory_space, own_bytes(shape)
