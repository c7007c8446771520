"""The instructions around one instruction: few enough to draw, and the nearest first."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.flow import outermost
from hlo_lsp.module.graph import Computation, Instruction, Node, by_order
from hlo_lsp.syntax.statements import Anonymous

MOST_NODES = 200
"""Laying out more takes seconds, and gives a picture that nobody can read."""

USUAL_DEPTH = 2


class Undefined(NamedTuple):
    """An operand that its computation does not define."""

    name: str


Vertex = Instruction | Undefined
_Step = Callable[[Vertex], list[Vertex]]


class Edge(NamedTuple):
    source: Vertex
    user: Instruction
    numbers: tuple[int, ...]
    """Which of the user's operands the source is. Empty if it is only a control predecessor."""


@dataclass(frozen=True)
class Neighbourhood:
    centre: Instruction
    vertices: dict[Vertex, None]
    """A set, with the nearest first."""
    left_out: int
    """How many more were asked for."""

    def edges(self) -> Iterator[Edge]:
        for user in self.vertices:
            if isinstance(user, Instruction):
                numbers: dict[Vertex, list[int]] = {_named(user, name): [] for name in user.statement.predecessors}
                for number, name in enumerate(user.statement.operands):
                    numbers.setdefault(_named(user, name), []).append(number)
                yield from (Edge(source, user, tuple(numbers[source])) for source in numbers if source in self.vertices)

    def hidden_operands(self, vertex: Vertex) -> int:
        return sum(operand not in self.vertices for operand in _operands(vertex))

    def hidden_users(self, vertex: Vertex) -> int:
        return sum(user not in self.vertices for user in _users(vertex))


def around(
    centre: Instruction, depth: int = USUAL_DEPTH, expanded: Iterable[str] = (), width: int | None = None
) -> Neighbourhood:
    """Its operands and theirs, and its users and theirs. Each key in `expanded` adds that vertex's neighbours."""
    return _nearest(centre, _spread(centre, (_operands, _users), depth, width), expanded)


def body_of(computation: Computation, root: Instruction) -> Neighbourhood:
    """All of it, from the root backwards."""
    everything = computation.instructions()
    return _nearest(root, [*_spread(root, (_operands,), len(everything)), *everything], ())


def key_of(vertex: Vertex) -> str:
    """Tells it from the others in its computation, and outlives an edit elsewhere."""
    if isinstance(vertex, Undefined):
        return vertex.name
    is_unique = not isinstance(vertex.name, Anonymous) and vertex.computation.named(vertex.name) is vertex
    return vertex.name if vertex.name and is_unique else f"{vertex.name}@{vertex.order}"


def _nearest(centre: Instruction, vertices: Iterable[Vertex], expanded: Iterable[str]) -> Neighbourhood:
    wanted = dict.fromkeys(vertices)
    for key in expanded:
        if vertex := next((shown for shown in islice(wanted, MOST_NODES) if key_of(shown) == key), None):
            wanted |= dict.fromkeys(neighbour for _, neighbour in _in_turns([(_operands, vertex), (_users, vertex)]))
    return Neighbourhood(centre, dict.fromkeys(islice(wanted, MOST_NODES)), max(len(wanted) - MOST_NODES, 0))


def _spread(centre: Instruction, steps: Sequence[_Step], depth: int, width: int | None = None) -> Iterator[Vertex]:
    """A walk keeps its direction: the other users of an operand are not near. Each step adds `width` at most."""
    yield centre
    level: list[tuple[_Step, Vertex]] = [(step, centre) for step in steps]
    seen = set(level)
    while level and depth > 0:
        checkpoint()
        level = [move for move in dict.fromkeys(_in_turns(level)) if move not in seen]
        if width:
            level = [move for step in steps for move in islice((each for each in level if each[0] is step), width)]
        seen.update(level)
        depth -= 1
        yield from (vertex for _, vertex in level)


def _in_turns(level: Iterable[tuple[_Step, Vertex]]) -> list[tuple[_Step, Vertex]]:
    """Everyone's first neighbour, then everyone's second, so that one with a thousand users crowds out nobody."""
    moves = [(turn, step, neighbour) for step, vertex in level for turn, neighbour in enumerate(step(vertex))]
    return [(step, neighbour) for _, step, neighbour in sorted(moves, key=lambda move: move[0])]


def _operands(vertex: Vertex) -> list[Vertex]:
    """Also those that are defined too late, so that the fault can be seen."""
    if isinstance(vertex, Undefined):
        return []
    return [_named(vertex, name) for name in dict.fromkeys(vertex.statement.operands)]


def _users(vertex: Vertex) -> list[Vertex]:
    return [] if isinstance(vertex, Undefined) else [*vertex.users()]


def _named(user: Instruction, name: str) -> Vertex:
    return user.definition(name) or Undefined(name)


def neighbourhood_at(node: Node, depth: int, expanded: Iterable[str], width: int | None = None) -> Neighbourhood:
    """A computation's header stands for its whole body, and the module's header for the entry's root."""
    computation = node.computation
    if node is computation.header and (root := computation.root()):
        return body_of(computation, root)
    if centre := _at_or_above(node) or _last_root([*computation.module.all_computations(), computation.module.entry()]):
        return around(outermost(centre), depth, expanded, width)
    raise NoAnswer("this module has no instructions yet")


def _at_or_above(node: Node) -> Instruction | None:
    """So that the picture holds still while a new line is being typed."""
    instructions = node.computation.instructions()
    return instructions[max(bisect_right(instructions, node.order, key=by_order) - 1, 0)] if instructions else None


def _last_root(computations: list[Computation | None]) -> Instruction | None:
    roots = (computation.root() for computation in reversed(computations) if computation)
    return next(filter(None, roots), None)
