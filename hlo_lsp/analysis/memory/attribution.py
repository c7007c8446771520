"""Live memory, attributed to the sites in the user's program that own it, and added up by any key."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from hlo_lsp.analysis.memory.owners import owner_of
from hlo_lsp.analysis.memory.usage import LiveBuffer
from hlo_lsp.analysis.provenance.grouping import Site, site_of
from hlo_lsp.cancellation import cancellable
from hlo_lsp.ir.shapes import Shape

K = TypeVar("K")


class AttributedBytes(NamedTuple):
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


def attributed_bytes(buffers: Iterable[LiveBuffer]) -> list[AttributedBytes]:
    return [
        AttributedBytes(site_of(owner_of(buffer)), buffer.instruction.statement.opcode, buffer.shape, buffer.bytes)
        for buffer in cancellable(buffers)
    ]


def bytes_by(items: Iterable[AttributedBytes], key: Callable[[AttributedBytes], K]) -> dict[K, int]:
    """Returns the bytes under each key, the largest first."""
    totals: Counter[K] = Counter()
    for item in items:
        totals[key(item)] += item.bytes
    return dict(totals.most_common())
