"""The JSON of places, sources and values, which every report shares."""

from hlo_lsp.analysis.sources import Source, source_of
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import stored_bytes, unpadded_bytes
from hlo_lsp.module.graph import Instruction
from hlo_lsp.text.positions import Range


def place_as_json(path: str, where: Range) -> dict[str, object]:
    return {"path": path, **where.as_json()}


def instruction_as_json(path: str, region: LiveRegion, instruction: Instruction) -> dict[str, object]:
    return {
        "name": instruction.name,
        "computation": instruction.computation.name,
        **place_as_json(path, region.range_of(instruction)),
        "source": source_as_json(source_of(instruction)),
    }


def source_as_json(source: Source | None) -> dict[str, object] | None:
    return source and {"opName": source.op_name, "stack": [frame._asdict() for frame in source.stack]}


def value_as_json(path: str, region: LiveRegion, instruction: Instruction, shape: Shape | None) -> dict[str, object]:
    """`shape` is that of its result, or of the part that is meant. A size that is unknown is null."""
    size = stored_bytes(shape) if shape else None
    return {
        **instruction_as_json(path, region, instruction),
        "opcode": instruction.statement.opcode,
        "shape": shape.text() if shape else None,
        "bytes": size,
        "paddingBytes": size - (unpadded_bytes(shape) or 0) if shape and size is not None else None,
    }


def source_as_text(instruction: Instruction) -> str:
    """The Python line, or else the framework's name for the operation."""
    source = source_of(instruction)
    return "" if source is None else str(source.frame or source.op_name)
