"""The surest pairs: instructions that compute the same from the same, and are alone in doing so."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hlo_lsp.analysis.matching.network import Network, Vertex, value_of


def equal_values(old: Network, new: Network) -> Iterator[tuple[Vertex, Vertex]]:
    """Yields the pairs from the results backwards, so that a fusion comes before what is in it."""
    values = _values_but_for_edits(new, old)
    yield from _alone_with(old, old.values, new, values)
    yield from _alone_with(old, _with_consumers(old, old.values), new, _with_consumers(new, values))


def _alone_with(
    old: Network, old_keys: Sequence[int], new: Network, new_keys: Sequence[int]
) -> Iterator[tuple[Vertex, Vertex]]:
    olds, news = _unique(old, old_keys), _unique(new, new_keys)
    for key, vertex in reversed(olds.items()):
        if (other := news.get(key)) and vertex.opcode != "parameter":
            yield vertex, other


def _with_consumers(network: Network, values: Sequence[int]) -> list[int]:
    """Returns the values hashed with all that is computed from each, which tells twins apart."""
    keys = list(values)
    for vertex in reversed(network.vertices):
        if vertex.consumers:
            keys[vertex.number] = hash((keys[vertex.number], sum([keys[user.number] for user in vertex.consumers])))
    return keys


def _unique(network: Network, values: Sequence[int]) -> dict[int, Vertex]:
    counts = Counter(values)
    return {value: vertex for vertex, value in zip(network.vertices, values, strict=True) if counts[value] == 1}


def _values_but_for_edits(new: Network, old: Network) -> list[int]:
    """Returns the new values, where an instruction edited in place keeps its old one, as does all that uses it."""
    known, values = Counter(old.values), list[int]()
    if not (lost := known - Counter(new.values)):
        return new.values
    by_place: dict[object, dict[int, Vertex]] = {}
    for vertex in old.vertices:
        if vertex.inputs and vertex.origin is vertex and vertex.value in lost:
            by_place.setdefault(_place(vertex, old.values), {})[vertex.value] = vertex
    for vertex in new.vertices:
        value = value_of(vertex, values)
        if value not in known and vertex.origin is vertex and (rivals := by_place.get(_place(vertex, values))):
            edited = [each for each in rivals.values() if _may_have_become(each, vertex)] if len(rivals) < 10 else []
            value = edited[0].value if len(edited) == 1 else value
        values.append(value)
    return values


def _place(vertex: Vertex, values: Sequence[int]) -> object:
    return vertex.marks.form.shape, *(values[source.number] for source in vertex.inputs)


def _may_have_become(old: Vertex, new: Vertex) -> bool:
    """Tells whether an edit may have made `new` from `old`.

    It has not if one stands beside or just before the other.
    """
    if old.marks.essence == new.marks.essence:  # Then its callee was edited.
        return True
    if len(old.inputs) == 1 and (_feeds_the_like(new, old) or _feeds_the_like(old, new)):
        return False
    return not (_stands_beside(new, old) or _stands_beside(old, new))


def _feeds_the_like(vertex: Vertex, model: Vertex) -> bool:
    return any(user.marks.essence == model.marks.essence for user in vertex.consumers[:20])


def _stands_beside(vertex: Vertex, model: Vertex) -> bool:
    """Tells whether something like the model takes the inputs that the vertex takes."""
    siblings = min((source.consumers for source in vertex.inputs), key=len)
    return any(each.marks.essence == model.marks.essence and each.inputs == vertex.inputs for each in siblings[:20])
