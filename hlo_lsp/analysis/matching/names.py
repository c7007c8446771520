"""The pairs that names settle. A pass keeps an instruction's name, while each compilation gives the names out anew."""

from collections import Counter
from collections.abc import Iterator, Sequence

from hlo_lsp.analysis.matching.network import Network, Vertex
from hlo_lsp.module.flow import is_nested
from hlo_lsp.syntax.lookup import metadata
from hlo_lsp.syntax.statements import Anonymous

Pair = tuple[Vertex, Vertex]

_MOST_STRANGERS = 0.25
"""This share of the edited lines may have a name that went to another instruction, as happens at times in algsimp."""


def same_named(old: Network, new: Network) -> list[Pair]:
    """Returns the pairs with the same name and computation, or none unless a pass could have left them so."""
    if old.entry and new.entry and len(old.entry.parameters) != len(new.entry.parameters):
        return []
    olds, news = _by_name(old), _by_name(new)
    pairs = [(olds[name], vertex) for name, vertex in news.items() if name in olds]
    edited = [(first, second) for first, second in pairs if _text(first) != _text(second)]
    if 2 * (len(pairs) - len(edited)) <= min(len(olds), len(news)):
        return []
    strangers = sum(_is_another(*pair) for pair in edited) + _traded_values(old, new, pairs)
    if strangers > _MOST_STRANGERS * len(edited):
        return []
    kept = [(first, second) for first, second in pairs if first.opcode == second.opcode]
    return kept + [inner for pair in kept for inner in _nested(*pair)]


def _by_name(network: Network) -> dict[tuple[str, str], Vertex]:
    return {
        (computation.name, name): vertex
        for computation, body in network.bodies.items()
        for vertex in body.vertices
        if not isinstance(name := vertex.instruction.name, Anonymous)
    }


def _text(vertex: Vertex) -> str:
    statement = vertex.instruction.statement
    return statement.text[statement.start : statement.end]


def _is_another(old: Vertex, new: Vertex) -> bool:
    """Returns whether they differ in what a pass seldom changes in place: the opcode, the sizes or the source."""
    shapes = [each.marks.form.shape for each in (old, new)]
    sources = [metadata(each.instruction.statement) for each in (old, new)]
    sizes = {shape.dims for shape in shapes if shape and shape.is_array}
    return old.opcode != new.opcode or len(sizes) > 1 or len(set(filter(None, sources))) > 1


def _traded_values(old: Network, new: Network, pairs: Sequence[Pair]) -> int:
    """Returns how many values that each side computes once have gone from one of the shared names to another."""
    moved = [(first.value, second.value) for first, second in pairs if first.value != second.value]
    traded = {before for before, _ in moved} & {after for _, after in moved}
    counts = Counter(value for value in old.values + new.values if value in traded)
    return sum(count == 2 for count in counts.values())


def _nested(old: Vertex, new: Vertex) -> Iterator[Pair]:
    """Yields the operands such as `%tuple#0` that both write alike in one place."""
    for first, second in zip(old.operands, new.operands, strict=False):
        if is_nested(first.instruction) and str(first.instruction.name) == str(second.instruction.name):
            yield first, second
