"""The partitioner warns that it gets from one sharding to another only through the whole array."""

import math
import re
from typing import NamedTuple

from hlo_lsp.analysis.shardings import sharding_in_words
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.inputs.messages.buffers import ReportedBuffer, quoted_at
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind, Warned
from hlo_lsp.ir.shapes import Shape, array
from hlo_lsp.ir.shardings import NamedSharding, TiledSharding
from hlo_lsp.ir.sizes import unpadded_bytes
from hlo_lsp.ir.tilings import Leaf, tiling_of
from hlo_lsp.syntax.parser import read_piece
from hlo_lsp.text.wording import byte_size

_MINOR_BYTES = 1 << 20
_REMATERIALIZATION = re.compile(
    r"(?>.*?Involuntary full rematerialization.{0,80}? from sharding )(?>(\{.*?\}) to )(\{.*?\}) "
    r"(?:without|efficiently)(?:.{0,80}?HLO operation:? )?"
)


class _Resharding(NamedTuple):
    piece: ReportedBuffer
    old: Leaf
    new: Leaf


def _facts(text: str) -> list[_Resharding]:
    lines = text.split("\n")
    return [
        _Resharding(quoted_at(lines, number, found.end() if "HLO operation" in found[0] else None)[0], old, new)
        for number, line in enumerate(lines)
        if (found := _REMATERIALIZATION.match(line)) and (old := _sharding(found[1])) and (new := _sharding(found[2]))
    ]


def _warning(resharding: _Resharding) -> Warned:
    piece, old, new = resharding
    whole = piece.shape and _whole(piece.shape, old)
    size = (whole and unpadded_bytes(whole)) or 0
    if piece.shape and piece.shape.is_array and not (whole and _whole(piece.shape, new)):
        fact = (
            "XLA finds no direct way between two shardings, so every device gets all of an array first. The warning "
            f"quotes {piece.shape} ({byte_size(piece.bytes)}) with shardings that do not fit its rank"
        )
        return Warned("resharding", piece, fact, Remedy.AGREE_ON_SHARDING, piece.bytes, piece.bytes < _MINOR_BYTES)
    fact = (
        f"An array is {sharding_in_words(old)}; but it is needed {sharding_in_words(new)}. "
        "XLA finds no direct way, so every device gets all of it first"
    )
    if size:
        fact += f": {byte_size(size)} ({whole})"
        if size > piece.bytes:
            fact += f", in place of its own {byte_size(piece.bytes)}"
    else:
        fact += "; the message does not give its size"
    return Warned("resharding", piece, fact, Remedy.AGREE_ON_SHARDING, size, is_minor=size < _MINOR_BYTES)


def _sharding(text: str) -> Leaf | None:
    pair = read_piece(f"sharding={text}", "attribute")
    return pair[1] if pair and isinstance(pair[1], TiledSharding | NamedSharding) else None


def _whole(piece: Shape, sharding: Leaf) -> Shape | None:
    """Returns the whole array's shape from that of one device's piece. An uneven split includes its padding."""
    tiling = tiling_of(sharding)
    if not (tiling and piece.is_array):
        return None
    splits = tiling.splits or (1,) * piece.rank
    return (
        array(piece.element_type, map(math.prod, zip(piece.dims, splits, strict=True)))
        if len(splits) == piece.rank
        else None
    )


FULL_REMATERIALIZATION = MessageKind(
    re.compile("Involuntary full rematerialization"),
    _facts,
    lambda reshardings, _: Conclusion(warnings=list(map(_warning, reshardings))),
)
