"""An instruction's attributes, and the kinds of value that have no file of their own."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from hlo_lsp.ir.shapes import Shape, ShapeIndex

T = TypeVar("T")


@dataclass(frozen=True)
class Word:
    """A bare word, such as `kLoop`."""

    text: str


@dataclass(frozen=True)
class Record:
    """Fields in braces, as in `{name=value name=value}`."""

    fields: tuple[tuple[str, object], ...]

    def get(self, name: str, kind: type[T]) -> T | None:
        return next((value for key, value in self.fields if key == name and isinstance(value, kind)), None)


@dataclass(frozen=True)
class Opaque:
    """A value of no known form: fine for an attribute that we do not know, wrong for any other."""

    text: str


@dataclass(frozen=True)
class Bulk:
    """Stands for well-formed `metadata` and the like, which no rule reads. `attribute_value` builds it."""


@dataclass(frozen=True)
class Invalid:
    """Stands for a value that fits the grammar but makes no sense."""

    reason: str
    is_unknown: bool = False
    """If this is set, the value holds something that a newer XLA may know."""


@dataclass(frozen=True)
class Names:
    """Stands for names of computations or instructions, which the statement holds."""

    count: int


@dataclass(frozen=True)
class TypedLiteral:
    """The `literal` of a custom call: each array's shape and data."""

    arrays: tuple[tuple[Shape, str], ...]


class Alias(NamedTuple):
    output: ShapeIndex
    source: int
    """The source is the number of the operand or parameter."""
    source_index: ShapeIndex
    kind: str = ""


@dataclass(frozen=True)
class Aliases:
    entries: tuple[Alias, ...]


@dataclass(frozen=True)
class Donors:
    entries: tuple[tuple[int, ShapeIndex], ...]


@dataclass(frozen=True)
class Origin:
    """The tuple indices for which `origin` names an array; None for `[synthetic_call]`."""

    leaves: tuple[ShapeIndex, ...] | None


class Signature(NamedTuple):
    parameters: tuple[Shape, ...]
    result: Shape

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.parameters))}) -> {self.result}"


class Attributes:
    """An instruction's attribute values by name. They compare by identity: the same text gives the same object."""

    __slots__ = ("repeated", "twin", "values")

    def __init__(self, pairs: Iterable[tuple[str, object]] = ()) -> None:
        written = list(pairs)
        self.values = dict(written)
        self.twin: Attributes | None = None
        """The twin differs from these attributes only in the number of a channel, and so gets the same verdicts."""
        self.repeated: tuple[str, ...] = ()
        if len(self.values) < len(written):
            self.repeated = tuple(name for name, n in Counter(name for name, _ in written).items() if n > 1)

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __repr__(self) -> str:
        return f"Attributes({self.values}, repeated={self.repeated})"

    def get(self, name: str, kind: type[T]) -> T | None:
        """Returns the value, if it is there and of that kind."""
        value = self.values.get(name)
        return value if isinstance(value, kind) else None

    def on_channel(self, channel: int) -> "Attributes":
        other = Attributes()
        other.values, other.twin = self.values | {"channel_id": channel}, self
        return other

    def frontend(self, name: str) -> str | None:
        """Returns one of the `frontend_attributes`, if it is there."""
        record = self.get("frontend_attributes", Record)
        return record.get(name, str) if record else None


NO_ATTRIBUTES = Attributes()
BULK = Bulk()


class Metadata(NamedTuple):
    """An instruction's `metadata`. A field that is left out is empty, or 0."""

    op_type: str = ""
    op_name: str = ""
    source_file: str = ""
    source_line: int = 0
    stack_frame_id: int = 0
