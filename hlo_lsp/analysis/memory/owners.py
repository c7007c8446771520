"""The instruction that answers for a buffer."""

from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer
from hlo_lsp.analysis.provenance.stacking import Run, stacked_by
from hlo_lsp.module.flow import Slot


def owner_of(buffer: LiveBuffer) -> Run:
    own = Run(Slot(buffer.instruction, buffer.element), buffer.calls)
    return own if buffer.kind is BufferKind.ARGUMENT else stacked_by(own)
