"""Writes a selection as a module of its own, in the words of the original."""

from collections.abc import Collection, Iterator, Mapping
from itertools import count, pairwise

from hlo_lsp.analysis.extraction.selection import Selection
from hlo_lsp.analysis.sources import written_source
from hlo_lsp.codes import CODES
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import OFF
from hlo_lsp.module.flow import is_nested
from hlo_lsp.module.graph import Computation, Instruction, Node, in_order
from hlo_lsp.ops.options import SWITCHES
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.printer import INDENT, print_part, print_statement, quoted
from hlo_lsp.syntax.statements import Anonymous, ModuleHeader
from hlo_lsp.syntax.token_stream import TokenKind, tokens_of, within, without_comments
from hlo_lsp.text.positions import Span

_OF_ANY_ENTRY = ("is_scheduled", "replica_count", "num_partitions")
"""The attributes of a module that say nothing about its parameters and result."""


def print_module(region: LiveRegion, selection: Selection, faulty: Collection[Node]) -> str:
    """Nothing is taken over from an operand that is `faulty`, except its shape."""
    parts = [f"{_header(region, selection)}\n{_directive(region)}".rstrip()]
    parts += [_computation(callee) for callee in selection.callees() if not isinstance(callee.name, Anonymous)]
    computation = selection.computation
    if selection.is_whole and computation.header and not isinstance(computation.name, Anonymous):
        parts.append("ENTRY " + _computation(computation))
    else:
        name = "main" if isinstance(computation.name, Anonymous) else computation.name
        parts.append(_block(f"ENTRY %{name} {{", _body(selection, faulty), _end(computation)))
    return "\n\n".join(parts) + "\n"


def _header(region: LiveRegion, selection: Selection) -> str:
    node = region.module.header()
    if not (node and isinstance(statement := node.statement, ModuleHeader)) or statement.fault:
        return "HloModule extracted"
    if selection.is_whole and selection.computation.is_entry:
        return _text(node)
    return _text(node, without=statement.attributes.values.keys() - _OF_ANY_ENTRY)


def _directive(region: LiveRegion) -> str:
    """The options in force, which may have come from the file's name or from an editor."""
    settings, target = region.settings, region.target.name
    words = [f"target={target}"] if target != "generic" or settings.target != "auto" else []
    for switch in SWITCHES:
        if (is_on := getattr(region.options, switch)) or getattr(settings, switch) is not None:
            words.append(("" if is_on else "no-") + switch.replace("_", "-"))
    if not settings.verify:
        words.append("no-verify")
    grades = sorted((code, grade) for code, grade in settings.rules.items() if code in CODES)
    words += [f"{'disable' if grade == OFF else grade}={code}" for code, grade in grades]
    return f"// hlo-lsp: {' '.join(words)}" if words else ""


def _computation(computation: Computation) -> str:
    header = _text(computation.header).removeprefix("ENTRY ") if computation.header else ""
    members = (_text(each, _source_in_place(each)) for each in computation.instructions() if not is_nested(each))
    return _block(header, members, _end(computation))


def _end(computation: Computation) -> str:
    return _text(computation.ends()[0]) if computation.ends() and not isinstance(computation.name, Anonymous) else "}"


def _block(header: str, lines: Iterator[str], end: str) -> str:
    return "\n".join([header, *(INDENT + line for line in lines), end])


def _body(selection: Selection, faulty: Collection[Node]) -> Iterator[str]:
    inputs, numbers = selection.inputs(), count()
    for name, shape in _undefined_operands(selection).items():
        yield f"%{name} = {shape} parameter({next(numbers)})"
    for instruction in in_order(inputs | selection.kept):
        if instruction in inputs:
            yield _as_parameter(instruction, next(numbers), with_sharding=instruction not in faulty)
        elif not is_nested(instruction):
            yield _kept_line(selection, instruction, numbers)


def _kept_line(selection: Selection, instruction: Instruction, numbers: Iterator[int]) -> str:
    spans, changes = outline(instruction.statement), _source_in_place(instruction)
    if instruction.opcode == "parameter" and spans.arguments:
        changes[spans.arguments] = str(next(numbers))
    predecessors = _predecessors_among(selection.kept, instruction)
    if predecessors and (attribute := spans.attribute("control-predecessors")):
        changes[attribute.value] = "{" + ", ".join(predecessors) + "}"
    text = _text(instruction, changes, without=() if predecessors else ("control-predecessors",))
    text = text.removeprefix("ROOT ")
    if instruction.statement.is_unnamed:
        text = f"%result = {text}"
    return f"ROOT {text}" if instruction is selection.root else text


def _undefined_operands(selection: Selection) -> dict[str, str]:
    """The operands that an excerpt does not define, but gives the shapes of."""
    computation = selection.computation
    statements = (instruction.statement for instruction in in_order(selection.kept) if computation.is_excerpt)
    typed = (pair for s in statements for pair in zip(s.operands, s.operand_shapes, strict=False))
    return {name: shape.text() for name, shape in typed if shape and name and name not in computation.names()}


def _as_parameter(operand: Instruction, number: int, *, with_sharding: bool) -> str:
    sharding = outline(operand.statement).attribute("sharding") if with_sharding else None
    attributes = f", {print_part(operand.statement, Span(sharding.key.start, sharding.value.end))}" if sharding else ""
    return f"%{operand.name} = {operand.shape!r} parameter({number}){attributes}"


def _predecessors_among(kept: Collection[Instruction], instruction: Instruction) -> list[str]:
    """One that was undefined stays, as the fault that it is."""
    statement = instruction.statement
    attribute = outline(statement).attribute("control-predecessors")
    written = zip(attribute.items if attribute else (), statement.predecessors, strict=False)
    spans = (span for span, name in written if (found := instruction.resolve(name)) is None or found in kept)
    return [span.of(statement.text) for span in spans]


def _source_in_place(instruction: Instruction) -> dict[Span, str]:
    """Names the Python line itself, since the stack frame tables stay behind."""
    statement = instruction.statement
    metadata = outline(statement).attribute("metadata") if "stack_frame_id=" in statement.text else None
    tokens = without_comments(within(tokens_of(statement), metadata.value)) if metadata else []
    fields = {key.text: Span(key.start, value.end) for key, value in pairwise(tokens) if key.kind is TokenKind.KEY}
    if not (frame_id := fields.get("stack_frame_id=")):
        return {}
    source = written_source(instruction)
    if not (source and source.stack) or "source_file=" in fields:
        return {frame_id: ""}
    return {frame_id: f"source_file={quoted(source.stack[0].file)} source_line={source.stack[0].line}"}


def _text(node: Node, replacing: Mapping[Span, str] | None = None, without: Collection[str] = ()) -> str:
    return print_statement(node.statement, replacing=replacing, without=without, comments=False, escapes=True)
