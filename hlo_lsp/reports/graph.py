"""What a drawing of a neighbourhood says. DOT and the editor's picture both show this."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from pathlib import PureWindowsPath
from typing import NamedTuple

from hlo_lsp.analysis.neighbourhood import MOST_NODES, Edge, Neighbourhood, Undefined, Vertex, key_of
from hlo_lsp.analysis.sources import Frame, source_of
from hlo_lsp.codes import Severity
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.ir.attributes import Word
from hlo_lsp.module.flow import forwarded, runs_of
from hlo_lsp.module.graph import Computation, Instruction, Node
from hlo_lsp.ops.traits import Runs, Trait
from hlo_lsp.syntax.statements import display
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import count, shorten

_LONGEST_LABEL = 36


class NodeRole(StrEnum):
    """What a box is coloured by."""

    INPUT = "input"
    """A parameter, a constant, or anything else without operands."""
    ROUTE = "route"
    """It only hands values on."""
    CALL = "call"
    """A fusion, call, loop or conditional."""
    COLLECTIVE = "collective"
    COMPUTE = "compute"
    UNDEFINED = "undefined"


class Problem(NamedTuple):
    severity: Severity
    message: str


class Box(NamedTuple):
    """Its labels are short, and printable."""

    vertex: Vertex
    key: str
    name: str
    operation: str
    role: NodeRole
    shape: str = ""
    source: str = ""
    """Its line of Python."""
    problems: Sequence[Problem] = ()
    hidden_operands: int = 0
    hidden_users: int = 0


class Arrow(NamedTuple):
    source: str
    user: str
    label: str
    """The operand's numbers, where its user has several."""
    is_control: bool


class Drawing:
    def __init__(self, region: LiveRegion, neighbourhood: Neighbourhood) -> None:
        self.neighbourhood = neighbourhood
        self.computation = neighbourhood.centre.computation
        self._problems: defaultdict[Node, list[Problem]] = defaultdict(list)
        for finding, severity in region.graded():
            if severity in (Severity.ERROR, Severity.WARNING):
                self._problems[finding.node].append(Problem(severity, printable(finding.message)))

    def boxes(self) -> list[Box]:
        return list(map(self._box, self.neighbourhood.vertices))

    def arrows(self) -> list[Arrow]:
        return list(map(_arrow, self.neighbourhood.edges()))

    def notes(self) -> list[str]:
        """What the drawing lacks."""
        notes = []
        if left_out := self.neighbourhood.left_out:
            notes.append(f"Only the nearest {MOST_NODES} are drawn, leaving out {count(left_out, 'instruction')}.")
        if unread := sum(not isinstance(flaw, Instruction) for flaw in self.computation.flaws()):
            notes.append(f"The text of {self.computation} has {count(unread, 'gap')}, which may hide more.")
        return notes

    def _box(self, vertex: Vertex) -> Box:
        if isinstance(vertex, Undefined):
            return Box(vertex, key_of(vertex), _label(display(vertex.name)), "not defined", NodeRole.UNDEFINED)
        return Box(
            vertex=vertex,
            key=key_of(vertex),
            name=_label(f"ROOT {vertex}" if vertex.is_root else str(vertex)),
            operation=_label(_operation(vertex)),
            shape=_label(str(vertex.shape or "unknown shape")),
            source=_label(_line_of_python(vertex)),
            role=_role(vertex),
            problems=self._problems[vertex],
            hidden_operands=self.neighbourhood.hidden_operands(vertex),
            hidden_users=self.neighbourhood.hidden_users(vertex),
        )


def bodies_of(instruction: Instruction) -> list[tuple[str, Computation]]:
    """Each computation that it names and that has instructions, with the attribute that names it."""
    module = instruction.computation.module
    named = ((attribute, module.computation_named(name)) for attribute, name in instruction.statement.callees)
    return [(attribute, body) for attribute, body in named if body and body.root()]


def _operation(instruction: Instruction) -> str:
    """The opcode, with the one thing that tells most about this use of it."""
    statement, attributes = instruction.statement, instruction.attributes
    if statement.argument is not None:
        return f"{statement.opcode}({' '.join(str(statement.argument)[:200].split())})"
    word = attributes.get("kind", Word) or attributes.get("direction", Word)
    detail = word.text if word else attributes.get("custom_call_target", str) or attributes.get("index", int)
    return statement.opcode if detail is None else f"{statement.opcode} {detail}"


def _line_of_python(instruction: Instruction) -> str:
    source = source_of(instruction)
    frame = source.frame if source else None
    # A Windows path splits at either kind of slash.
    return str(Frame(PureWindowsPath(frame.file).name, frame.line)) if frame else ""


def _role(instruction: Instruction) -> NodeRole:
    if Trait.COLLECTIVE in instruction.declaration.operation.traits:
        return NodeRole.COLLECTIVE
    if instruction.statement.callees and runs_of(instruction) is not Runs.PER_ELEMENT:
        return NodeRole.CALL
    if not instruction.statement.operands:
        return NodeRole.INPUT
    return NodeRole.ROUTE if any(not route.is_copy for route in forwarded(instruction)) else NodeRole.COMPUTE


def _arrow(edge: Edge) -> Arrow:
    numbers = ",".join(map(str, edge.numbers)) if len(edge.user.statement.operands) > 1 else ""
    return Arrow(key_of(edge.source), key_of(edge.user), shorten(numbers, 12), is_control=not edge.numbers)


def _label(text: str) -> str:
    """Cut in the middle, since names differ at their ends."""
    if len(text) > _LONGEST_LABEL:
        text = f"{text[: _LONGEST_LABEL - 11]}…{text[-10:]}"
    return printable(text)
