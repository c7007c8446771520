"""How similar two instructions are, given the pairs that are known so far.

The score adds three parts, each from 0 to 1: the instructions themselves, their inputs and their users.
`python -m tests.differential.matching` measures what a weight is worth; one that moves no score there should go.
"""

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
"""At most this many neighbours are compared, since a tuple or a constant may have thousands."""
_MOST_NEARBY, _FARTHEST = 12, 3

_LEAST_SCORE = 1.5
_LEAST_ON_EACH_SIDE = 0.3
"""Two instructions with different opcodes need this score both for their inputs and for their users."""

# The instructions themselves, where they are not the same.
_OTHER_SHAPE_OR_ATTRIBUTES, _OTHER_SHAPE_AND_ATTRIBUTES, _ONLY_THE_SHAPE = 0.8, 0.6, 0.2

# Two neighbours, where they are not partners in the same place.
_SAME_VALUE = 0.95
_DISPLACED = 0.8
"""This scores partners that are another operand, or behind a reshape."""
_NEARBY = 0.6
"""This scores partners where a few new instructions have come between."""
_UNPAIRED, _UNPAIRED_AND_ALIKE = 0.1, 0.45
"""These score neighbours without a partner yet. The second is the most that their own similarity adds."""
_CONSTANT = 0.8
"""This factor lowers the score of a constant, since having one in common tells little."""
_LOST_USERS = 0.3
"""The users that one side lacks cost at most this much. A clone takes only some of them with it."""

# Ties. Each counts fully towards the least score, and for little in the ranking.
_SAME_NAME = _SAME_OP_NAME = 0.25
_TIES_IN_RANKING, _SAME_COMPUTATION = 0.2, 0.1


class Pairs:
    """The partners that are known so far. Each mapping holds both directions."""

    def __init__(self) -> None:
        self.vertices: dict[Vertex, Vertex] = {}
        self.bodies: dict[Body, Body] = {}

    def nearby(self, start: Vertex, step: Step) -> list[Vertex]:
        """Returns a few vertices that can be reached through those without a partner, the nearest first."""
        found = front = list(step(start)[:_MOST_NEARBY])
        for _ in range(_FARTHEST - 1):
            front = [far for near in front if near not in self.vertices for far in step(near)[:_MOST_NEARBY]]
            if not front or len(found) + len(front) > _MOST_NEARBY:
                break
            found = found + front
        return found


class Similarity:
    def __init__(self, pairs: Pairs) -> None:
        self._pairs, self._partner = pairs, pairs.vertices.get
        self._input_set = cache(lambda vertex: frozenset(vertex.inputs))
        self._metadata = cache(lambda vertex: metadata(vertex.instruction.statement))

    def score(self, old: Vertex, new: Vertex) -> float:
        """Returns how alike two vertices are, or 0 if they are not to be paired. Structure decides; names and metadata
        only break ties.
        """
        is_at_home = self._pairs.bodies.get(old.home) is new.home
        if "parameter" in (old.opcode, new.opcode) and not (is_at_home and old.opcode == new.opcode):
            return 0
        own, inputs, users = _own(old, new), self._inputs(old, new), self._users(old, new)
        if is_at_home and old.home.root is old and new.home.root is new:
            users = 1
        if old.opcode != new.opcode and (_wraps(old) != _wraps(new) or min(inputs, users) < _LEAST_ON_EACH_SIDE):
            return 0
        ties = self._ties(old, new)
        if own + inputs + users + ties < _LEAST_SCORE:
            return 0
        return own + inputs + users + _SAME_COMPUTATION * is_at_home + _TIES_IN_RANKING * ties

    def _ties(self, old: Vertex, new: Vertex) -> float:
        ties = _SAME_NAME * (old.instruction.name == new.instruction.name)
        if (first := self._metadata(old)) and (second := self._metadata(new)):
            ties += _SAME_OP_NAME * (first.op_name == second.op_name)
        return ties

    def _inputs(self, old: Vertex, new: Vertex) -> float:
        olds, news = old.inputs, new.inputs
        if not (olds and news):
            return not (olds or news) and old.value == new.value
        if len(olds) != len(news) or _wraps(old):
            sample, others = _sample(olds), self._input_set(new)
            shared = sum(self._partner(each) in others for each in sample) * len(olds) / len(sample)
            return min(1, 2 * shared / (len(olds) + len(news)))
        pairs = list(zip(_sample(olds), _sample(news), strict=True))
        agreement = sum(self._input(*pair) for pair in pairs) / len(pairs)
        if len(olds) == 2 and agreement < _DISPLACED:  # Passes swap the operands of an add.
            swapped = (self._input(olds[0], news[1]) + self._input(olds[1], news[0])) / 2
            agreement = max(agreement, _DISPLACED * swapped)
        return agreement

    def _input(self, old: Vertex, new: Vertex) -> float:
        old_partner, new_partner = self._partner(old), self._partner(new)
        if old_partner is new or old.value == new.value:
            return (1 if old_partner is new else _SAME_VALUE) * (_CONSTANT if old.is_constant else 1)
        if (arranged := self._partner(_before_rearranging(old))) and arranged is _before_rearranging(new):
            return _DISPLACED
        if old_partner and new_partner:
            return 0
        if partner := old_partner or new_partner:
            return _NEARBY if partner in self._pairs.nearby(new if old_partner else old, BACK) else 0
        return _resemblance(old, new)

    def _users(self, old: Vertex, new: Vertex) -> float:
        """Returns how alike their consumers are. What only hands a value on has none, so there the users count."""
        is_direct = old.origin is not old or new.origin is not new
        olds, news = (old.users, new.users) if is_direct else (old.consumers, new.consumers)
        if not (olds and news):
            return not (olds or news)
        if len(olds) > len(news):
            old, new, olds, news = new, old, news, olds
        sample, found = _sample(olds), 0.0
        free = [user for user in _sample(news) if user not in self._pairs.vertices]
        for user in sample:
            if not (partner := self._partner(user)):
                found += max((_resemblance(user, other) for other in free), default=0)
            elif new.origin in self._input_set(partner):
                found += 1 if _places(user, old) == _places(partner, new) else _DISPLACED
            elif partner in self._pairs.nearby(new.origin, ON):
                found += _NEARBY
        return found / len(sample) * (1 - _LOST_USERS * (1 - len(olds) / len(news)))


def _before_rearranging(vertex: Vertex) -> Vertex:
    """Returns the vertex behind a few reshapes and the like, which passes move past what computes on their elements."""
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
    has_shape = first.form.shape is second.form.shape
    if old.opcode == new.opcode:
        return _OTHER_SHAPE_OR_ATTRIBUTES if has_shape or first.action == second.action else _OTHER_SHAPE_AND_ATTRIBUTES
    return _ONLY_THE_SHAPE if has_shape else 0


def _resemblance(old: Vertex, new: Vertex) -> float:
    """Returns the score of two neighbours that have no partners yet."""
    return _UNPAIRED + _UNPAIRED_AND_ALIKE * _own(old, new)


def _places(user: Vertex, used: Vertex) -> list[bool]:
    return [source is used.origin for source in user.inputs[:_MOST_COMPARED]]


def _sample(vertices: Sequence[Vertex]) -> Sequence[Vertex]:
    return vertices[:: len(vertices) // _MOST_COMPARED + 1]
