"""Each start has one done, and each done its start."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress

from hlo_lsp.codes import Code
from hlo_lsp.module.graph import Instruction, by_order
from hlo_lsp.ops.catalog import OPCODES
from hlo_lsp.ops.operation import Unknown
from hlo_lsp.ops.options import Options
from hlo_lsp.ops.traits import Trait
from hlo_lsp.syntax.outline import NAME, Part
from hlo_lsp.verify.handles import LATER_STEPS, is_carrier, is_custom_call, later_steps, producer_of, real_users
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.statements import own_errors
from hlo_lsp.verify.violations import Related, Violation, definitions

UNPAIRED_START = Code(
    "unpaired-start",
    "An asynchronous operation is finished by exactly one done, and nothing else may compute with its handle.",
    "a = f32[2] parameter(0)\nb = (f32[2], f32[2], u32[]) copy-start(a)",
)
UNPAIRED_DONE = Code(
    "unpaired-done",
    "A done or an update takes the handle that a start of its own kind gives.",
    "a = f32[2] parameter(0)\nb = f32[2] all-reduce-done(a)",
)

_DONE_OF = {
    name: opcode.finished_by for name, opcode in OPCODES.items() if opcode.finished_by not in ("", "async-done")
}
_STARTS_OF = {done: (start,) for start, done in _DONE_OF.items()} | dict.fromkeys(
    LATER_STEPS, ("async-start", "async-update")
)
_MOST_SUSPECTS = 64


@GENERIC.instruction(*_STARTS_OF)
def done_has_a_start(done: Instruction, options: Options) -> Iterator[Violation]:
    if _is_stray(done) and not own_errors(done, options) and (operand := done.operand(0)):
        if any(source and _misuses(operand, source) for source in operand.operands()):
            return
        written = done.statement.opcode
        start = f"{written.rpartition('-')[0]}-start" if done.opcode in LATER_STEPS else _STARTS_OF[done.opcode][0]
        message = f"{written} needs the handle from {start}, but {operand} comes from {operand.statement.opcode}"
        yield Violation(UNPAIRED_DONE, message, done, Part("operand"), definitions(operand), done.computation)


def _is_stray(done: Instruction) -> bool:
    opcode, source = done.opcode, done.operand(0)
    if source is None or source.opcode in _STARTS_OF[opcode] or source.statement.fault:
        return False
    if opcode in ("send-done", "recv-done"):
        return source.opcode != "get-tuple-element"
    try:
        return (source := producer_of(done)) is None or source.opcode not in _STARTS_OF[opcode]
    except Unknown:
        return False


@GENERIC.instruction(*_DONE_OF)
def start_has_one_user(start: Instruction, options: Options) -> Iterator[Violation]:
    done = _DONE_OF[start.opcode]
    users = real_users(start)
    if start.opcode not in ("send", "recv") or "channel_id" not in start.attributes:
        users = [user for user in users if not is_custom_call(user, "control_dep")]
    if len(users) == 1 and users[0].opcode == done:
        return
    if start.opcode in ("send", "recv") and start.is_root and _is_run_by_start(start):
        return
    if misuser := next((user for user in users if _misuses(user, start)), None):
        yield from _misuse(start, misuser, done, options)
    elif len(users) > 1:
        yield _shared(start, users, "user")
    elif not users and not own_errors(start, options):
        yield from _unfinished(start, done, done)


@GENERIC.instruction("async-start", "async-update")
def handle_has_one_next_step(step: Instruction, options: Options) -> Iterator[Violation]:
    users = real_users(step)
    if len(users) == 1 and users[0].opcode == "async-done":
        return
    done = f"{step.statement.opcode.rpartition('-')[0]}-done"
    if misuser := next((user for user in users if _misuses(user, step)), None):
        yield from _misuse(step, misuser, done, options)
        return
    with suppress(Unknown):
        following = later_steps(step)
        if len(following) > 1:
            # An update that leads nowhere is reported itself.
            if all(other.opcode == "async-done" or later_steps(other) for other in following):
                yield _shared(step, following, "next step")
        elif not following and not any(user.opcode in _STARTS_OF for user in users) and not own_errors(step, options):
            yield from _unfinished(step, done, *LATER_STEPS)


def _misuses(user: Instruction, source: Instruction) -> bool:
    """Tells whether the user computes with the source's handle. A done of the wrong kind is left to its own rule."""
    is_generic = source.opcode in ("async-start", "async-update")
    if not (is_generic or source.opcode in _DONE_OF):
        return False
    if user.opcode == "async-update":
        return source.name in user.statement.operands[1:]
    is_dead_end = is_generic and Trait.SWALLOWS_HANDLES in user.declaration.traits
    return not (user.opcode in _STARTS_OF or is_carrier(user) or is_dead_end)


def _is_run_by_start(instruction: Instruction) -> bool:
    return any(caller.statement.opcode == "async-start" for caller in instruction.computation.callers())


def _misuse(start: Instruction, user: Instruction, done: str, options: Options) -> Iterator[Violation]:
    if own_errors(user, options):
        return
    message = f"{start} is a handle from {start.statement.opcode}, and its data is ready only after {done}"
    at = Part("operand", len(user.statement.operands) - 1 - user.statement.operands[::-1].index(start.name))
    yield Violation(UNPAIRED_START, message, user, at, definitions(start), user.computation)


def _shared(start: Instruction, users: list[Instruction], noun: str) -> Violation:
    message = f"the handle from {start.statement.opcode} needs exactly one {noun}, but {start} has {len(users)}"
    related = tuple(Related(user, f"{user} takes it") for user in users[:_MOST_SUSPECTS])
    return Violation(UNPAIRED_START, message, start, NAME, related, start.computation)


def _unfinished(start: Instruction, done: str, *opcodes: str) -> Iterator[Violation]:
    """Reports that no done takes the start, unless a done nearby has lost its start, which is the same fault."""
    computation = start.computation
    suspects = computation.module.with_opcode(*opcodes)
    first = bisect_right(suspects, start.order, key=by_order)
    below = [other for other in suspects[first : first + _MOST_SUSPECTS] if other.computation is computation]
    if not any(not other.statement.operands or _is_stray(other) for other in below):
        message = f"{start} is never finished: no {done} takes it"
        yield Violation(UNPAIRED_START, message, start, NAME, needs_whole=computation)
