"""The computations that async-starts call: who else may call them, their threads, and what they may hold."""

from collections.abc import Iterator

from hlo_lsp.codes import Code
from hlo_lsp.module.graph import MAIN_THREAD, Computation, Instruction
from hlo_lsp.ops.families.asynchronous import THREAD
from hlo_lsp.ops.operation import value_of
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import OPCODE, Part
from hlo_lsp.verify.handles import LATER_STEPS
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.threads import governing_start, thread_of, written_thread
from hlo_lsp.verify.violations import Violation, definitions

INVALID_WRAPPER = Code(
    "invalid-async-wrapper",
    "The computation of an async-start is called by async-starts only, all on one thread. On the main thread, it holds "
    "just one operation and its parameters.",
    "f {\n  p = f32[] parameter(0)\n  q = f32[] abs(p)\n  r = f32[] negate(q)\n}\nENTRY main {\n"
    "  a = f32[] parameter(0)\n  b = ((f32[]), f32[]) async-start(a), calls=f\n  c = f32[] async-done(b)\n}",
)


@GENERIC.instruction("async-start")
def wrapper_is_sound(start: Instruction, _: Options) -> Iterator[Violation]:
    """Checks each wrapper once, from the one start that speaks for all that call it."""
    for wrapper in dict.fromkeys(start.callees()) if start.statement.opcode == "async-start" else ():
        if wrapper and start is _spokesman(wrapper):
            yield from _wrapper_violations(wrapper)


def _spokesman(wrapper: Computation) -> Instruction | None:
    sound = (caller for caller in wrapper.calls() if not caller.statement.fault and wrapper.ends_before(caller))
    return next((caller for caller in sound if caller.statement.opcode == "async-start"), None)


def _wrapper_violations(wrapper: Computation) -> Iterator[Violation]:
    callers = wrapper.callers()
    starts = [caller for caller in callers if caller.statement.opcode == "async-start"]
    start = starts[-1]
    if start.statement.fault or start.callee("calls") is not wrapper:
        return
    for caller in callers:
        if caller.statement.opcode != "async-start" and caller.opcode not in LATER_STEPS:
            message = f"{wrapper} is run by the async-start {start}, so {caller.statement.opcode} cannot call it too"
            at = Part("callee", [name for _, name in caller.statement.callees].index(wrapper.name))
            yield Violation(INVALID_WRAPPER, message, caller, at, definitions(start), caller.computation)
            return
    if len(starts) > 1:
        yield from _thread_conflicts(wrapper, starts)
    is_group = len(starts) == 1 and start.attributes.frontend("_collectives_group") is not None
    if not is_group and (extra := _extra_instruction(wrapper)) and thread_of(wrapper) == MAIN_THREAD:
        needed = "may hold only its root and its parameters"
        message = f"{wrapper} runs asynchronously on the main thread, so it {needed}, but it has {extra} too"
        yield Violation(INVALID_WRAPPER, message, start, value_of("calls"), definitions(wrapper, extra), wrapper)


def _thread_conflicts(wrapper: Computation, starts: list[Instruction]) -> Iterator[Violation]:
    thread = thread_of(wrapper)
    governors = {home: governing_start(home) for home in {start.computation for start in starts}}
    for start in starts:
        own = written_thread(governors[start.computation] or start)
        if None not in (own, thread) and own != thread:
            message = (
                f'{wrapper} can run on only one thread, but this puts it on "{own}" and another start on "{thread}"'
            )
            at = value_of(THREAD) if THREAD in start.attributes else OPCODE
            yield Violation(INVALID_WRAPPER, message, start, at, definitions(governing_start(wrapper)))
            return


def _extra_instruction(wrapper: Computation) -> Instruction | None:
    """Returns an instruction that is neither the root, a parameter nor a get-tuple-element, which XLA allows too."""
    others = (member for member in wrapper.instructions() if member.opcode not in ("parameter", "get-tuple-element"))
    return next((member for member in others if not member.is_root), None)
