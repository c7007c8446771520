"""The picture of the instructions around one. An editor draws it, and its text is Graphviz's DOT."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from hlo_lsp.analysis.neighbourhood import MOST_NODES, Edge, Neighbourhood, Undefined, Vertex, key_of
from hlo_lsp.analysis.provenance.sources import Frame, source_of
from hlo_lsp.codes import Severity
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.ir.attributes import Word
from hlo_lsp.module.flow import forwarded, runs_of
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.ops.traits import Runs, Trait
from hlo_lsp.reports.graph.dot import in_dot
from hlo_lsp.reports.graph.parts import Body, GraphEdge, GraphNode, Link, Problem, Role
from hlo_lsp.reports.report import Report
from hlo_lsp.reports.terminal import Style
from hlo_lsp.syntax.statements import display
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import count, shorten

_LONGEST_LABEL = 36
_MOST_CALLERS = 20


@dataclass(frozen=True, repr=False)
class GraphReport(Report):
    computation: str
    callers: list[Link]
    caller_count: int
    centre: str
    is_body: bool
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    left_out: int
    notes: list[str]
    """The notes say what the picture lacks."""

    def complaints(self) -> list[str]:
        return self.notes

    def sections(self, style: Style) -> Iterator[str]:
        yield in_dot([f"in {self.computation}", *self.notes], self.nodes, self.edges, self.centre)


def graph_report(region: LiveRegion, neighbourhood: Neighbourhood, *, is_body: bool = False) -> GraphReport:
    problems: defaultdict[Node | Undefined, list[Problem]] = defaultdict(list)
    for violation, severity in region.graded():
        if severity in (Severity.ERROR, Severity.WARNING):
            problems[violation.node].append(Problem(severity, printable(violation.message)))
    computation = neighbourhood.centre.computation
    callers = computation.callers()
    return GraphReport(
        computation=str(computation),
        callers=[Link(str(caller), region.range_of(caller)) for caller in callers[:_MOST_CALLERS]],
        caller_count=len(callers),
        centre=key_of(neighbourhood.centre),
        is_body=is_body,
        nodes=[_node(region, neighbourhood, vertex, problems[vertex]) for vertex in neighbourhood.vertices],
        edges=list(map(_edge, neighbourhood.edges())),
        left_out=neighbourhood.left_out,
        notes=list(_notes(neighbourhood)),
    )


def _notes(neighbourhood: Neighbourhood) -> Iterator[str]:
    computation = neighbourhood.centre.computation
    if left_out := neighbourhood.left_out:
        yield f"Only the nearest {MOST_NODES} are drawn, leaving out {count(left_out, 'instruction')}."
    if unread := sum(not isinstance(flaw, Instruction) for flaw in computation.flaws()):
        yield f"The text of {computation} has {count(unread, 'gap')}, which may hide more."


def _node(region: LiveRegion, neighbourhood: Neighbourhood, vertex: Vertex, problems: Sequence[Problem]) -> GraphNode:
    if isinstance(vertex, Undefined):
        return GraphNode(key_of(vertex), _label(display(vertex.name)), "not defined", Role.UNDEFINED)
    source = source_of(vertex)
    frame = source.frame if source else None
    written = f"{vertex} = {shorten(vertex.shape.text() if vertex.shape else '?', 300)} {vertex.statement.opcode}"
    details = written, str(frame or source.op_name) if source else ""
    return GraphNode(
        id=key_of(vertex),
        name=_label(f"ROOT {vertex}" if vertex.is_root else str(vertex)),
        operation=_label(_operation(vertex)),
        role=_role(vertex),
        shape=_label(str(vertex.shape or "unknown shape")),
        # A Windows path splits at either kind of slash.
        source=_label(str(Frame(PureWindowsPath(frame.file).name, frame.line))) if frame else "",
        problems=tuple(problems),
        hidden_operands=neighbourhood.hidden_operands(vertex),
        hidden_users=neighbourhood.hidden_users(vertex),
        range=region.range_of(vertex),
        details=tuple(printable(shorten(line, 600)) for line in details if line),
        bodies=tuple(_bodies(region, vertex)),
    )


def _bodies(region: LiveRegion, instruction: Instruction) -> Iterator[Body]:
    """Yields each computation that it names and that has instructions."""
    for attribute, name in instruction.statement.callees:
        if (body := region.module.computation_named(name)) and body.header and body.root():
            yield Body(str(body), region.range_of(body.header), attribute)


def _operation(instruction: Instruction) -> str:
    """Returns the opcode, with the one thing that tells most about this use of it."""
    statement, attributes = instruction.statement, instruction.attributes
    if statement.argument is not None:
        return f"{statement.opcode}({' '.join(str(statement.argument)[:200].split())})"
    word = attributes.get("kind", Word) or attributes.get("direction", Word)
    detail = word.text if word else attributes.get("custom_call_target", str) or attributes.get("index", int)
    return statement.opcode if detail is None else f"{statement.opcode} {detail}"


def _role(instruction: Instruction) -> Role:
    if Trait.COLLECTIVE in instruction.declaration.operation.traits:
        return Role.COLLECTIVE
    if instruction.statement.callees and runs_of(instruction) is not Runs.PER_ELEMENT:
        return Role.CALL
    if not instruction.statement.operands:
        return Role.INPUT
    return Role.ROUTE if any(not route.is_copy for route in forwarded(instruction)) else Role.COMPUTE


def _edge(edge: Edge) -> GraphEdge:
    numbers = ",".join(map(str, edge.numbers)) if len(edge.user.statement.operands) > 1 else ""
    return GraphEdge(key_of(edge.source), key_of(edge.user), shorten(numbers, 12), is_control=not edge.numbers)


def _label(text: str) -> str:
    """Returns a short, printable label. A long text is cut in the middle, since names differ at their ends."""
    if len(text) > _LONGEST_LABEL:
        text = f"{text[: _LONGEST_LABEL - 11]}…{text[-10:]}"
    return printable(text)
