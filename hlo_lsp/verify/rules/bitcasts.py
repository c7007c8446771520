"""A bitcast moves no data, so it stays on its side of the border between host and device."""

from collections.abc import Iterator

from hlo_lsp.codes import Code
from hlo_lsp.ir.layouts import HOST_MEMORY_SPACE
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.checking import with_remark
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import SHAPE
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.violations import Violation, definitions

BITCAST_MEMORY_SPACE = Code(
    "bitcast-memory-space",
    "A bitcast moves no data, so it cannot bring an array into host memory, S(5), or out of it. A `copy` can.",
    "// hlo-lsp: layout-sensitive\na = f32[4]{0} parameter(0)\nb = f32[4]{0:S(5)} bitcast(a)",
)


@GENERIC.instruction("bitcast", "async-start")
def bitcast_stays_in_its_memory(bitcast: Instruction, options: Options) -> Iterator[Violation]:
    is_wrapped = bitcast.statement.opcode == "bitcast-start"
    source = bitcast.operand(0) if options.layout_sensitive and (is_wrapped or bitcast.opcode == "bitcast") else None
    result = bitcast.shape.at([1]) if is_wrapped and bitcast.shape else bitcast.shape
    if not (source and source.shape and source.shape.is_array and result and result.is_array):
        return
    was_on_host, is_on_host = (s.layout.memory_space == HOST_MEMORY_SPACE for s in (source.shape, result))
    if was_on_host != is_on_host and (is_wrapped or not _may_be_constant(source)):
        message = (
            f"bitcast cannot move data {'into' if is_on_host else 'out of'} host memory, "
            f"but {source} is {source.shape.text()} and the result is {result.text()}"
        )
        message = with_remark(message, "layout_sensitive")
        yield Violation(BITCAST_MEMORY_SPACE, message, bitcast, SHAPE, definitions(source), option="layout_sensitive")


def _may_be_constant(value: Instruction | None) -> bool:
    """Tells whether the value may be a constant or a copy of one, which XLA can place in any memory."""
    while value and value.opcode == "copy":
        value = value.operand(0)
    return value is None or value.opcode == "constant" or bool(value.statement.fault)
