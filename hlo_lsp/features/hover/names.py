"""Explains instructions and computations."""

import re
from collections.abc import Iterator

from hlo_lsp.features.common.mentions import is_named
from hlo_lsp.features.hover.figures import explain_figures, explain_time
from hlo_lsp.features.hover.markup import MOST_ITEMS, Hlo, Inline, Item, Line, Quote, first_few, joined
from hlo_lsp.features.hover.shapes import shape_text, summary
from hlo_lsp.features.hover.sources import explain_provenance
from hlo_lsp.features.links import SourceFiles
from hlo_lsp.features.symbols import signature_text
from hlo_lsp.inputs.profiles.profile import Profile
from hlo_lsp.ir.shardings import Sharding
from hlo_lsp.ir.tilings import shard_shape
from hlo_lsp.module.flow import Slot, sources
from hlo_lsp.module.graph import Computation, Instruction, in_order
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.printer import print_part
from hlo_lsp.text.positions import Span
from hlo_lsp.text.wording import count, shorten

_BULKY_ATTRIBUTES = ("metadata", "backend_config")
_ELIDED = re.compile(r"\{\s*\.\.\.\s*\}").search
_LONGEST_PART = 80
_LONGEST_LINE = 240
_MOST_COUNTED = 5_000


def explain_instruction(instruction: Instruction, files: SourceFiles, profile: Profile | None = None) -> Iterator[Line]:
    statement, shape = instruction.statement, instruction.shape
    yield from summary(shape, _users(instruction)) if shape else [Line(f"Unknown shape · {_users(instruction)}")]
    sharding = instruction.attributes.values.get("sharding")
    shard = shard_shape(sharding, shape) if shape and shape.is_array and isinstance(sharding, Sharding) else None
    if shard and shard is not shape:
        yield Line("On each device: ", Quote(shard))
    yield Hlo(_defining_line(instruction))
    if isinstance(statement.argument, str) and _ELIDED(statement.argument, 0, _LONGEST_LINE):
        yield Line(Quote("{...}"), " means that the data was left out of the dump.")
    if statement.opcode == "parameter":
        yield from _passed(instruction)
    if profile:
        yield from explain_time(instruction, profile)
    yield from explain_figures(instruction)
    yield from explain_provenance(instruction, files)


def explain_element(first: Instruction, files: SourceFiles) -> Iterator[Line]:
    """Of `name#1#0`, which is one unnamed instruction for each number; `first` is that of `#1`."""
    steps = [first]
    while (users := steps[-1].users()) and users[0].statement.start == first.statement.start:
        steps.append(users[0])
    whole, shape = first.resolve(first.statement.operands[0]), steps[-1].shape
    if whole is None:
        return
    if shape is None:  # There is no such element, so it helps to see which there are.
        yield from explain_instruction(whole, files)
        return
    yield from summary(shape)
    indices = " of element ".join(str(step.attributes.values["index"]) for step in reversed(steps))
    yield Line(f"Element {indices} of ", Quote(whole))
    yield Hlo(_defining_line(whole))


def explain_computation(computation: Computation) -> Iterator[Line]:
    yield Hlo(f"{'ENTRY ' if computation.is_entry else ''}{computation} {signature_text(computation)}".strip())
    callers, total = _first_callers(computation)
    role = "where the module starts" if computation.is_entry else count(total, "caller")
    yield Line(f"{count(len(computation.instructions()), 'instruction')} · {role}")
    if root := computation.root():
        yield Hlo(_defining_line(root))
    if callers:
        yield Line("Called by:")
        yield from first_few((Item(*_caller(caller)) for caller in callers), total)


def _users(instruction: Instruction) -> str:
    uses = len(instruction.mentions())
    users = count(len(instruction.users()), "user") if uses < _MOST_COUNTED else f"{uses:,} uses"
    if not instruction.is_root:
        return users
    return f"{users} · the computation's result" if uses else "the computation's result"


def _defining_line(instruction: Instruction) -> str:
    """With each part cut short on its own, so that a long shape does not hide the opcode."""
    statement = instruction.statement
    spans = outline(statement)

    def part(span: Span | None) -> str:
        text = print_part(statement, Span(span.start, min(span.end, span.start + _LONGEST_LINE))) if span else ""
        return shorten(" ".join(text[:_LONGEST_LINE].split()), _LONGEST_PART)

    if not (spans.opcode and spans.arguments):
        return part(spans.whole)
    head = f"{part(spans.name)} = " if is_named(instruction) else ""
    if statement.is_root:
        head = f"ROOT {head}"
    declared = statement.shape
    shape = shape_text(declared, _LONGEST_PART // 2) if declared and declared.is_tuple else part(spans.shape)
    shown = (part(Span(a.key.start, a.value.end)) for a in spans.attributes if a.name not in _BULKY_ATTRIBUTES)
    operation = f"{shape} {part(Span(spans.opcode.start, spans.arguments.end))})".strip()
    return shorten(", ".join([head + operation, *shown]), _LONGEST_LINE)


def _passed(parameter: Instruction) -> Iterator[Line]:
    callers, total = _first_callers(parameter.computation)
    if callers:
        yield Line("Passed in:")
        yield from first_few((_argument(parameter, caller) for caller in callers), total)
    elif parameter.computation.is_entry:
        yield Line("An input of the module.")


def _argument(parameter: Instruction, call: Instruction) -> Item:
    hops = [(hop.to.instruction, hop.enters) for hop in sources(Slot(parameter), [call]) if hop.to]
    passed = joined(Quote(argument) for argument, next_round in hops[:MOST_ITEMS] if not next_round)
    if root := next((root for root, next_round in hops if next_round), None):
        return Item(*passed, " at first and then ", Quote(root), ", by ", *_caller(call))
    return Item(*(passed or ["values chosen"]), " by ", *_caller(call))


def _caller(call: Instruction) -> list[Inline]:
    owner: list[Inline] = [" in ", Quote(call.computation)] if is_named(call.computation) else []
    return [Quote(call), " (", Quote(call.statement.opcode), ")", *owner]


def _first_callers(computation: Computation) -> tuple[list[Instruction], int]:
    """And how many there are. One reducer may serve a whole module, so they are not all sorted."""
    calls = computation.calls()
    if len(calls) > _MOST_COUNTED:
        return in_order(calls[:MOST_ITEMS]), len(calls)
    callers = computation.callers()
    return list(callers[:MOST_ITEMS]), len(callers)
