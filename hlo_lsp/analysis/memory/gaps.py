"""What broken or cut-off text keeps from being counted."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.analysis.memory.tracing import Trace
from hlo_lsp.analysis.memory.values import own_bytes
from hlo_lsp.module.flow import runs_of
from hlo_lsp.module.graph import Computation, Instruction, Module, Node
from hlo_lsp.ops.traits import Runs
from hlo_lsp.syntax.statements import InstructionStatement, display


class Gap(NamedTuple):
    node: Node
    reason: str


def gaps_in(module: Module, run: Trace) -> list[Gap]:
    """In the order of the text."""
    if not run.steps:
        return [Gap(module.first_node(), "the entry computation is missing, so only the header can be counted")]
    gaps = [gap for computation in run.computations for gap in _gaps_of(computation)]
    odd = {shape for shape in {value.shape for value in run.values} if own_bytes(shape) is None}
    unsized = {value.instruction for value in run.values if not value.shape or value.shape in odd}
    gaps += [Gap(instruction, f"the size of {instruction} is unknown") for instruction in unsized]
    for instruction, operands, _ in run.steps:
        if None in operands:
            name = display(instruction.statement.operands[operands.index(None)])
            gaps.append(Gap(instruction, f"{instruction} uses {name}, which is not defined above it"))
        if instruction.statement.callees and runs_of(instruction) not in (Runs.PER_ELEMENT, Runs.NEVER):
            gaps += _missing_callees(instruction)
    return sorted(set(gaps), key=lambda gap: (gap.node.order, gap.reason))


def _gaps_of(computation: Computation) -> Iterator[Gap]:
    for flaw in computation.flaws():
        if not isinstance(flaw.statement, InstructionStatement):
            yield Gap(flaw, "instructions may be missing here")
    if computation.header and not computation.is_closed:
        members = computation.instructions()
        yield Gap(members[-1] if members else computation.header, f"{computation} is cut off after this")
    elif computation.header is None and (root := computation.root()):
        yield Gap(root, "this is an excerpt, and what is live around it is unknown")


def _missing_callees(caller: Instruction) -> Iterator[Gap]:
    for (_, name), callee in zip(caller.statement.callees, caller.callees(), strict=True):
        if callee is None:
            is_known = caller.computation.module.computation_named(name)
            where = "defined above it, as in a cycle of calls" if is_known else "in the text"
            yield Gap(caller, f"{caller} calls {display(name)}, which is not {where}")
