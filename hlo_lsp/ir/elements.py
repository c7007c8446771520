"""Element types."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache


class ElementKind(StrEnum):
    PRED = "pred"
    SIGNED = "signed integer"
    UNSIGNED = "unsigned integer"
    FLOAT = "floating-point"
    COMPLEX = "complex"
    TOKEN = "token"
    OPAQUE = "opaque"
    TUPLE = "tuple"
    UNKNOWN = "unknown"


INTEGER = (ElementKind.SIGNED, ElementKind.UNSIGNED)
INEXACT = (ElementKind.FLOAT, ElementKind.COMPLEX)
NUMERIC = (*INTEGER, *INEXACT)
ANY_ELEMENT = (ElementKind.PRED, *NUMERIC)


@dataclass(frozen=True, eq=False, repr=False)
class ElementType:
    name: str
    kind: ElementKind
    bits: int = 0
    mantissa_bits: int = 0
    largest: float = 0
    """This is the largest finite value of a floating-point type."""

    def __repr__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.kind is ElementKind.FLOAT

    @property
    def is_integer(self) -> bool:
        return self.kind in INTEGER

    @property
    def is_complex(self) -> bool:
        return self.kind is ElementKind.COMPLEX

    @property
    def storage_bits(self) -> int:
        """Returns the width that conversions count, in which a 6-bit number fills a byte."""
        return 8 if self.bits == 6 else self.bits

    @property
    def component(self) -> "ElementType":
        """Returns the type of the real part."""
        return ELEMENT_TYPES[f"f{self.bits // 2}"] if self.is_complex else self

    def alike(self, other: "ElementType") -> bool:
        """Tells whether the types are equal but for floating-point precision."""
        return self is other or (self.is_float and other.is_float)


_FLOATS = {  # bits, stored mantissa bits, largest finite value
    "f16": (16, 10, 65504.0),
    "bf16": (16, 7, 3.3895313892515355e38),
    "f32": (32, 23, 3.4028234663852886e38),
    "f64": (64, 52, 1.7976931348623157e308),
    "f8e5m2": (8, 2, 57344.0),
    "f8e5m2fnuz": (8, 2, 57344.0),
    "f8e5m3fnu": (8, 3, 114688.0),
    "f8e4m3": (8, 3, 240.0),
    "f8e4m3fn": (8, 3, 448.0),
    "f8e4m3fnuz": (8, 3, 240.0),
    "f8e4m3b11fnuz": (8, 3, 30.0),
    "f8e3m4": (8, 4, 15.5),
    "f8e8m0fnu": (8, 0, 2.0**127),
    "f6e3m2fn": (6, 2, 28.0),
    "f6e2m3fn": (6, 3, 7.5),
    "f4e2m1fn": (4, 1, 6.0),
}
_INTEGER_BITS = (1, 2, 4, 8, 16, 32, 64)

ELEMENT_TYPES = {
    element.name: element
    for element in (
        ElementType("pred", ElementKind.PRED, 8),
        *(ElementType(f"s{bits}", ElementKind.SIGNED, bits) for bits in _INTEGER_BITS),
        *(ElementType(f"u{bits}", ElementKind.UNSIGNED, bits) for bits in _INTEGER_BITS),
        *(ElementType(name, ElementKind.FLOAT, *figures) for name, figures in _FLOATS.items()),
        ElementType("c64", ElementKind.COMPLEX, 64),
        ElementType("c128", ElementKind.COMPLEX, 128),
        ElementType("token", ElementKind.TOKEN),
        ElementType("opaque", ElementKind.OPAQUE),
    )
}
TUPLE = ElementType("tuple", ElementKind.TUPLE)
PRED, S32, U32, U64, BF16, F32, F64, C64, C128 = (
    ELEMENT_TYPES[name] for name in ("pred", "s32", "u32", "u64", "bf16", "f32", "f64", "c64", "c128")
)


@lru_cache(maxsize=256)
def element_type(name: str) -> ElementType:
    """Returns the type of a name. One that XLA lacks is of unknown kind, so that the text around it stays readable."""
    return ELEMENT_TYPES.get(name) or ElementType(name, ElementKind.UNKNOWN)


def higher_precision(first: ElementType, second: ElementType) -> ElementType:
    """Returns the type that wins where XLA combines two: by range, then by mantissa, width and sign."""
    return max(
        first, second, key=lambda t: (t.is_complex, t.largest, t.mantissa_bits, t.bits, t.kind is ElementKind.SIGNED)
    )
