"""Writes a selection as a module of its own, in the words of the original."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count, pairwise

from hlo_lsp.analysis.extraction.selection import Selection, callees_of
from hlo_lsp.analysis.provenance.sources import written_source
from hlo_lsp.cancellation import cancellable
from hlo_lsp.codes import CODES
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import OFF
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import is_nested
from hlo_lsp.module.graph import Computation, Instruction, Module, Node, in_order
from hlo_lsp.ops.options import SWITCHES
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.printer import INDENT, print_part, print_statement, quoted
from hlo_lsp.syntax.statements import Anonymous, ModuleHeader
from hlo_lsp.syntax.token_stream import TokenKind, tokens_of, within, without_comments
from hlo_lsp.text.positions import Span

_OF_ANY_ENTRY = ("is_scheduled", "replica_count", "num_partitions")
"""The attributes of a module that say nothing about its parameters and result."""

Rewritten = Mapping[Instruction, Sequence[str]]
"""For some instructions, the lines that take their place."""


def print_module(region: LiveRegion, selection: Selection, faulty: Collection[Node] = ()) -> str:
    """Returns the selection's text. Nothing is taken over from an operand that is `faulty`, except its shape."""
    computation = selection.computation
    if selection.is_whole and computation.header and not isinstance(computation.name, Anonymous):
        entry = _computation(computation, {})
    else:
        name = "main" if isinstance(computation.name, Anonymous) else computation.name
        entry = _block(f"%{name} {{", _body(selection, faulty), _end(computation))
    header = _header(region, is_whole=selection.is_whole and computation.is_entry)
    return _module(region, header, callees_of(selection.kept), {}, entry)


def print_rewritten(
    region: LiveRegion, entry: Computation, rewritten: Rewritten, gone: Collection[Instruction] = ()
) -> str:
    """Returns the whole module with other lines for some instructions, and without what only those `gone` call."""
    callees = callees_of(entry.instructions(), without=gone)
    return _module(region, _header(region, is_whole=True), callees, rewritten, _computation(entry, rewritten))


def print_instruction(
    instruction: Instruction,
    kept: Collection[Instruction],
    replacing: Mapping[Span, str] | None = None,
    without: Collection[str] = (),
) -> str:
    """Returns its line without `ROOT`, and with only those of its control predecessors that are kept."""
    statement = instruction.statement
    if not (replacing or without or statement.predecessors):
        text = _as_written(instruction)
    else:
        changes = {**({} if "metadata" in without else _source_in_place(instruction)), **(replacing or {})}
        predecessors = _predecessors_among(kept, instruction)
        if predecessors and (attribute := outline(statement).attribute("control-predecessors")):
            changes[attribute.value] = "{" + ", ".join(predecessors) + "}"
        text = _text(instruction, changes, without=without if predecessors else (*without, "control-predecessors"))
    text = text.removeprefix("ROOT ")
    return f"%result = {text}" if statement.is_unnamed else text


def unused_name(name: str, computation: Computation) -> str:
    names = (f"{name}.{number}" if number else name for number in count())
    return next(each for each in names if each not in computation.names())


def _module(region: LiveRegion, header: str, callees: list[Computation], rewritten: Rewritten, entry: str) -> str:
    named = (_computation(callee, rewritten) for callee in callees if not isinstance(callee.name, Anonymous))
    return "\n\n".join([f"{header}\n{_directive(region)}".rstrip(), *named, f"ENTRY {entry}"]) + "\n"


def _header(region: LiveRegion, *, is_whole: bool) -> str:
    node = region.module.header()
    if not (node and isinstance(statement := node.statement, ModuleHeader)) or statement.fault:
        return "HloModule extracted"
    return _text(node, without=() if is_whole else statement.attributes.values.keys() - _OF_ANY_ENTRY)


def _directive(region: LiveRegion) -> str:
    """Returns a comment with the options in force, which may have come from the file's name or from an editor."""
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


def _computation(computation: Computation, rewritten: Rewritten) -> str:
    header = _text(computation.header).removeprefix("ENTRY ") if computation.header else ""
    members = (each for each in cancellable(computation.instructions()) if not is_nested(each))
    lines = (line for each in members for line in (rewritten[each] if each in rewritten else [_as_written(each)]))
    return _block(header, lines, _end(computation))


