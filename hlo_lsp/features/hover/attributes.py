"""Explains opcodes and attributes, from their declarations."""

from collections.abc import Iterator

from hlo_lsp.analysis.provenance.sources import source_in
from hlo_lsp.features.common.candidates import declared_attributes
from hlo_lsp.features.hover.devices import explain_groups, explain_sharding
from hlo_lsp.features.hover.dimensions import DOT_ROLES, explain_dot, explain_labels, explain_window
from hlo_lsp.features.hover.markup import Hlo, Inline, Line, Link, Quote, joined
from hlo_lsp.features.hover.sources import explain_source
from hlo_lsp.features.links import SourceFiles
from hlo_lsp.ir.devices import ReplicaGroups
from hlo_lsp.ir.shardings import Sharding
from hlo_lsp.ir.windows import DimLabels, Window
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.ops.catalog import Opcode, find_opcode
from hlo_lsp.syntax.lookup import attribute_value, metadata


def explain_opcode(name: str) -> Iterator[Line]:
    if not (opcode := find_opcode(name)):
        return
    yield Hlo(_usage(opcode))
    yield Line(*_prose(opcode.doc))
    for title, is_required in (("Needs ", True), ("May have ", False)):
        if names := [key for key, attribute in opcode.attributes.items() if attribute.is_required == is_required]:
            yield Line(title, *joined(map(Quote, names)), ".")
    yield Line(Link("XLA's documentation", opcode.url))


def explain_attribute(node: Node, name: str, files: SourceFiles) -> Iterator[Line]:
    opcode = find_opcode(node.statement.opcode) if isinstance(node, Instruction) else None
    own = opcode.attributes.get(name) if opcode else None
    if attribute := declared_attributes(node).get(name):
        yield Line(Quote(name), ": ", *_prose(attribute.doc))
    if isinstance(node, Instruction) and (meaning := list(_meaning(node, name, files))):
        yield from meaning
    elif attribute and attribute.type.choices:
        yield Line("Takes ", *joined(map(Quote, attribute.type.choices)), ".")
    if opcode and own:
        yield Line("Required" if own.is_required else "Optional", " for ", Quote(_usage(opcode)), ".")
        yield Line(Link("XLA's documentation", opcode.url))


def _meaning(instruction: Instruction, name: str, files: SourceFiles) -> Iterator[Line]:
    """What this particular value says."""
    value = _value(instruction, name)
    if isinstance(value, Sharding):
        yield from explain_sharding(value, instruction.shape)
    elif isinstance(value, ReplicaGroups):
        yield from explain_groups(value)
    elif isinstance(value, DimLabels):
        yield from explain_labels(value, instruction)
    elif isinstance(value, Window):
        labels = _value(instruction, "dim_labels")
        yield from explain_window(value, labels if isinstance(labels, DimLabels) else None, instruction)
    elif name.startswith(("lhs_", "rhs_")) and name[4:] in DOT_ROLES and not instruction.statement.fault:
        yield from explain_dot(instruction)
    elif name == "metadata" and (record := metadata(instruction.statement)):
        source = source_in(record, instruction.computation.module)
        yield from explain_source(source, files) if source else ()


def _value(instruction: Instruction, name: str) -> object | None:
    """A broken statement may have kept no values, so those are read now."""
    if instruction.statement.fault and name != "backend_config":
        return attribute_value(instruction.statement, name)
    return instruction.attributes.values.get(name)


def _usage(opcode: Opcode) -> str:
    return f"{opcode.name}({', '.join(opcode.operands)})"


def _prose(doc: str) -> list[Inline]:
    """Our own documentation, in which backticks mark code."""
    return [Quote(piece) if number % 2 else piece for number, piece in enumerate(doc.split("`"))]
