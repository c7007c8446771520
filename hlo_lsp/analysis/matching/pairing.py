"""Pairs the vertices of two networks, the surest first.

It starts from the names that a pass has kept, the parameters, and the values that each side computes once. It
spreads along the edges for as long as the neighbours look alike. Where they stop doing so, the candidates are scored,
and the best one starts it again.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import product
from operator import attrgetter

from hlo_lsp.analysis.matching.names import Pair, same_named
from hlo_lsp.analysis.matching.network import Body, Network, Vertex
from hlo_lsp.analysis.matching.similarity import BACK, ON, Pairs, Similarity, Step
from hlo_lsp.analysis.matching.values import equal_values
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.syntax.lookup import metadata

Key = Callable[[Vertex], Hashable]

_VALUE: Key = attrgetter("value")
_LOOK: Key = attrgetter("look")
_LABEL: Key = attrgetter("marks.label")
_OPCODE: Key = attrgetter("opcode")
_NAME: Key = attrgetter("instruction.name")
_SHAPE: Key = attrgetter("marks.form.shape")
_OPERANDS: Step = attrgetter("operands")
_USERS: Step = attrgetter("users")
_MOST_TRIED = 16
"""Up to this many pairs of lookalikes are all scored. More are told apart first, or else taken in order."""


def pair_up(old: Network, new: Network) -> Pairs:
    return _Pairing(old, new).run()


class _Pairing:
    def __init__(self, old: Network, new: Network) -> None:
        self._old, self._new, self._pairs = old, new, Pairs()
        self._paired, self._similarity = self._pairs.vertices, Similarity(self._pairs)
        self._fresh: list[Pair] = []
        """The neighbours of these pairs have not been looked at."""
        self._frontier: list[Pair] = []
        """These pairs have neighbours that did not look alike."""
        self._candidates: list[tuple[float, int, int]] = []
        self._contradicted: set[Pair] = set()

    def run(self) -> Pairs:
        old, new = self._old, self._new
        is_renumbered = False
        self._pair_each(kept := same_named(old, new))
        for first, second in kept:
            self._pair_bodies(first.home, second.home)
        if old.entry and new.entry:
            is_renumbered = self._pair_arguments(old.entry, new.entry)
            self._pair_bodies(old.entry, new.entry)
        if not is_renumbered:
            self._pair_each(equal_values(old, new))
            self._forget_the_surrounded()
        self._settle()
        self._pair_uncalled()
        self._pair_leftovers()
        self._pair_by_contents()
        self._prefer_clones_at_home()
        return self._pairs

    # Starting points

    def _pair_arguments(self, old: Body, new: Body) -> bool:
        """Pairs parameters by number, unless some came or went. Returns whether that has renumbered others."""
        olds, news = (sorted(body.parameters.values(), key=_parameter_number) for body in (old, new))
        if len(olds) == len(news):
            self._pair_each(zip(olds, news, strict=True))
            return False
        for key in (_framework_name, _NAME):
            for firsts, seconds in _groups(self._free(olds), self._free(news), key):
                if len(firsts) == len(seconds) == 1 and _SHAPE(firsts[0]) is _SHAPE(seconds[0]):
                    self._pair(firsts[0], seconds[0])
        for key in (_framework_name, _LOOK, _SHAPE):
            for firsts, seconds in _groups(self._free(olds), self._free(news), key):
                if len(firsts) == len(seconds) == 1 or key is _SHAPE:
                    self._pair_each(zip(firsts, seconds, strict=False))
        return any(_parameter_number(first) != _parameter_number(second) for first, second in self._fresh)

    def _forget_the_surrounded(self) -> None:
        """Keeps as fresh only the pairs beside an unpaired vertex, since no others have anything to spread to."""
        for old, new in self._fresh:
            for bodies in zip(old.bodies, new.bodies, strict=False):
                self._pair_bodies(*bodies)
        near: set[Vertex] = set()
        for free in self._free(self._old.vertices):
            near.update(free.operands, free.users, free.inputs, free.consumers, *(b.vertices for b in free.bodies))
        self._fresh = [(old, new) for old, new in self._fresh if old in near or old.origin in near]

    def _pair_uncalled(self) -> None:
        """Pairs the computations that no pair of callers has led to."""
        keys: list[Callable[[Body], Hashable]] = [attrgetter("digest"), _contents, attrgetter("computation.name"), bool]
        for key in keys:
            waiting: dict[Hashable, list[Body]] = {}
            for body in reversed(self._uncalled(self._new)):
                waiting.setdefault(key(body), []).append(body)
            for body in self._uncalled(self._old):
                if others := waiting.get(key(body)):
                    self._pair_bodies(body, others.pop())
            self._settle()

    def _uncalled(self, network: Network) -> list[Body]:
        bodies = (body for body in network.bodies.values() if body not in self._pairs.bodies)
        return [body for body in bodies if not body.computation.calls()]

    def _pair_leftovers(self) -> None:
        """Pairs what no edge leads to, such as dead code, and what lies beyond a long run of changes."""
        olds, news = self._old.vertices, self._new.vertices
        for key in (_VALUE, _LOOK, self._home_and(_LABEL), self._home_and(_SHAPE)):
            olds, news = self._free(olds), self._free(news)
            self._propose(pair for group in _groups(olds, news, key) for pair in _likely_pairs(*group))
            self._settle()

    def _home_and(self, key: Key) -> Key:
        return lambda vertex: (frozenset((vertex.home, self._pairs.bodies.get(vertex.home))), key(vertex))

    # Keeping computations together

    def _pair_by_contents(self) -> None:
        """Pairs two computations that have most of their instructions in common, wherever each is called from."""
        paired, bodies = self._paired, self._pairs.bodies
        homes = ((old.home, paired[old].home) for old in self._old.vertices if old.home not in bodies and old in paired)
        for (old, new), shared in Counter(homes).most_common():
            if new not in bodies and old not in bodies and 2 * shared > max(map(_size, (old, new))):
                self._pair_bodies(old, new)
                if old.caller and new.caller and old.caller.opcode == new.caller.opcode:
                    self._pair(old.caller, new.caller)
        self._settle()

    def _prefer_clones_at_home(self) -> None:
        """Pairs clones within partner fusions. XLA clones cheap instructions into each fusion that needs them, and
        paired crosswise they would seem to move.
        """
        paired, bodies = self._paired, self._pairs.bodies

        def is_at_home(vertex: Vertex) -> bool:
            return vertex in paired and paired[vertex].home is bodies.get(vertex.home)

        strays = [vertex for vertex in self._old.vertices + self._new.vertices if not is_at_home(vertex)]
        clones: dict[Hashable, list[Vertex]] = {}
        for vertex in reversed(strays):
            clones.setdefault((vertex.home, vertex.value), []).append(vertex)
        for vertex in strays:
            if (partner := paired.get(vertex)) and not is_at_home(vertex):
                waiting = clones.get((bodies.get(vertex.home), partner.value), [])
                while waiting and is_at_home(waiting[-1]):
                    waiting.pop()
                if waiting:
                    self._exchange(partner, waiting.pop())

    def _exchange(self, first: Vertex, second: Vertex) -> None:
        """Gives each the partner of the other, or none."""
        paired = self._paired
        for vertex, partner in ((first, paired.pop(second, None)), (second, paired.pop(first, None))):
            if partner:
                paired[vertex], paired[partner] = partner, vertex

    # Spreading

    def _pair(self, old: Vertex, new: Vertex) -> None:
        if old not in self._paired and new not in self._paired:
            self._paired[old], self._paired[new] = new, old
            self._fresh.append((old, new))

    def _pair_each(self, pairs: Iterable[Pair]) -> None:
        for old, new in pairs:
            if old not in self._paired:
                self._pair(old, new)

    def _pair_bodies(self, old: Body, new: Body) -> None:
        bodies = self._pairs.bodies
        if old in bodies or new in bodies:
            return
        bodies[old], bodies[new] = new, old
        if old.digest == new.digest:
            self._pair_each(zip(old.vertices, new.vertices, strict=False))
            return
        parameters = [(each, new.parameters[n]) for n, each in old.parameters.items() if n in new.parameters]
        if not old.is_inline and len(old.parameters) == len(new.parameters):
            self._pair_each(parameters)
        self._propose(parameters + ([(old.root, new.root)] if old.root and new.root else []))

    def _settle(self) -> None:
        while True:
            while self._fresh:
                fresh, self._fresh = self._fresh, []
                for old, new in fresh:
                    self._spread(old, new)
            checkpoint()
            frontier, self._frontier = self._frontier, []
            origins = dict.fromkeys((old.origin, new.origin) for old, new in frontier)  # Thousands may share one.
            self._propose(pair for old, new in frontier for pair in self._around(old, new))
            self._propose(pair for old, new in origins for pair in self._along_values(old, new))
            if not self._pair_best():
                return

    def _spread(self, old: Vertex, new: Vertex) -> None:
        paired = self._paired
        for bodies in zip(old.bodies, new.bodies, strict=False):
            self._pair_bodies(*bodies)
        if len(old.operands) == len(new.operands):
            for first, second in zip(old.operands, new.operands, strict=True):
                if first not in paired and second not in paired and first.look == second.look:
                    self._pair_unless_contradicted(first, second)
        if not old.is_constant and (users := self._free(old.users)):
            for firsts, seconds in _groups(users, self._free(new.users), _LOOK):
                if len(firsts) == len(seconds) == 1:
                    self._pair_unless_contradicted(firsts[0], seconds[0])
        self._frontier.append((old, new))

    def _pair_unless_contradicted(self, old: Vertex, new: Vertex) -> None:
        """Pairs two lookalikes, unless a neighbour that has a partner shows that they are of different layers."""
        if (old, new) in self._contradicted:
            return None
        partner = self._paired.get
        for first, second in zip(old.operands, new.operands, strict=False):
            if partner(first, second) is not second or partner(second, first) is not first:
                return self._contradicted.add((old, new))
        if old.is_constant and old.value != new.value:
            return None
        if set(map(partner, old.users)).difference(new.users, [None]):
            return self._contradicted.add((old, new))
        return self._pair(old, new)

    # Choosing

    def _around(self, old: Vertex, new: Vertex) -> Iterator[Pair]:
        """Yields the candidates that a pair gives reason to look at."""
        free, paired = self._free, self._paired
        if (first := old.home.caller) and (second := new.home.caller) and first not in paired:
            yield first, second
        for step in (_OPERANDS, _USERS):
            if (olds := free(step(old))) and (news := free(step(new))):
                yield from _likely_neighbours(olds, news)

    def _along_values(self, old: Vertex, new: Vertex) -> Iterator[Pair]:
        """Yields the candidates among what two values are computed from and used for, in whichever fusion."""
        free = self._free
        for step in (BACK, ON):
            if (olds := free(step(old))) and (news := free(step(new))):
                yield from _likely_neighbours(olds, news)
                olds, news = (free(self._pairs.nearby(each, step)) for each in (old, new))
                yield from (pair for group in _groups(olds, news, _OPCODE) for pair in _likely_pairs(*group))

    def _propose(self, pairs: Iterable[Pair]) -> None:
        for old, new in dict.fromkeys(pairs):
            if old not in self._paired and new not in self._paired and (score := self._similarity.score(old, new)):
                heapq.heappush(self._candidates, (-score, old.number, new.number))

    def _pair_best(self) -> bool:
        while self._candidates:
            promised, first, second = heapq.heappop(self._candidates)
            old, new = self._old.vertices[first], self._new.vertices[second]
            if old in self._paired or new in self._paired:
                continue
            score = self._similarity.score(old, new)
            if score >= -promised:
                self._pair(old, new)
                return True
            if score:  # Pairs that were made since speak against it.
                heapq.heappush(self._candidates, (-score, first, second))
        return False

    def _free(self, vertices: Iterable[Vertex]) -> list[Vertex]:
        paired = self._paired
        return [vertex for vertex in vertices if vertex not in paired]


def _groups(olds: Sequence[Vertex], news: Sequence[Vertex], key: Key) -> Iterator[tuple[list[Vertex], list[Vertex]]]:
    """Returns the old and the new vertices of each key that both sides have."""
    groups: dict[Hashable, tuple[list[Vertex], list[Vertex]]] = {}
    for vertex in dict.fromkeys(olds):
        groups.setdefault(key(vertex), ([], []))[0].append(vertex)
    for vertex in dict.fromkeys(news):
        if group := groups.get(key(vertex)):
            group[1].append(vertex)
    return (group for group in groups.values() if group[1])


def _likely_neighbours(olds: list[Vertex], news: list[Vertex]) -> Iterator[Pair]:
    if len(olds) * len(news) <= 4:  # Then an opcode may have changed.
        return iter(product(olds, news))
    return (pair for group in _groups(olds, news, _OPCODE) for pair in _likely_pairs(*group))


def _likely_pairs(
    olds: list[Vertex], news: list[Vertex], keys: Sequence[Key] = (_LABEL, _LOOK, _VALUE)
) -> Iterator[Pair]:
    """Yields no more than a few pairs for each vertex."""
    if len(olds) * len(news) <= _MOST_TRIED:
        yield from product(olds, news)
    elif keys and (groups := list(_groups(olds, news, keys[0]))):
        for group in groups:
            yield from _likely_pairs(*group, keys[1:])
    else:
        yield from zip(olds, news, strict=False)


def _parameter_number(parameter: Vertex) -> int:
    return number if isinstance(number := parameter.marks.form.argument, int) else -1


def _framework_name(parameter: Vertex) -> Hashable:
    record = metadata(parameter.instruction.statement)
    return (record and record.op_name) or parameter


def _size(body: Body) -> int:
    return len(body.vertices) - len(body.parameters)


def _contents(body: Body) -> Hashable:
    return frozenset(vertex.value for vertex in body.vertices)
