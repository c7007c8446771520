"""The nodes and edges of a picture."""

from dataclasses import dataclass
from enum import StrEnum

from hlo_lsp.codes import Severity
from hlo_lsp.text.positions import Range


class Role(StrEnum):
    """What a node is coloured by."""

    INPUT = "input"
    """An input is a parameter, a constant, or anything else without operands."""
    ROUTE = "route"
    """A route only hands values on."""
    CALL = "call"
    """A call is a fusion, call, loop or conditional."""
    COLLECTIVE = "collective"
    COMPUTE = "compute"
    UNDEFINED = "undefined"


@dataclass(frozen=True)
class Problem:
    severity: Severity
    message: str


@dataclass(frozen=True)
class Link:
    name: str
    range: Range


@dataclass(frozen=True)
class Body(Link):
    attribute: str


@dataclass(frozen=True)
class GraphNode:
    """One box of the picture. Its labels are short and printable."""

    id: str
    name: str
    operation: str
    role: Role
    shape: str = ""
    source: str = ""
    """The source is its line of Python."""
    problems: tuple[Problem, ...] = ()
    hidden_operands: int = 0
    hidden_users: int = 0
    range: Range | None = None
    details: tuple[str, ...] = ()
    """The details are too long for its box."""
    bodies: tuple[Body, ...] = ()


@dataclass(frozen=True)
class GraphEdge:
    from_: str
    to: str
    label: str
    """The label has the operand's numbers, where its user has several."""
    is_control: bool
