"""Fusions, loops and branches stay on the thread of the computation that they are in."""

from collections.abc import Iterator
from functools import cache

from hlo_lsp.codes import Code
from hlo_lsp.module.graph import MAIN_THREAD, Computation, Instruction, in_order
from hlo_lsp.ops.options import Options
from hlo_lsp.ops.traits import Runs
from hlo_lsp.syntax.outline import Part
from hlo_lsp.text.wording import shorten
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.threads import thread_of
from hlo_lsp.verify.violations import Violation, definitions

THREAD_MISMATCH = Code(
    "thread-mismatch",
    "What a fusion, while or conditional calls runs on the caller's own thread. An async-start moves work to another.",
    'f {\n  p = f32[] parameter(0)\n}, execution_thread="host"\n'
    "ENTRY main {\n  a = f32[] parameter(0)\n  b = f32[] fusion(a), kind=kLoop, calls=f\n}",
)

_ON_ONE_THREAD = (Runs.FUSED, Runs.LOOP, Runs.BRANCH)


@GENERIC.computation
def calls_stay_on_their_thread(computation: Computation, _: Options) -> Iterator[Violation]:
    """Starts from the few computations off the main thread, so that all others cost next to nothing."""
    if computation.thread in (MAIN_THREAD, None):
        return
    from_main = [caller for caller in computation.callers() if caller.computation.thread == MAIN_THREAD]
    threads = cache(thread_of)  # Thousands of callers may share one callee.
    for caller in in_order([*from_main, *computation.instructions()]):
        if caller.declaration.runs not in _ON_ONE_THREAD or caller.statement.fault:
            continue
        home = caller.computation
        for number, callee in enumerate(caller.callees()):
            if callee and computation in (home, callee) and callee.thread != home.thread:
                yield from _mismatch(caller, number, callee, threads(home), threads(callee))


def _mismatch(
    caller: Instruction, number: int, callee: Computation, here: str | None, there: str | None
) -> Iterator[Violation]:
    if here is not None and there is not None and here != there:
        message = (
            f'{caller.opcode} cannot change threads, but it is on "{shorten(here)}" '
            f'and {callee} has the execution_thread "{shorten(there)}"'
        )
        yield Violation(THREAD_MISMATCH, message, caller, Part("callee", number), definitions(callee))
