"""Faults of names, and guesses at what was meant."""

import string
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence

from hlo_lsp.codes import Code, Severity
from hlo_lsp.ir.elements import ELEMENT_TYPES
from hlo_lsp.module.graph import Computation, Instruction, by_order
from hlo_lsp.module.lookalikes import is_reserved
from hlo_lsp.syntax.outline import NAME, Part
from hlo_lsp.syntax.statements import Anonymous, display
from hlo_lsp.text.wording import closest
from hlo_lsp.verify.violations import Violation, definitions

UNDEFINED_INSTRUCTION = Code(
    "undefined-instruction",
    "An operand or control predecessor must be an instruction of the same computation.",
    "first = f32[] parameter(0)\nb = f32[] negate(frist)",
    basic=True,
)
UNDEFINED_COMPUTATION = Code(
    "undefined-computation",
    "The module has no computation of this name.",
    "a = f32[] call(), to_apply=nowhere",
    basic=True,
)
USED_BEFORE_DEFINITION = Code(
    "used-before-definition",
    "XLA reads a module from top to bottom: an instruction or computation must stand above its uses.",
    "a = f32[] negate(b)\nb = f32[] parameter(0)",
    basic=True,
)
DEFINED_ELSEWHERE = Code(
    "defined-elsewhere",
    "The text is an excerpt, and this name is defined outside it, so what depends on it is not checked.",
    severity=Severity.HINT,
    basic=True,
)
ILLEGAL_NAME = Code(
    "illegal-name",
    "XLA reserves the names of element types, and names that start with two underscores.",
    "%token = token[] after-all()",
    basic=True,
)

_NEAREST = 24
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_.-"


def name_violations(instruction: Instruction) -> Iterator[Violation]:
    statement, computation = instruction.statement, instruction.computation
    if is_reserved(statement.name):
        why = "is an element type" if statement.name in ELEMENT_TYPES else "starts with two underscores"
        yield Violation(ILLEGAL_NAME, f"{instruction} {why}, which XLA does not allow in a name", instruction, NAME)
    seen = set()
    for number, name in enumerate(statement.operands + statement.predecessors):
        found = instruction.definition(name)
        if name in seen or (found and found.order < instruction.order):
            continue
        seen.add(name)
        extra = number - len(statement.operands)
        at = Part("operand", number) if extra < 0 else Part("predecessor", extra)
        if found and name:
            message = f"{found} is used " + (
                "in its own definition" if found is instruction else "before it is defined"
            )
            yield Violation(USED_BEFORE_DEFINITION, message, instruction, at, definitions(found))
        else:
            message = f"{display(name)} is not defined in this computation" if name else "this operand has no name"
            yield Violation(UNDEFINED_INSTRUCTION, message, instruction, at)
    for number, (_, name) in enumerate(statement.callees):
        callee, at = computation.module.computation_named(name), Part("callee", number)
        if callee is None:
            yield Violation(UNDEFINED_COMPUTATION, f"there is no computation {display(name)}", instruction, at)
        elif not callee.ends_before(instruction):
            message = f"{callee} " + ("calls itself" if callee is computation else "is called before it is defined")
            yield Violation(USED_BEFORE_DEFINITION, message, instruction, at, definitions(callee))


def is_outside_excerpt(violation: Violation) -> bool:
    """Tells whether an undefined name may be one that the author left out."""
    computation = violation.node.computation
    if violation.code is UNDEFINED_COMPUTATION:
        return computation.is_excerpt or computation.module.is_excerpt
    is_cut_off = not computation.ends() and computation.module.is_excerpt
    return violation.code is UNDEFINED_INSTRUCTION and (computation.is_excerpt or is_cut_off)


def intended_name(violation: Violation) -> str | None:
    """Returns the name that was probably meant by an undefined one. Call it only for a violation that is shown."""
    instruction, (kind, number) = violation.node, violation.at
    if not (isinstance(instruction, Instruction) and isinstance(number, int)):
        return None
    statement, computation = instruction.statement, instruction.computation
    if violation.code is UNDEFINED_COMPUTATION:
        module = computation.module
        return _guess(
            statement.callees[number].name, module.computation_names(), _above(module.computations(), computation.order)
        )
    if violation.code is not UNDEFINED_INSTRUCTION:
        return None
    name = (statement.operands if kind == "operand" else statement.predecessors)[number]
    guess = _guess(name, computation.names(), _above(computation.instructions(), instruction.order))
    return guess if guess and (found := computation.named(guess)) and found.order < instruction.order else None


def _above(ordered: Sequence[Instruction] | Sequence[Computation], order: int) -> list[str]:
    stop = bisect_left(ordered, order, key=by_order)
    return [item.name for item in ordered[max(0, stop - _NEAREST) : stop] if not isinstance(item.name, Anonymous)]


def _guess(name: str, known: Collection[str], nearest: list[str]) -> str | None:
    """Tries every single slip, which costs the same however many names there are, and then the nearest names."""
    for candidates in _slips(name) if 1 < len(name) < 100 else ():
        if slips := [slip for slip in candidates if slip in known]:
            return next((slip for slip in slips if slip in nearest), slips[0])
    return closest(name, nearest)


def _slips(name: str) -> Iterator[list[str]]:
    """Yields the names with a letter dropped or two swapped, and then the many with one changed or added."""
    cuts = [(name[:place], name[place:]) for place in range(len(name) + 1)]
    yield [head + tail[1:] for head, tail in cuts] + [head + tail[1::-1] + tail[2:] for head, tail in cuts]
    yield [head + new + rest for head, tail in cuts for rest in (tail, tail[1:]) for new in _NAME_CHARACTERS]