def _as_written(instruction: Instruction) -> str:
    known = _printed_lines(instruction.computation.module)
    if instruction not in known:
        known[instruction] = _text(instruction, _source_in_place(instruction))
    return known[instruction]


@cached_until_edit
def _printed_lines(_: Module) -> dict[Instruction, str]:
    return {}


def _end(computation: Computation) -> str:
    return _text(computation.ends()[0]) if computation.ends() and not isinstance(computation.name, Anonymous) else "}"


def _block(header: str, lines: Iterator[str], end: str) -> str:
    return "\n".join([header, *(INDENT + line for line in lines), end])


def _body(selection: Selection, faulty: Collection[Node]) -> Iterator[str]:
    inputs, numbers = selection.inputs(), count()
    for name, shape in _undefined_operands(selection).items():
        yield f"%{name} = {shape} parameter({next(numbers)})"
    for instruction in cancellable(in_order(inputs | selection.kept)):
        if instruction in inputs:
            yield _as_parameter(instruction, next(numbers), with_sharding=instruction not in faulty)
        elif not is_nested(instruction):
            number = outline(instruction.statement).arguments if instruction.opcode == "parameter" else None
            text = print_instruction(instruction, selection.kept, {number: str(next(numbers))} if number else None)
            yield f"ROOT {text}" if instruction is selection.root and not selection.other_results else text
    if selection.other_results:
        results = (*selection.other_results, selection.root)
        shapes, names = ", ".join(repr(each.shape) for each in results), ", ".join(f"%{each.name}" for each in results)
        yield f"ROOT %{unused_name('results', selection.computation)} = ({shapes}) tuple({names})"


def _undefined_operands(selection: Selection) -> dict[str, str]:
    """Returns the operands that an excerpt does not define, but gives the shapes of."""
    computation = selection.computation
    statements = (instruction.statement for instruction in in_order(selection.kept) if computation.is_excerpt)
    typed = (pair for s in statements for pair in zip(s.operands, s.operand_shapes, strict=False))
    return {name: shape.text() for name, shape in typed if shape and name and name not in computation.names()}


def _as_parameter(operand: Instruction, number: int, *, with_sharding: bool) -> str:
    sharding = outline(operand.statement).attribute("sharding") if with_sharding else None
    attributes = f", {print_part(operand.statement, Span(sharding.key.start, sharding.value.end))}" if sharding else ""
    return f"%{operand.name} = {operand.shape!r} parameter({number}){attributes}"


def _predecessors_among(kept: Collection[Instruction], instruction: Instruction) -> list[str]:
    """Returns the kept control predecessors. One that was undefined stays too, as the fault that it is."""
    statement = instruction.statement
    attribute = outline(statement).attribute("control-predecessors")
    written = zip(attribute.items if attribute else (), statement.predecessors, strict=False)
    spans = (span for span, name in written if (found := instruction.resolve(name)) is None or found in kept)
    return [span.of(statement.text) for span in spans]


def _source_in_place(instruction: Instruction) -> dict[Span, str]:
    """Returns the change that names the user's line of Python itself, since the stack frame tables stay behind."""
    statement = instruction.statement
    metadata = outline(statement).attribute("metadata") if "stack_frame_id=" in statement.text else None
    tokens = without_comments(within(tokens_of(statement), metadata.value)) if metadata else []
    fields = {key.text: Span(key.start, value.end) for key, value in pairwise(tokens) if key.kind is TokenKind.KEY}
    if not (frame_id := fields.get("stack_frame_id=")):
        return {}
    source = written_source(instruction)
    if not (source and (frame := source.frame)) or "source_file=" in fields:
        return {frame_id: ""}
    return {frame_id: f"source_file={quoted(frame.file)} source_line={frame.line}"}


def _text(node: Node, replacing: Mapping[Span, str] | None = None, without: Collection[str] = ()) -> str:
    return print_statement(node.statement, replacing=replacing, without=without, comments=False, escapes=True)
