"""Which instruction of one module is which of another."""

from functools import cached_property
from typing import Literal, NamedTuple

from hlo_lsp.analysis.matching.network import Network, Vertex
from hlo_lsp.analysis.matching.pairing import pair_up
from hlo_lsp.module.flow import walk
from hlo_lsp.module.graph import Computation, Instruction, Module
from hlo_lsp.ops.traits import Trait


class Counterpart(NamedTuple):
    instruction: Instruction
    relation: Literal["same", "twin", "content", "substitute", "user"]
    """
    - `twin`: it has no partner, but this computes the same: one is a clone of the other, or they were merged.
    - `content`: it only hands a value on, as a fusion or its parameter does, and this computes that value.
    - `substitute`: its user takes this in its place.
    - `user`: this is the nearest that depends on it and has a partner.
    """

    @property
    def is_itself(self) -> bool:
        return self.relation in ("same", "twin")


class Matching:
    """The pairs of two modules. Every question may be asked from either side."""

    def __init__(self, old: Network, new: Network) -> None:
        self.old, self.new = old, new
        self.pairs = pair_up(old, new)

    def partner(self, instruction: Instruction) -> Instruction | None:
        partner = self.pairs.vertices.get(self.vertex(instruction))
        return partner.instruction if partner else None

    def vertex(self, instruction: Instruction) -> Vertex:
        return self._vertices[instruction][0]

    def computation(self, computation: Computation) -> Computation | None:
        body = self._network_of(computation.module).bodies.get(computation)
        partner = self.pairs.bodies.get(body) if body else None
        return partner.computation if partner else None

    def counterpart(self, instruction: Instruction) -> Counterpart | None:
        """Returns the instruction's partner, or else what comes closest to that."""
        vertices, partner = self._vertices[instruction], self.pairs.vertices.get
        if found := next(filter(None, map(partner, vertices)), None):
            return Counterpart(found.instruction, "same")
        vertex = vertices[0]
        if found := partner(vertex.origin) or self._twin(vertex.origin):
            return Counterpart(found.instruction, "twin" if vertex.origin is vertex else "content")
        for used in walk(vertex.origin, lambda each: each.consumers):
            for user in filter(partner, used.consumers):
                other = self.pairs.vertices[user]
                if used is vertex.origin and len(other.inputs) == len(user.inputs):
                    place = user.inputs.index(used)
                    if partner(other.inputs[place]) not in user.inputs:  # Else the operands were swapped.
                        return Counterpart(other.inputs[place].instruction, "substitute")
                return Counterpart(other.instruction, "user")
        return None

    def _twin(self, vertex: Vertex) -> Vertex | None:
        if vertex.opcode == "parameter" or Trait.SIDE_EFFECT in vertex.instruction.declaration.traits:
            return None
        module = vertex.instruction.computation.module
        for twin in self._by_value[vertex.value]:
            if twin.instruction.computation.module is not module:
                return twin
            if partner := self.pairs.vertices.get(twin):
                return partner
        return None

    def _network_of(self, module: Module) -> Network:
        return self.old if module is self.old.module else self.new

    @cached_property
    def _vertices(self) -> dict[Instruction, list[Vertex]]:
        found: dict[Instruction, list[Vertex]] = {}
        for vertex in self.old.vertices + self.new.vertices:
            found.setdefault(vertex.instruction, []).append(vertex)
        return found

    @cached_property
    def _by_value(self) -> dict[int, list[Vertex]]:
        found: dict[int, list[Vertex]] = {}
        for vertex in self.old.vertices + self.new.vertices:
            found.setdefault(vertex.value, []).append(vertex)
        return found
