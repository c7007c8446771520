"""The bytes that a fusion moves: its inputs and outputs, and nothing between them."""

from collections.abc import Mapping
from typing import NamedTuple

from hlo_lsp.analysis.cost.pricing import Price
from hlo_lsp.module.flow import forwarded
from hlo_lsp.module.graph import Computation, Instruction, parameter_number
from hlo_lsp.ops.costs import bytes_of, content_bytes


class Traffic(NamedTuple):
    reads: Mapping[int, int]
    """The fusion reads this many bytes of each parameter, by number."""
    writes: int
    constants: int

    @property
    def bytes(self) -> int:
        return sum(self.reads.values()) + self.writes + self.constants


def traffic_of(body: Computation, prices: Mapping[Instruction, Price]) -> Traffic | None:
    """Returns what the fused computation moves, or None where a size is unknown."""
    root = body.root()
    if root is None or not body.is_closed:
        return None
    gathers_outputs = any(route.result for route in forwarded(root))
    outputs = root.operands() if gathers_outputs else [root]
    inputs = body.parameters()
    if not all(value and value.shape and not value.shape.is_unbounded for value in (*inputs, *outputs)):
        return None
    reads = _reads(body, prices)
    constants = [member.shape for member in body.instructions() if member.statement.opcode == "constant"]
    return Traffic(
        reads={parameter_number(parameter): reads.get(parameter.name, 0) for parameter in inputs},
        writes=sum(_written(output, prices) for output in outputs if output),
        # A scalar is a part of the code.
        constants=sum(content_bytes(shape) for shape in constants if shape and shape.element_count > 1),
    )


def _reads(body: Computation, prices: Mapping[Instruction, Price]) -> dict[str, int]:
    """Returns how much of each value is read: each slice of it, and the whole once for all the other users."""
    root = body.root()
    whole = {root.name} if root and _is_bitcast(root) else set()
    reads: dict[str, int] = {}
    for member in reversed(body.instructions()):
        name, shape = member.name, member.shape
        if name in whole and shape:
            reads[name] = reads.get(name, 0) + bytes_of(shape)
        parts = prices[member].cost.reads
        for number, operand in enumerate(member.statement.operands):
            if number in parts:
                reads[operand] = reads.get(operand, 0) + parts[number]
            elif "index" in member.attributes or (_is_bitcast(member) and name not in whole):
                # As much is read of a tuple as of its elements, and of an array as of another view of it.
                reads[operand] = reads.get(operand, 0) + reads.get(name, 0)
            else:
                whole.add(operand)
    return reads


def _written(output: Instruction, prices: Mapping[Instruction, Price]) -> int:
    """Returns the bytes of the output, or only those of the update where that is made in place."""
    source = output
    while _is_bitcast(source) and (viewed := source.operand(0)):
        source = viewed
    return prices[source].cost.writes or (content_bytes(output.shape) if output.shape else 0)


def _is_bitcast(instruction: Instruction) -> bool:
    return instruction.statement.opcode == "bitcast"
