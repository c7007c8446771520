"""The ways to make a module smaller. Each returns a candidate's text, which may be invalid."""

from collections import deque
from collections.abc import Iterable, Iterator

from hlo_lsp.analysis.extraction.printing import print_instruction, print_module, print_rewritten, unused_name
from hlo_lsp.analysis.extraction.selection import Selection, operands_of, with_companions
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.ir.elements import ElementKind
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.flow import is_nested
from hlo_lsp.module.graph import Computation, Instruction, in_order
from hlo_lsp.syntax.outline import outline

_ZEROS = {ElementKind.PRED: "false", ElementKind.COMPLEX: "(0, 0)"}


def members_of(computation: Computation) -> list[Instruction]:
    return [each for each in computation.instructions() if not is_nested(each)]


def cut_out(region: LiveRegion, wanted: Iterable[Instruction]) -> str:
    """Returns a module of these instructions alone. Their other operands are its parameters."""
    kept = with_companions(wanted)
    used = {operand for each in kept for operand in operands_of(each)}
    *others, root = in_order(kept - used) or in_order(kept)
    return print_module(region, Selection(kept, root, other_results=tuple(others)))


def hollowed(region: LiveRegion, entry: Computation, computation: Computation, wanted: Iterable[Instruction]) -> str:
    """Returns the module with only these instructions in one computation, whose parameters and result stay."""
    kept = with_companions([*wanted, *computation.parameters()])
    used = {computation.root(), *(operand for each in kept for operand in operands_of(each))}
    rewritten = {}
    for each in members_of(computation):
        if each in kept:
            lines = [print_instruction(each, kept)]
        else:
            lines = list(_stand_in(each.name, each.shape, each)) if each in used and each.shape else []
        rewritten[each] = _with_root(lines) if each.is_root else lines
    return print_rewritten(region, entry, rewritten, gone=rewritten.keys() - kept)


def bypassed(region: LiveRegion, entry: Computation, instruction: Instruction) -> str | None:
    """Returns the module in which the instruction's users take the nearest value of its shape that it is made from."""
    if instruction.is_root or not (source := _nearest_alike(instruction)):
        return None
    rewritten: dict[Instruction, list[str]] = {instruction: []}
    kept = set(instruction.computation.instructions()) - {instruction}
    for user in set(instruction.mentions()):
        operands = zip(outline(user.statement).operands, user.statement.operands, strict=False)
        changes = {spans.whole: f"%{source.name}" for spans, name in operands if name == instruction.name}
        lines = [print_instruction(user, kept, changes)]
        rewritten[user] = _with_root(lines) if user.is_root else lines
    return print_rewritten(region, entry, rewritten, gone=[instruction])


def _with_root(lines: list[str]) -> list[str]:
    return [*lines[:-1], *(f"ROOT {line}" for line in lines[-1:])]


def _stand_in(name: str, shape: Shape, replaced: Instruction) -> Iterator[str]:
    """Yields the lines that give some value of a shape: a parameter's where one fits, and else zeros."""
    home, start = replaced.computation, f"%{name} = {shape!r}"
    parameters = (each for each in home.parameters() if each.shape is shape and each.order < replaced.order)
    zero = f"constant({_ZEROS.get(shape.element_type.kind, '0')})"
    if shape.is_token:
        yield f"{start} after-all()"
    elif parameter := next(parameters, None):
        yield f"{start} copy(%{parameter.name})"
    elif shape.is_tuple:
        parts = {each: unused_name(f"{name}.part{number}", home) for number, each in enumerate(shape.elements)}
        for element, part in parts.items():
            yield from _stand_in(part, element, replaced)
        yield f"{start} tuple({', '.join(f'%{parts[element]}' for element in shape.elements)})"
    elif shape.is_scalar:
        yield f"{start} {zero}"
    else:
        scalar = unused_name(f"{name}.zero", home)
        yield f"%{scalar} = {shape.element_type!r}[] {zero}"
        yield f"{start} broadcast(%{scalar}), dimensions={{}}"


def _nearest_alike(instruction: Instruction) -> Instruction | None:
    pending, seen = deque(operands_of(instruction)), {instruction}
    while pending:
        if (source := pending.popleft()) not in seen:
            if source.shape is instruction.shape and not is_nested(source):
                return source
            seen.add(source)
            pending += operands_of(source)
    return None
