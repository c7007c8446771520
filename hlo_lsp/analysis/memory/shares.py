"""Live memory, shared out to the sites in the user's program that own it, and added up by any key."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from hlo_lsp.analysis.grouping import Site
from hlo_lsp.analysis.memory.oom_buffers import ReportedBuffer
from hlo_lsp.analysis.memory.owners import owning_run
from hlo_lsp.analysis.memory.usage import BufferKind, LiveBuffer
from hlo_lsp.analysis.op_names import Label, Phase, pytree_path, read_op_name
from hlo_lsp.analysis.scopes import Context
from hlo_lsp.analysis.sources import Source
from hlo_lsp.cancellation import cancellable
from hlo_lsp.ir.shapes import Shape

K = TypeVar("K")


class MemoryShare(NamedTuple):
    site: Site
    opcode: str | None
    shape: Shape | None
    bytes: int

    @property
    def is_tuple(self) -> bool:
        return bool(self.shape and self.shape.is_tuple)

    @property
    def element_type(self) -> str | None:
        return self.shape.element_type.name if self.shape and not self.is_tuple else None


def memory_shares(buffers: Iterable[LiveBuffer]) -> list[MemoryShare]:
    return [
        MemoryShare(owning_run(buffer).site, buffer.instruction.statement.opcode, buffer.shape, buffer.bytes)
        for buffer in cancellable(buffers)
    ]


def reported_share(buffer: ReportedBuffer) -> MemoryShare:
    source = buffer.source or Source("", ())
    is_argument = buffer.kind is BufferKind.ARGUMENT
    label = Label(pytree_path(source.op_name), Phase.ARGUMENT) if is_argument else read_op_name(source.op_name)
    return MemoryShare(Site(source.frame, Context(label)), buffer.opcode, buffer.shape, buffer.bytes)


def bytes_by(shares: Iterable[MemoryShare], key: Callable[[MemoryShare], K]) -> dict[K, int]:
    """The largest first."""
    totals: Counter[K] = Counter()
    for share in shares:
        totals[key(share)] += share.bytes
    return dict(totals.most_common())
