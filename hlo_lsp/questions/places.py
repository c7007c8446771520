"""From the nodes of a module to the places and values that reports name."""

from hlo_lsp.analysis import sources
from hlo_lsp.analysis.scopes import Scope, scope_of
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import stored_bytes, unpadded_bytes
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.reports.report import Place
from hlo_lsp.reports.values import Located, Source, Value


def place_of(subject: Subject, node: Node) -> Place:
    return Place.of(subject.path, subject.region.range_of(node))


def located(subject: Subject, node: Node) -> Located:
    return located_at(place_of(subject, node), node)


def located_at(place: Place, node: Node) -> Located:
    if isinstance(node, Instruction):
        return Located(**vars(place), name=node.name, computation=node.computation.name, source=origin_of(node))
    home = node.computation
    return Located(**vars(place), name=None, computation=home.name if home.header else None, source=None)


def origin_of(instruction: Instruction) -> Source | None:
    return source_of(sources.source_of(instruction), scope_of(instruction))


def source_of(source: sources.Source | None, scope: Scope = ()) -> Source | None:
    return source and Source(source.op_name, list(source.stack), "/".join(scope) or None)


def value_of(subject: Subject, node: Node, shape: Shape | None) -> Value:
    """`shape` is that of an instruction's result, or of the part that is meant."""
    size = stored_bytes(shape) if shape else None
    return Value(
        **vars(located(subject, node)),
        opcode=node.statement.opcode if isinstance(node, Instruction) else None,
        shape=shape.text() if shape else None,
        bytes=size,
        padding_bytes=size - (unpadded_bytes(shape) or 0) if shape and size is not None else None,
    )
