"""The geometry of windows, convolutions, slices and padding."""

from dataclasses import dataclass
from typing import NamedTuple


class WindowDimension(NamedTuple):
    size: int
    stride: int
    pad_low: int
    pad_high: int
    base_dilation: int
    window_dilation: int
    is_reversed: bool


@dataclass(frozen=True)
class Window:
    dimensions: tuple[WindowDimension, ...] = ()


@dataclass(frozen=True)
class DimLabels:
    """`b01f_01io->b01f`: one character for each dimension of the input, the kernel and the output."""

    input: str
    kernel: str
    output: str


class SliceRange(NamedTuple):
    start: int
    limit: int
    stride: int = 1


@dataclass(frozen=True)
class Slices:
    ranges: tuple[SliceRange, ...]


class PadAmounts(NamedTuple):
    low: int
    high: int
    interior: int = 0


@dataclass(frozen=True)
class Padding:
    dimensions: tuple[PadAmounts, ...]
