"""Writes a selection as a module of its own, in the words of the original."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import count

from hlo_lsp.analysis.selection import Selection, is_nested
from hlo_lsp.analysis.sources import written_source
from hlo_lsp.codes import CODES
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import OFF
from hlo_lsp.module.graph import Computation, Instruction, Node, in_order
from hlo_lsp.ops.options import SWITCHES
from hlo_lsp.syntax.outline import Outline, outline
from hlo_lsp.syntax.statements import Anonymous, ModuleHeader
from hlo_lsp.syntax.token_stream import trimmed
from hlo_lsp.text.positions import Span

_OF_ANY_ENTRY = ("is_scheduled", "replica_count", "num_partitions")
"""The attributes of a module that say nothing about its parameters and result."""
_FRAME_ID = re.compile(r'"(?:[^"\\]|\\.)*"|(stack_frame_id=\d+)')
_ROOT = re.compile(r"^ROOT\s+")

_Change = tuple[Span, str]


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
    kept = (spans for spans in outline(statement).attributes if spans.name in _OF_ANY_ENTRY)
    return f"HloModule {statement.name}" + "".join(f", {a.name}={a.value.of(statement.text)}" for a in kept)


def _directive(region: LiveRegion) -> str:
    """The options in force, which may have come from the file's name or from an editor."""
    settings, target = region.settings, region.target.name
    words = [f"target={target}"] if target != "generic" or settings.target != "auto" else []
    for switch in SWITCHES:
        if (is_on := getattr(region.options, switch)) or getattr(settings, switch) is not None:
            words.append("no-" * (not is_on) + switch.replace("_", "-"))
    words += ["no-verify"] * (not settings.verify)
    grades = sorted((code, grade) for code, grade in settings.rules.items() if code in CODES)
    words += [f"{'disable' if grade == OFF else grade}={code}" for code, grade in grades]
    return f"// hlo-lsp: {' '.join(words)}" if words else ""


def _computation(computation: Computation) -> str:
    header = re.sub(r"^ENTRY\s+", "", _text(computation.header)) if computation.header else ""
    members = (_instruction(member) for member in computation.instructions() if not is_nested(member))
    return _block(header, members, _end(computation))


def _end(computation: Computation) -> str:
    return _text(computation.ends()[0]) if computation.ends() and not isinstance(computation.name, Anonymous) else "}"


def _block(header: str, lines: Iterator[str], end: str) -> str:
    return "\n".join([header, *(f"  {line}" for line in lines), end])


def _body(selection: Selection, faulty: Collection[Node]) -> Iterator[str]:
    inputs, numbers = selection.inputs(), count()
    for name, shape in _typed_strangers(selection).items():
        yield f"%{name} = {shape} parameter({next(numbers)})"
    for instruction in in_order(inputs | selection.kept):
        if instruction in inputs:
            yield _as_parameter(instruction, next(numbers), with_sharding=instruction not in faulty)
        elif not is_nested(instruction):
            spans = outline(instruction.statement)
            changes = _predecessors_among(selection.kept, instruction, spans)
            if instruction.opcode == "parameter" and spans.arguments:
                changes.append((spans.arguments, str(next(numbers))))
            text = _instruction(instruction, changes)
            name = "%result = " * instruction.statement.is_unnamed
            yield "ROOT " * (instruction is selection.root) + name + _ROOT.sub("", text)


def _typed_strangers(selection: Selection) -> dict[str, str]:
    """The operands that an excerpt does not define, but gives the shapes of."""
    computation = selection.computation
    statements = (instruction.statement for instruction in in_order(selection.kept) if computation.is_excerpt)
    typed = (pair for s in statements for pair in zip(s.operands, s.operand_shapes, strict=False))
    return {name: shape.text() for name, shape in typed if shape and name and name not in computation.names()}


def _as_parameter(operand: Instruction, number: int, *, with_sharding: bool) -> str:
    sharding = outline(operand.statement).attribute("sharding") if with_sharding else None
    attributes = f", sharding={sharding.value.of(operand.statement.text)}" if sharding else ""
    return f"%{operand.name} = {operand.shape!r} parameter({number}){attributes}"


def _predecessors_among(kept: Collection[Instruction], instruction: Instruction, spans: Outline) -> list[_Change]:
    """Drops the control predecessors that are left out. One that was undefined stays, as the fault that it is."""
    attribute, text = spans.attribute("control-predecessors"), instruction.statement.text
    if not attribute:
        return []
    written = zip(attribute.items, instruction.statement.predecessors, strict=False)
    names = [span.of(text) for span, name in written if (found := instruction.resolve(name)) is None or found in kept]
    if names:
        return [(attribute.value, "{" + ", ".join(names) + "}")]
    return [(Span(text.rfind(",", 0, attribute.key.start), attribute.value.end), "")]


def _instruction(instruction: Instruction, changes: Collection[_Change] = ()) -> str:
    return _text(instruction, [*changes, *_source_in_place(instruction)])


def _source_in_place(instruction: Instruction) -> list[_Change]:
    """Names the Python line itself, since the stack frame tables stay behind."""
    text = instruction.statement.text
    metadata = outline(instruction.statement).attribute("metadata") if "stack_frame_id=" in text else None
    frame_id = metadata and next((f for f in _FRAME_ID.finditer(text, *metadata.value) if f[1]), None)
    if not (metadata and frame_id):
        return []
    source, start = written_source(instruction), frame_id.start()
    if not (source and source.stack) or "source_file=" in metadata.value.of(text):
        return [(Span(start - (text[start - 1] == " "), frame_id.end()), "")]
    file, line, _ = source.stack[0]
    return [(Span(*frame_id.span()), f"source_file={json.dumps(file, ensure_ascii=False)} source_line={line}")]


def _text(node: Node, changes: Collection[_Change] = ()) -> str:
    text = node.statement.text
    position, end = trimmed(text, node.statement.start, node.statement.end)
    pieces = []
    for span, replacement in sorted(changes):
        pieces += [text[position : span.start], replacement]
        position = span.end
    return "".join(pieces) + text[position:end]
