"""What broken or cut-off text keeps from being counted."""

from collections.abc import Iterator

from hlo_lsp.analysis.memory.tracing import Trace
from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.analysis.omissions import Gap as Gap
from hlo_lsp.analysis.omissions import computation_gaps, entry_gaps, fault_in, missing_operand
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.flow import walk
from hlo_lsp.module.graph import Computation, Instruction, Module


def gaps_in(module: Module, run: Trace) -> list[Gap]:
    """In the order of the text."""
    if not run.steps:
        return [Gap(module.first_node(), "the entry computation is missing, so only the header can be counted")]
    gaps = list(entry_gaps(module))
    if (header := module.header()) and header.statement.fault:
        gaps.append(Gap(header, "the header is broken, so it is unknown which arguments are donated"))
    odd = {shape for shape in {value.shape for value in run.values} if own_bytes(shape) is None}
    unsized = {value.instruction for value in run.values if not value.shape or value.shape in odd}
    gaps += [Gap(instruction, f"the size of {instruction} is unknown") for instruction in unsized]
    # What a fusion's body does decides whether the fusion works in place.
    for computation in {each for traced in run.computations for each in walk(traced, _fused_in)}:
        gaps += _gaps_of(computation, unsized)
    return sorted(set(gaps), key=lambda gap: (gap.node.order, gap.reason))


def _fused_in(computation: Computation) -> list[Computation]:
    fusions = (member for member in computation.instructions() if member.statement.callees and member.is_fusion)
    return [body for fusion in fusions for body in fusion.callees() if body]


def _gaps_of(computation: Computation, unsized: set[Instruction]) -> Iterator[Gap]:
    checkpoint()
    yield from computation_gaps(computation)
    if computation.header is None and (root := computation.root()):
        yield Gap(root, "this is an excerpt, and what is live around it is unknown")
    for member in computation.instructions():
        if fault := missing_operand(member) or (member not in unsized and fault_in(member)):
            yield Gap(member, f"{member} {fault}")
