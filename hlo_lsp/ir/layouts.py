"""How an array lies in memory."""

from typing import NamedTuple

HOST_MEMORY_SPACE = 5
COMBINED = -(2**63)
"""This stands for a `*` in a tile: that dimension is merged into the next."""
WHOLE = COMBINED + 1
"""This stands for a `d` in a tile, which is then as long as that dimension."""
TILE_SIGNS = {COMBINED: "*", WHOLE: "d"}


class Layout(NamedTuple):
    order: tuple[int, ...]
    """The order lists the dimensions from the fastest-varying to the slowest."""
    tiles: tuple[tuple[int, ...], ...] = ()
    tail_alignment: int = 1
    index_type: str = ""
    pointer_type: str = ""
    element_bits: int = 0
    memory_space: int = 0
    splits: tuple[tuple[int, tuple[int, ...]], ...] = ()
    physical_shape: str = ""
    metadata_bytes: int = 0
    unknown: str = ""
    """These fields, which XLA does not have, are kept as they were written."""

    def __str__(self) -> str:
        tiles = "".join(f"({_commas(tile)})" for tile in self.tiles)
        splits = "".join(f"({dimension}:{_commas(points)})" for dimension, points in self.splits)
        details = [
            tiles and f"T{tiles}",
            self.tail_alignment != 1 and f"L({self.tail_alignment})",
            self.index_type and f"#({self.index_type})",
            self.pointer_type and f"*({self.pointer_type})",
            self.element_bits and f"E({self.element_bits})",
            self.memory_space and f"S({self.memory_space})",
            splits and f"SC{splits}",
            self.physical_shape and f"P({self.physical_shape})",
            self.metadata_bytes and f"M({self.metadata_bytes})",
            self.unknown,
        ]
        text = "".join(str(detail) for detail in details if detail)
        return "{" + _commas(self.order) + (text and f":{text}") + "}"


def default_layout(rank: int) -> Layout:
    return Layout(tuple(range(rank - 1, -1, -1)))


def _commas(numbers: tuple[int, ...]) -> str:
    return ",".join(TILE_SIGNS.get(number) or str(number) for number in numbers)
