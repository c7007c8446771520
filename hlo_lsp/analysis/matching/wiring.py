"""How two forms of one instruction differ in what they are connected to: operands, callees and their computation."""

from collections.abc import Iterator

from hlo_lsp.analysis.matching.aspects import Aspect, computation_aspects, shape_aspect
from hlo_lsp.analysis.matching.network import Body, Vertex
from hlo_lsp.analysis.matching.similarity import Pairs
from hlo_lsp.module.graph import Instruction
from hlo_lsp.syntax.statements import display

_MOST_NAMED = 3


class Wiring:
    def __init__(self, pairs: Pairs, *, is_strict: bool = False) -> None:
        """With `is_strict`, an operand that was removed for a new one counts as changed too."""
        self._is_strict = is_strict
        self._partner, self._bodies = pairs.vertices.get, pairs.bodies
        self._instructions: dict[Instruction, Instruction] = {}
        self._pairs = pairs

    def aspects(self, old: Vertex, new: Vertex) -> list[Aspect]:
        aspects: list[Aspect] = []
        before, after = old.instruction.statement, new.instruction.statement
        is_defined = len(before.operands) == len(old.operands) == len(after.operands)
        if new.bodies and old.bodies and old.bodies[0].is_inline and new.bodies[0].is_inline:
            aspects += self._passed(old, new)
        elif not is_defined or list(map(self._partner, old.operands)) != new.operands:
            aspects += self._operands(old, new)
        if not is_defined:
            aspects += _undefined_shapes(old.instruction, new.instruction)
        if before.callees or after.callees:
            aspects += self._callees(old, new)
        if before.predecessors or after.predecessors:
            aspects += self._predecessors(old.instruction, new.instruction)
        if self._has_moved(old, new):
            aspects.append(Aspect("computation", str(old.home.computation), str(new.home.computation), True))
        elif new is new.home.root and self._bodies.get(old.home) is new.home:
            aspects += self._root(old.home, new.home)
        return aspects

    def _has_moved(self, old: Vertex, new: Vertex) -> bool:
        """Tells whether the instruction is in another computation.

        A replaced or copied one is reported on its caller.
        """
        heir, ancestor = self._bodies.get(old.home), self._bodies.get(new.home)
        if heir and ancestor:
            return heir is not new.home
        return bool(heir or ancestor) and old.home.digest != new.home.digest

    def _is_same(self, old: Vertex | str, new: Vertex | str) -> bool:
        """Tells whether two operands count as one.

        So do a removed and an added one, since each is reported by itself.
        """
        if isinstance(old, str) or isinstance(new, str):
            return old == new
        heir, ancestor = self._partner(old), self._partner(new)
        if heir is new or self._is_strict:
            return heir is new
        if not (heir or ancestor):
            return True
        is_rerouted = old.origin is not old or new.origin is not new
        return is_rerouted and not (heir and ancestor) and self._partner(old.origin) is new.origin

    def _operands(self, old: Vertex, new: Vertex) -> Iterator[Aspect]:
        olds, news = _as_written(old), _as_written(new)
        if len(olds) == len(news):
            pairs = enumerate(zip(olds, news, strict=True))
            differing = [(number, pair) for number, pair in pairs if not self._is_same(*pair)]
            if len(differing) < 2 or len(olds) > _MOST_NAMED >= len(differing):
                yield from (Aspect(f"operand {number}", _name(a), _name(b), True) for number, (a, b) in differing)
                return
        yield Aspect("operands", _names(olds), _names(news), True)

    def _passed(self, old: Vertex, new: Vertex) -> Iterator[Aspect]:
        """Yields how a fusion's operands differ.

        They go by the parameters that take them, whose numbers mean nothing.
        """
        olds, news = _as_written(old), _as_written(new)
        if self._bodies.get(old.bodies[0]) is not new.bodies[0] or len(olds) != len(old.bodies[0].parameters):
            yield from self._operands(old, new)
            return
        if len(news) != len(new.bodies[0].parameters):
            yield from self._operands(old, new)
            return
        for number, operand in enumerate(news):
            parameter = new.bodies[0].parameters.get(number)
            before = (partner := parameter and self._partner(parameter)) and partner.marks.form.argument
            if isinstance(before, int) and before < len(olds) and not self._is_same(olds[before], operand):
                yield Aspect(f"operand {number}", _name(olds[before]), _name(operand), True)

    def _callees(self, old: Vertex, new: Vertex) -> Iterator[Aspect]:
        olds, news = (_callee_names(each) for each in (old, new))
        if len(old.bodies) == len(olds) == len(news) == len(new.bodies):
            is_same = all(map(self._is_same_callee, old.bodies, new.bodies))
        else:
            is_same = olds == news or old.opcode != new.opcode
        if not is_same:
            yield Aspect("callee" if len(news) == 1 else "callees", ", ".join(olds), ", ".join(news), True)

    def _is_same_callee(self, old: Body, new: Body) -> bool:
        return self._bodies.get(old) is new or old.digest == new.digest

    def _predecessors(self, old: Instruction, new: Instruction) -> Iterator[Aspect]:
        if not self._instructions:
            self._instructions = {a.instruction: b.instruction for a, b in self._pairs.vertices.items()}
        olds, news = ([each.resolve(name) or name for name in each.statement.predecessors] for each in (old, new))
        if {self._instructions.get(each, each) if isinstance(each, Instruction) else each for each in olds} != {*news}:
            written = (", ".join(map(display, each.statement.predecessors)) for each in (old, new))
            yield Aspect("control-predecessors", next(written), next(written), True)

    def _root(self, old: Body, new: Body) -> Iterator[Aspect]:
        if old.root and new.root and self._partner(old.root) is not new.root:
            yield Aspect(f"the root of {new.computation}", _name(old.root), _name(new.root), True)
        yield from computation_aspects(old.computation, new.computation)


def _as_written(vertex: Vertex) -> list[Vertex | str]:
    """Returns the operands as vertices, and those that are undefined as names."""
    defined = {operand.instruction.name: operand for operand in vertex.operands}
    return [defined.get(name, name) for name in vertex.instruction.statement.operands]


def _undefined_shapes(old: Instruction, new: Instruction) -> Iterator[Aspect]:
    """Yields how the shapes written before undefined operands differ. In an excerpt, no more is known of those."""
    shapes = zip(old.statement.operand_shapes, new.statement.operand_shapes, strict=False)
    for number, (first, second) in enumerate(shapes):
        if first and second and first is not second and not (old.operand(number) or new.operand(number)):
            aspect = shape_aspect(first, second)
            yield aspect._replace(subject=f"{aspect.subject} of operand {number}")


def _callee_names(vertex: Vertex) -> list[str]:
    return [display(callee.name) for callee in vertex.instruction.statement.callees]


def _name(operand: Vertex | str) -> str:
    return display(operand) if isinstance(operand, str) else str(operand.instruction)


def _names(operands: list[Vertex | str]) -> str:
    return f"({', '.join(map(_name, operands))})"
