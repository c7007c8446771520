"""A module as the matcher sees it: one network of instructions, whose edges also lead through fusions and calls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hlo_lsp.analysis.matching.forms import Forms, Marks
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.flow import branches, runs_of
from hlo_lsp.module.graph import Computation, Instruction, Module
from hlo_lsp.ops.traits import Runs

_UNFOLDING_ROOM = 4
"""Shared callees are copied until the network has this many vertices for each instruction."""


class Vertex:
    """An instruction, at one place from which its computation is called."""

    __slots__ = (
        "bodies", "consumers", "home", "inputs", "instruction", "is_constant", "look", "marks", "number", "opcode",
        "operands", "origin", "users", "value",
    )  # fmt: skip

    number: int
    """The number is the vertex's place in the network."""
    value: int
    """This hash covers all that the vertex is computed from. Fusing, inlining and cloning leave it as it is."""
    look: int
    """This hash covers what the vertex does, and what those up to two steps away do."""
    is_constant: bool
    """A constant vertex depends on no parameter, so having it in common tells little about two users."""

    def __init__(self, instruction: Instruction, marks: Marks, home: Body, operands: list[Vertex]) -> None:
        self.instruction, self.marks, self.home, self.opcode = instruction, marks, home, marks.form.opcode
        self.operands = operands
        """The operands are as written, without those that are undefined."""
        self.users: list[Vertex] = []
        self.origin = self
        """The origin computes the result: for a fusion, the root inside; for that fusion's parameter, the operand."""
        self.inputs = [operand.origin for operand in operands]
        self.consumers: list[Vertex] = []
        """The consumers compute something from this vertex, in whichever fusion."""
        self.bodies: Sequence[Body] = ()

    def __repr__(self) -> str:
        return repr(self.instruction)


class Body:
    """A computation, for one caller or for all."""

    __slots__ = ("caller", "computation", "digest", "is_inline", "parameters", "root", "vertices")

    digest: int
    """The digest is equal for two bodies that are written alike, line by line."""

    def __init__(self, computation: Computation, caller: Vertex | None = None, is_inline: bool = False) -> None:
        self.computation, self.caller, self.is_inline = computation, caller, is_inline
        self.vertices: list[Vertex] = []
        self.parameters: dict[object, Vertex] = {}
        self.root: Vertex | None = None


