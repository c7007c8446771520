"""Why a tiled array is mostly padding, and which order of its dimensions would waste less."""

from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sizes import stored_bytes, unpadded_bytes
from hlo_lsp.text.wording import braced, byte_size, shorten

_MOST_TILED = 2
"""Orders are tried only for tiles of up to this rank, which is all that TPUs use."""


class PaddingCause(NamedTuple):
    shape: Shape
    dimension: int
    """This dimension grows by the largest factor."""
    size: int
    padded_size: int
    better: Shape | None
    """The same array with the same tiles, in the order that takes the least. None where no order takes less."""

    def in_words(self, name: str) -> str:
        padded = f"padded from {self.size:,} to {self.padded_size:,}"
        cause = f"{name} is mostly padding: dimension {self.dimension} of {shorten(str(self.shape), 60)} is {padded}."
        if not (better := self.better):
            return cause
        order, size = braced(better.layout.order), byte_size(stored_bytes(better) or 0)
        return f"{cause} In the order {order} it would take {size}."


@lru_cache(maxsize=1024)
def padding_cause(shape: Shape) -> PaddingCause | None:
    """Returns None unless over half of it is padding, and a dimension is to blame."""
    layout, stored = shape.layout, stored_bytes(shape)
    if not (stored and layout.tiles and sorted(layout.order) == list(range(shape.rank))):
        return None
    tile = layout.tiles[0]
    if stored <= 2 * (unpadded_bytes(shape) or 0) or min(tile, default=0) < 1:
        return None
    steps = zip(layout.order, reversed(tile), strict=False)
    grown = [PaddingCause(shape, d, shape.dims[d], -(-shape.dims[d] // step) * step, None) for d, step in steps]
    worst = max(grown, key=lambda cause: cause.padded_size / cause.size, default=None)
    if not worst or worst.padded_size == worst.size:
        return None
    best = _smallest_order(shape, len(grown)) if len(grown) <= _MOST_TILED else shape
    return worst._replace(better=best) if (stored_bytes(best) or 0) < stored else worst


def _smallest_order(shape: Shape, tiled: int) -> Shape:
    order = shape.layout.order
    orders = ((*minor, *(d for d in order if d not in minor)) for minor in permutations(order, tiled))
    candidates = (shape.with_layout(shape.layout._replace(order=order)) for order in orders)
    return min(candidates, key=lambda candidate: stored_bytes(candidate) or 0)
