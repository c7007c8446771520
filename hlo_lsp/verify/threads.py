"""The thread that a computation really runs on."""

from hlo_lsp.module.graph import MAIN_THREAD, Computation, Instruction, by_order
from hlo_lsp.ops.families.asynchronous import THREAD


def written_thread(start: Instruction) -> str | None:
    """Returns the thread that an async-start names, or None where a fault leaves it in doubt."""
    return start.attributes.get(THREAD, str) if THREAD in start.attributes else MAIN_THREAD


def governing_start(computation: Computation) -> Instruction | None:
    """Returns the last async-start in the text that calls the computation, however deeply, and so sets its thread."""
    starts, pending, seen = [], [computation], {computation}
    while pending:
        for caller in pending.pop().callers():
            if caller.opcode == "async-start":
                starts.append(caller)
            if caller.computation not in seen:
                seen.add(caller.computation)
                pending.append(caller.computation)
    return max(starts, key=by_order, default=None)


def thread_of(computation: Computation) -> str | None:
    """Returns the computation's thread, or None where a fault leaves it in doubt. This walks up the call graph, so try
    cheaper tests first.
    """
    start = governing_start(computation)
    return written_thread(start) if start else computation.thread
