"""What a CPU's library may store inside a fusion. XLA neither allocates that nor reports it."""

from hlo_lsp.analysis.memory.usage import Memory
from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.ir.attributes import Word
from hlo_lsp.module.graph import Instruction

_LIBRARY = Word("kCustom")


def possibly_stored(memory: Memory) -> Instruction | None:
    """Returns the largest value inside a library's fusion, if it is larger than the peak."""
    if memory.interface.on_gpu or not memory.peak:
        return None
    fusions = (each for each in memory.module.with_opcode("fusion") if each.attributes.get("kind", Word) == _LIBRARY)
    bodies = filter(None, (fusion.callee("calls") for fusion in fusions if memory.moments_of(fusion)))
    values = (each for body in bodies for each in body.instructions() if _is_computed_on_cpu(each))
    largest = max(values, key=lambda value: own_bytes(value.shape) or 0, default=None)
    return largest if largest and (own_bytes(largest.shape) or 0) > memory.peak.bytes else None


def _is_computed_on_cpu(value: Instruction) -> bool:
    """Only a TPU's arrays have tiles."""
    return value.opcode != "broadcast" and bool(value.shape and not value.shape.layout.tiles)