class Network:
    def __init__(self, module: Module, *, unfolds: bool = False) -> None:
        """With `unfolds`, each call gets its own copy of a callee, as it will when XLA inlines it."""
        self.module = module
        self.vertices: list[Vertex] = []
        """Each vertex comes after those that it is computed from."""
        self.values: list[int] = []
        self.bodies: dict[Computation, Body] = {}
        """Each computation maps to the first of its bodies."""
        self._forms = Forms()
        computations = [each for each in module.all_computations() if each.instructions()]
        self._room = _UNFOLDING_ROOM * sum(len(each.instructions()) for each in computations) if unfolds else 0
        for computation in reversed(computations):  # Callers stand below their callees.
            if computation not in self.bodies:
                self._enter(Body(computation))
        self._take_looks()
        entry = module.entry() or module.preamble
        self.entry = self.bodies.get(entry)

    def _enter(self, body: Body) -> None:
        """Fills a body and its callees without recursion, since calls may be nested thousands deep."""
        stack = [self._fill(body)]
        while stack:
            if callee := next(stack[-1], None):
                stack.append(self._fill(callee))
            else:
                stack.pop()

    def _fill(self, body: Body) -> Iterator[Body]:
        """Yields each callee, which has to be filled before this goes on."""
        checkpoint()
        computation, vertices, marks_of = body.computation, self.vertices, self._forms.of
        self.bodies.setdefault(computation, body)
        named: dict[str, Vertex] = {}
        lines: list[object] = []
        start, root = len(vertices), computation.root()
        for instruction in computation.instructions():
            statement, marks = instruction.statement, marks_of(instruction)
            operands = [named[name] for name in statement.operands if name in named]
            vertex = Vertex(instruction, marks, body, operands)
            if statement.callees:
                vertex.bodies = [self._body_for(callee, vertex) for callee in callees_of(instruction) if callee]
                yield from (callee for callee in vertex.bodies if not callee.vertices)
                lines += [callee.digest for callee in vertex.bodies]
            vertex.number = len(vertices)
            _connect(vertex)
            vertex.value = value_of(vertex, self.values)
            self.values.append(vertex.value)
            vertices.append(vertex)
            body.vertices.append(vertex)
            named.setdefault(statement.name, vertex)
            lines.append(marks.label)
            for operand in operands:
                operand.users.append(vertex)
                lines.append(operand.number - start)
            if instruction is root:
                body.root = vertex
                lines.append(None)
        body.digest = hash(tuple(lines))

    def _body_for(self, callee: Computation, call: Vertex) -> Body:
        is_inline = runs_of(call.instruction) in (Runs.FUSED, Runs.ONCE)
        if len(callee.calls()) == 1 and callee not in self.bodies:
            return Body(callee, call, is_inline)
        if len(self.vertices) < self._room:
            return Body(callee, call, is_inline)
        return self.bodies.setdefault(callee, Body(callee))

    def _take_looks(self) -> None:
        vertices = self.vertices
        looks = [vertex.marks.action for vertex in vertices]
        for _ in range(2):
            checkpoint()
            below, above = looks.copy(), [0] * len(looks)
            for vertex, look in zip(vertices, looks, strict=True):
                for operand in vertex.operands:
                    below[vertex.number] = hash((below[vertex.number], looks[operand.number]))
                    if not operand.is_constant:  # Else one more user would change the look of a thousand.
                        above[operand.number] += look
                if vertex.bodies and (root := vertex.bodies[0].root):
                    above[vertex.number] += looks[root.number]
            looks = list(map(hash, zip(below, above, strict=True)))
        for vertex, look in zip(vertices, looks, strict=True):
            vertex.look = look


def callees_of(call: Instruction) -> list[Computation | None]:
    """Returns the callees in an order that does not depend on how the attributes are written."""
    named = call.statement.callees
    if len(named) < 2:
        return call.callees()
    if call.declaration.runs is Runs.BRANCH:
        return branches(call)
    return [callee for attribute in sorted({attribute for attribute, _ in named}) for callee in call.callees(attribute)]


def _connect(vertex: Vertex) -> None:
    """Sets what follows from its operands, its callees and its caller."""
    inputs, home = vertex.inputs, vertex.home
    vertex.is_constant = vertex.opcode != "parameter"
    for source in inputs:
        vertex.is_constant &= source.is_constant
    if vertex.opcode == "parameter":
        home.parameters.setdefault(number := vertex.marks.form.argument, vertex)
        if home.caller and home.is_inline and isinstance(number, int) and 0 <= number < len(home.caller.inputs):
            vertex.origin = home.caller.inputs[number]
            vertex.inputs = [vertex.origin]
    elif vertex.bodies and vertex.bodies[0].is_inline and (root := vertex.bodies[0].root):
        vertex.origin = root.origin
    elif vertex.opcode == "get-tuple-element" and inputs and inputs[0].opcode == "tuple":
        index = vertex.marks.form.attributes.get("index")
        if isinstance(index, int) and 0 <= index < len(inputs[0].inputs):
            vertex.origin = inputs[0].inputs[index]
    if vertex.origin is vertex:
        for source in inputs:
            source.consumers.append(vertex)


def value_of(vertex: Vertex, values: Sequence[int]) -> int:
    """Returns the vertex's `value`, given the values of the vertices before it by their numbers."""
    value = vertex.marks.essence
    if vertex.opcode == "parameter":
        if vertex.origin is not vertex:
            return hash(("passed", values[vertex.origin.number]))
        if caller := vertex.home.caller:
            return hash((value, caller.opcode, *(values[source.number] for source in caller.inputs[:8])))
        return hash((value, vertex.home.computation.is_entry))
    for source in vertex.inputs:
        value = hash((value, values[source.number]))
    for body in vertex.bodies:
        if body.root:
            value = hash((vertex.opcode if body.is_inline else value, values[body.root.origin.number]))
    return value
