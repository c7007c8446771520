"""How likely two instructions are to be one, given the pairs that are known so far."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter

from hlo_lsp.analysis.matching.network import Body, Vertex
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.lookup import metadata

Step = Callable[[Vertex], Sequence[Vertex]]
BACK: Step = attrgetter("inputs")
ON: Step = attrgetter("consumers")

_MOST_COMPARED = 16
"""Of the neighbours of a tuple or a constant, which may have thousands."""
_MOST_NEARBY, _FARTHEST = 12, 3
_NEARBY = 0.6
"""What a neighbour counts for, if a few new instructions have come between."""


class Pairs:
    """Both directions are in each mapping."""

    def __init__(self) -> None:
        self.vertices: dict[Vertex, Vertex] = {}
        self.bodies: dict[Body, Body] = {}

    def nearby(self, start: Vertex, step: Step) -> list[Vertex]:
        """A few that can be reached through vertices without a partner, the nearest first."""
        found = front = list(step(start)[:_MOST_NEARBY])
        for _ in range(_FARTHEST - 1):
            front = [far for near in front if near not in self.vertices for far in step(near)[:_MOST_NEARBY]]
            if not front or len(found) + len(front) > _MOST_NEARBY:
                break
            found = found + front
        return found


class Judge:
    def __init__(self, pairs: Pairs) -> None:
        self._pairs, self._partner = pairs, pairs.vertices.get
        self._input_set = cache(lambda vertex: frozenset(vertex.inputs))
        self._metadata = cache(lambda vertex: metadata(vertex.instruction.statement))

    def score(self, old: Vertex, new: Vertex) -> float:
        """0 where they are not to be paired. Structure decides; names and metadata only break ties."""
        is_at_home = self._pairs.bodies.get(old.home) is new.home
        if "parameter" in (old.opcode, new.opcode) and not (is_at_home and old.opcode == new.opcode):
            return 0
        own, inputs, users = _own(old, new), self._inputs(old, new), self._users(old, new)
        if is_at_home and old.home.root is old and new.home.root is new:
            users = max(users, 1 if old.opcode == new.opcode else 0.8)
        if _wraps(old) and _wraps(new):
            own *= self._contents(old.bodies[0], new.bodies[0])
        elif old.opcode != new.opcode and (_wraps(old) or _wraps(new) or min(inputs, users) < 0.3):
            return 0
        ties = self._ties(old, new)
        if own + inputs + users + ties < (1.5 if old.opcode == new.opcode else 1.1):
            return 0
        return own + inputs + users + 0.1 * is_at_home + 0.2 * ties

    def _ties(self, old: Vertex, new: Vertex) -> float:
        ties = 0.25 * (old.instruction.name == new.instruction.name)
        if (first := self._metadata(old)) and (second := self._metadata(new)):
            ties += 0.25 * (first.op_name == second.op_name) + 0.05 * (first == second)
        return ties

    def _inputs(self, old: Vertex, new: Vertex) -> float:
        olds, news = old.inputs, new.inputs
        if not (olds and news):
            return 0 if olds or news else 1 if old.value == new.value else 0.4
        if len(olds) != len(news) or _wraps(old):
            sample, others = _sample(olds), self._input_set(new)
            shared = sum(self._partner(each) in others for each in sample) * len(olds) / len(sample)
            return min(1, 2 * shared / (len(olds) + len(news)))
        pairs = list(zip(_sample(olds), _sample(news), strict=True))
        agreement = sum(self._input(*pair) for pair in pairs) / len(pairs)
        if len(olds) == 2 and agreement < 0.8:  # Passes swap the operands of an add.
            agreement = max(agreement, 0.4 * (self._input(olds[0], news[1]) + self._input(olds[1], news[0])))
        return agreement

    def _input(self, old: Vertex, new: Vertex) -> float:
        heir, ancestor = self._partner(old), self._partner(new)
        if heir is new:
            return 0.8 if old.is_constant else 1
        if old.value == new.value or (heir and heir.value == new.value) or (ancestor and ancestor.value == old.value):
            return 0.75 if old.is_constant else 0.95
        if (arranged := self._partner(_before_rearranging(old))) and arranged is _before_rearranging(new):
            return 0.8
        if heir and ancestor:
            return 0
        if heir or ancestor:
            return _NEARBY if (heir or ancestor) in self._pairs.nearby(new if heir else old, BACK) else 0
        return _resemblance(old, new)

    def _users(self, old: Vertex, new: Vertex) -> float:
        """What only hands a value on has no consumers, so there the users count."""
        is_direct = old.origin is not old or new.origin is not new
        olds, news = (old.users, new.users) if is_direct else (old.consumers, new.consumers)
        if not (olds and news):
            return 0 if olds or news else 0.5
        if len(olds) > len(news):
            old, new, olds, news = new, old, news, olds
        sample, found = _sample(olds), 0.0
        free = [user for user in _sample(news) if user not in self._pairs.vertices]
        for user in sample:
            if not (partner := self._partner(user)):
                found += max((_resemblance(user, other) for other in free), default=0)
            elif new.origin in self._input_set(partner):
                found += 1 if _places(user, old) == _places(partner, new) else 0.8
            elif partner in self._pairs.nearby(new.origin, ON):
                found += _NEARBY
        # A clone takes only some of the users with it, so those that one side lacks count for less.
        return found / len(sample) * (0.7 + 0.3 * len(olds) / len(news))

    def _contents(self, old: Body, new: Body) -> float:
        if old.digest == new.digest:
            return 1
        sample = _sample([vertex for vertex in old.vertices[-200:] if vertex.origin is vertex] or old.vertices)
        partners = [partner for vertex in sample if (partner := self._partner(vertex))]
        kinds = [Counter(vertex.opcode for vertex in body.vertices[-200:]) for body in (old, new)]
        alike = (kinds[0] & kinds[1]).total() / (kinds[0] | kinds[1]).total()
        return (alike + sum(each.home is new for each in partners) / len(partners)) / 2 if partners else 0.8 * alike


def _before_rearranging(vertex: Vertex) -> Vertex:
    """Passes move reshapes and the like past what computes on their elements."""
    for _ in range(_FARTHEST):
        if len(vertex.inputs) != 1 or Trait.REARRANGES not in vertex.instruction.declaration.traits:
            break
        vertex = vertex.inputs[0]
    return vertex


def _wraps(vertex: Vertex) -> bool:
    return bool(vertex.bodies) and vertex.bodies[0].is_inline


def _own(old: Vertex, new: Vertex) -> float:
    first, second = old.marks, new.marks
    if first.label == second.label:
        return 1
    if first.essence == second.essence:
        return 0.9
    has_shape = first.form.shape is second.form.shape
    if old.opcode == new.opcode:
        return 0.8 if has_shape or first.action == second.action else 0.6
    return 0.2 if has_shape else 0


def _resemblance(old: Vertex, new: Vertex) -> float:
    """Of two neighbours that have no partners yet."""
    return 0.7 if old.look == new.look else 0.1 + 0.45 * _own(old, new)


def _places(user: Vertex, used: Vertex) -> list[bool]:
    return [source is used.origin for source in user.inputs[:_MOST_COMPARED]]


def _sample(vertices: Sequence[Vertex]) -> Sequence[Vertex]:
    return vertices[:: len(vertices) // _MOST_COMPARED + 1]
