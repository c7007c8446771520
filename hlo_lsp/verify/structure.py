"""Checks how a computation is put together: its braces, names, root, parameters and signature."""

from collections.abc import Iterator

from hlo_lsp.codes import Code, Severity
from hlo_lsp.ir.attributes import Signature
from hlo_lsp.ir.comparison import contrast, same
from hlo_lsp.module.graph import Computation, Node, in_order, parameter_number
from hlo_lsp.syntax.outline import ARGUMENTS, NAME, SHAPE, Part
from hlo_lsp.syntax.statements import Elision
from hlo_lsp.text.positions import Span
from hlo_lsp.text.wording import count
from hlo_lsp.verify.violations import Related, Violation, definitions

UNCLOSED_COMPUTATION = Code(
    "unclosed-computation",
    "A computation ends with `}`. If this is the last one, the text was probably cut off.",
    "ENTRY main {\n  a = f32[] parameter(0)",
    basic=True,
)
MISPLACED_STATEMENT = Code(
    "misplaced-statement",
    "A module is a header, then the stack frame tables, then computations, and each instruction is inside one.",
    "ENTRY main {\n  a = f32[] parameter(0)\n}\n}",
    basic=True,
)
EMPTY_COMPUTATION = Code(
    "empty-computation",
    "A module needs a computation, and a computation an instruction.",
    "ENTRY main {\n}",
    basic=True,
)
REPEATED_NAME = Code(
    "repeated-name",
    "Each instruction of a computation, and each computation of a module, needs a name of its own.",
    "a = f32[] parameter(0)\na = f32[] negate(a)",
    basic=True,
)
REPEATED_ROOT = Code(
    "repeated-root",
    "A computation has one result.",
    "ROOT a = f32[] parameter(0)\nROOT b = f32[] negate(a)",
    basic=True,
)
PARAMETER_NUMBER = Code(
    "parameter-number",
    "A computation's parameters are numbered from 0, with no gap and no repeat.",
    "a = f32[] parameter(0)\nb = f32[] parameter(2)",
)
SIGNATURE_MISMATCH = Code(
    "signature-mismatch",
    "The result in a computation's signature must be the shape of its root.",
    "ENTRY main () -> s32[] {\n  ROOT a = f32[] constant(0)\n}",
)
OUTDATED_SIGNATURE = Code(
    "outdated-signature",
    "The signature's parameters are not those of the computation. XLA ignores them, but readers do not.",
    "ENTRY main (a: s32[]) -> f32[] {\n  ROOT a = f32[] parameter(0)\n}",
    severity=Severity.WARNING,
)


def check_structure(computation: Computation) -> list[Violation]:
    header = computation.header
    if header is None:
        return list(_repeats(computation))
    violations = list(_braces(computation, header))
    if not computation.continues_after_end:
        violations += _repeats(computation)
        signature = computation.signature
        if signature is None:
            violations += _parameter_numbers(computation)
        elif (declaration := computation.declaration) and declaration.signature not in (None, signature):
            assert declaration.signature
            violations += _signature(computation, header, declaration.signature, signature)
    return violations


def _braces(computation: Computation, header: Node) -> Iterator[Violation]:
    ends, flawed = computation.ends(), computation.flaws()
    last: Node = computation.instructions()[-1] if computation.instructions() else header
    if not ends:
        # A broken last statement may have swallowed the brace.
        if not (flawed and flawed[-1].order >= last.order) and not computation.is_excerpt:
            message = f"{computation} is never closed: its '}}' is missing, or the text is cut off here"
            yield Violation(UNCLOSED_COMPUTATION, message, last, NAME, (Related(header, f"{computation} starts here"),))
        return
    if flawed and any(not isinstance(node.statement, Elision) for node in flawed):
        return
    if computation.continues_after_end:
        stray = next(member for member in computation.instructions() if member.order > ends[0].order)
        message = f"{stray} is outside any computation: a header is missing above it, or a '}}' is one too many"
        yield Violation(MISPLACED_STATEMENT, message, stray, NAME, (Related(ends[0], f"{computation} ends here"),))
    elif len(ends) > 1:
        yield Violation(MISPLACED_STATEMENT, "this '}' closes nothing", ends[1], NAME)
    elif not computation.instructions() and not flawed:
        yield Violation(EMPTY_COMPUTATION, f"{computation} needs at least one instruction", header, NAME)


def _repeats(computation: Computation) -> Iterator[Violation]:
    for duplicate in computation.duplicates():
        if duplicate.name and (original := computation.named(duplicate.name)):
            first = Related(original, f"{duplicate} is first defined here")
            yield Violation(
                REPEATED_NAME, f"{duplicate} is already defined in this computation", duplicate, NAME, (first,)
            )
    if computation.header:
        for extra in computation.marked_roots()[1:]:
            root, start = computation.marked_roots()[0], extra.statement.start
            message = f"{computation} can have only one ROOT, and {root} is already that"
            yield Violation(REPEATED_ROOT, message, extra, Part("span", Span(start, start + 4)), definitions(root))


def _parameter_numbers(computation: Computation) -> Iterator[Violation]:
    parameters = [parameter for parameter in in_order(computation.parameters()) if not parameter.statement.fault]
    taken = {parameter_number(parameter): parameter for parameter in reversed(parameters)}
    free = next((number for number in range(len(parameters)) if number not in taken), None)
    if free is None:
        return
    replacement, is_gap_known = str(free), not computation.may_lack_parameters
    for parameter in parameters:
        number = parameter_number(parameter)
        if (first := taken[number]) is not parameter:
            message = f"parameter number {number} is already taken by {first}"
            yield Violation(
                PARAMETER_NUMBER, message, parameter, ARGUMENTS, definitions(first), replacement=replacement
            )
        elif number < 0 or (number >= len(parameters) and is_gap_known):
            # Deleting one parameter is one fault, however many come after it.
            is_gap_known = False
            message = f"parameters are numbered from 0 without gaps, but this is {number} and none is {free}"
            yield Violation(PARAMETER_NUMBER, message, parameter, ARGUMENTS, replacement=replacement)


def _signature(computation: Computation, header: Node, written: Signature, actual: Signature) -> Iterator[Violation]:
    root = computation.root()
    if written.result.is_readable and not same(written.result, actual.result):
        promised, found, remark = contrast(written.result, actual.result)
        message = f"the signature of {computation} promises {promised}, but its root {root} is {found}{remark}"
        yield Violation(SIGNATURE_MISMATCH, message, header, SHAPE, definitions(root), expected=actual.result)
    if len(written.parameters) != len(actual.parameters):
        listed = count(len(written.parameters), "parameter")
        message = f"the signature lists {listed}, but {computation} has {len(actual.parameters)}"
        yield Violation(OUTDATED_SIGNATURE, message, header, ARGUMENTS)
        return
    for number, (listed_shape, shape) in enumerate(zip(written.parameters, actual.parameters, strict=True)):
        if not same(listed_shape, shape) and listed_shape.is_readable:
            parameter = computation.parameters()[number]
            promised, found, remark = contrast(listed_shape, shape)
            message = f"the signature gives parameter {number} as {promised}, but {parameter} is {found}{remark}"
            at = Part("operand shape", number)
            yield Violation(OUTDATED_SIGNATURE, message, header, at, definitions(parameter), expected=shape)
