"""The steps of an async chain agree with its start, and their shapes with the operation that it runs."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from hlo_lsp.codes import Code
from hlo_lsp.ir.attributes import Attributes
from hlo_lsp.ir.comparison import same
from hlo_lsp.module.graph import Instruction
from hlo_lsp.module.inference import operation_of
from hlo_lsp.ops.catalog import find_opcode
from hlo_lsp.ops.families.async_chains import StepFailed, check_chain
from hlo_lsp.ops.families.asynchronous import THREAD, wrapped_name
from hlo_lsp.ops.forms import attribute_faults
from hlo_lsp.ops.operation import Operation, Unknown, value_of
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import OPCODE, Part
from hlo_lsp.verify.handles import later_steps
from hlo_lsp.verify.names import UNDEFINED_COMPUTATION, UNDEFINED_INSTRUCTION
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.statements import dropped_operands, own_errors
from hlo_lsp.verify.threads import written_thread
from hlo_lsp.verify.violations import Violation, culprits_of, definitions, violation_of

STEP_MISMATCH = Code(
    "async-step-mismatch",
    "An update or done need not repeat its start's operation, computation or thread, but if it does they must agree.",
    "a = f32[2] parameter(0)\nb = ((f32[2]), f32[2]) negate-start(a)\nc = f32[2] abs-done(b)",
)


@GENERIC.instruction("async-start")
def chain_is_sound(start: Instruction, options: Options) -> Iterator[Violation]:
    chain = _chain_from(start)
    # XLA compares while it parses, so not for a step in a loop's body above the start.
    for step in chain[1:]:
        if step.order > start.order and (violation := _disagreement(start, step)):
            yield violation
            return
    for before, step in pairwise(chain):
        if violation := _wrong_handle(before, step):
            yield violation
            return
    if not _passes(chain, options):
        yield from _shape_violations(chain, options)


def _chain_from(start: Instruction) -> list[Instruction]:
    """Returns the start and its later steps, as far as each has exactly one next step."""
    chain, seen = [start], {start}
    with suppress(Unknown):
        while chain[-1].opcode != "async-done" and len(following := later_steps(chain[-1])) == 1:
            if following[0] in seen or following[0].statement.fault:
                break
            chain += following
            seen.update(following)
    return chain


def _disagreement(start: Instruction, step: Instruction) -> Violation | None:
    written, wrapper = step.statement.opcode, None
    runs = wrapped_name(start.statement.opcode)
    if not runs and (wrapped_name(written) or step.statement.callees):
        wrapper = start.callee("calls")
        root = wrapper.root() if wrapper and wrapper.signature else None
        runs = root.opcode if root and find_opcode(root.opcode) else None
    thread = written_thread(start)

    if runs and wrapped_name(written) not in (None, runs):
        fixed = f"{runs}-{written.rpartition('-')[2]}"
        message = f"{start} runs {runs}, so {written} cannot follow it"
        replacement = fixed if find_opcode(fixed) else None
        return Violation(STEP_MISMATCH, message, step, OPCODE, definitions(start), replacement=replacement)
    if thread is not None and step.attributes.get(THREAD, str) not in (None, thread):
        message = f'{start} runs on thread "{thread}", so its later steps cannot name another'
        return Violation(STEP_MISMATCH, message, step, value_of(THREAD), definitions(start))
    if runs and not wrapped_name(written) and (named := step.callee("calls")) and named is not wrapper:
        message = f"{start} runs {wrapper or runs}, so its later steps cannot name {named}"
        return Violation(STEP_MISMATCH, message, step, value_of("calls"), definitions(start))
    return None


def _wrong_handle(before: Instruction, step: Instruction) -> Violation | None:
    """Returns a violation if an update takes a part of the handle, or a tuple around it, and not the handle."""
    handle = step.operand(0) if step.opcode == "async-update" else None
    if handle and handle.shape and before.shape and not same(handle.shape, before.shape):
        message = f"{step.statement.opcode} needs the handle from {before}, but {handle} is {handle.shape}"
        return Violation(STEP_MISMATCH, message, step, Part("operand"), definitions(before, handle))
    return None


def _passes(chain: list[Instruction], options: Options) -> bool:
    """Tells whether the chain's shapes are sound, or an earlier fault leaves nothing to check."""
    in_fusion, steps = options.layout_sensitive and chain[0].computation.is_fused, []
    for step in chain:
        count = len(step.statement.operands) - dropped_operands(step)
        form = step.statement.opcode, step.shape, step.attributes, options, [""] * count, [None] * count
        steps.append(Operation(*form, in_fusion=in_fusion))
    start, declaration = steps[0], find_opcode(steps[0].opcode)
    callees = zip(chain[0].statement.callees, chain[0].callees(), strict=True)
    start.signatures = [(attribute, "", callee.signature if callee else None) for (attribute, _), callee in callees]
    declared = declaration.attributes if declaration else {}
    own = Attributes(pair for pair in start.attributes.values.items() if pair[0] in declared)
    if any(attribute_faults(start.opcode, own, declared)):
        return True
    try:
        with suppress(Unknown):
            check_chain(steps)
    except StepFailed:
        return False
    return not start.warnings


def _shape_violations(chain: list[Instruction], options: Options) -> Iterator[Violation]:
    """Checks the chain again, to word its fault with the real names."""
    steps = [operation_of(step, options) for step in chain]
    try:
        with suppress(Unknown):
            check_chain(steps)
    except StepFailed as failure:
        number = next(number for number, step in enumerate(steps) if step is failure.step)
        earlier = {error.code for step in chain[: number + 1] for error in own_errors(step, options)}
        if earlier <= {UNDEFINED_INSTRUCTION, UNDEFINED_COMPUTATION}:
            step, fault = chain[number], failure.fault
            culprits = culprits_of(fault, step)
            yield violation_of(
                fault, step, definitions(*(culprits or chain[0].callees()), chain[0] if number else None)
            )
    yield from (violation_of(warning, chain[0]) for warning in steps[0].warnings)
