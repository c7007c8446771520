"""The statements that HLO text is made of. They are never changed once read."""

from dataclasses import dataclass
from typing import NamedTuple

from hlo_lsp.ir.attributes import NO_ATTRIBUTES, Attributes, Record, Signature
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.text.positions import Span

UNNAMED = "this instruction"
"""Messages use these words for an instruction that has no `name =`."""


class Anonymous(str):
    """The name of something that has none, such as a nested instruction. It equals no other name."""

    __slots__ = ()
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other


def display(name: str) -> str:
    """Returns a name as messages write it."""
    return name if isinstance(name, Anonymous) else f"%{name[:200]}"


class SyntaxFault(NamedTuple):
    message: str
    span: Span
    replacement: str | None = None
    """A quick fix puts this text in place of the span."""
    attribute: str = ""
    """This is set where only this attribute's value is unreadable, so that the rest of the statement is whole."""


@dataclass(slots=True, eq=False)
class Statement:
    text: str
    """The text is whole lines, on which other statements may stand too. Every offset is into it."""
    start: int
    end: int
    fault: SyntaxFault | None
    """Where there is a fault, the other fields hold only what was readable."""


@dataclass(slots=True, eq=False)
class Blank(Statement):
    """Lines with nothing but comments, before the first statement."""


@dataclass(slots=True, eq=False)
class Unreadable(Statement):
    """Text that resembles no statement."""


@dataclass(slots=True, eq=False)
class Elision(Statement):
    """`...`, where someone left instructions out."""


@dataclass(slots=True, eq=False)
class ModuleHeader(Statement):
    name: str
    attributes: Attributes = NO_ATTRIBUTES


@dataclass(slots=True, eq=False)
class TableTitle(Statement):
    title: str


@dataclass(slots=True, eq=False)
class TableRow(Statement):
    value: str | Record | None = None


@dataclass(slots=True, eq=False)
class ComputationHeader(Statement):
    name: str
    """The name is `Anonymous` for a computation that is written inside an attribute."""
    is_entry: bool = False
    signature: Signature | None = None


@dataclass(slots=True, eq=False)
class ComputationEnd(Statement):
    attributes: Attributes = NO_ATTRIBUTES
    is_inline: bool = False


class CalleeName(NamedTuple):
    attribute: str
    name: str


@dataclass(slots=True, eq=False)
class InstructionStatement(Statement):
    """An instruction. Its nested instructions and inline computations are statements of their own, just before it."""

    name: str
    is_root: bool
    shape: Shape | None
    """The shape is None where it was left out, or is unreadable."""
    opcode: str
    operands: tuple[str, ...] = ()
    operand_shapes: tuple[Shape | None, ...] = ()
    """These shapes are written before the operands. The tuple is empty where no operand has one."""
    argument: int | str | None = None
    """The argument is a parameter's number, or the text of a constant's literal."""
    attributes: Attributes = NO_ATTRIBUTES
    callees: tuple[CalleeName, ...] = ()
    predecessors: tuple[str, ...] = ()

    @property
    def is_unnamed(self) -> bool:
        """Tells whether the instruction stands on its own, yet has no `name =`."""
        return self.name.startswith(UNNAMED)
