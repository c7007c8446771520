"""What a text lacks that every count needs: its entry, the rest of a computation, an opcode, an operand or a callee."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from hlo_lsp.ir.comparison import same
from hlo_lsp.module.flow import runs_of
from hlo_lsp.module.graph import Computation, Instruction, Module, Node, parameter_number
from hlo_lsp.ops.catalog import Opcode
from hlo_lsp.ops.traits import Runs
from hlo_lsp.syntax.statements import InstructionStatement, display


class Gap(NamedTuple):
    """What keeps a figure from being complete."""

    node: Node
    reason: str


def uncalled(module: Module) -> list[Computation]:
    return [each for each in module.all_computations() if each.instructions() and not each.calls()]


def entry_gaps(module: Module) -> Iterator[Gap]:
    """Yields a gap if the entry may be missing. XLA takes the last computation if none is marked, but it marks one in
    all that it prints.
    """
    if module.marked_entries() or not (roots := uncalled(module)):
        return
    last = roots[-1]
    where, has_signature = last.header or last.instructions()[-1], last.declaration and last.declaration.signature
    if module.is_excerpt:
        if len(roots) > 1:
            yield Gap(where, "this is an excerpt, and what calls its parts is unknown")
    elif len(roots) > 1 or has_signature or "entry_computation_layout" in module.attributes() or not module.entry():
        yield Gap(where, "no computation is marked ENTRY, so the text may be cut off")


def computation_gaps(computation: Computation) -> Iterator[Gap]:
    for flaw in computation.flaws():
        if not isinstance(flaw.statement, InstructionStatement):
            yield Gap(flaw, "instructions may be missing here")
    header, members, ends = computation.header, computation.instructions(), computation.ends()
    if header is None:
        if ends:
            yield Gap(ends[0], "the start of this computation is missing")
    elif not ends:
        yield Gap(members[-1] if members else header, f"{computation} is cut off after this")
    elif computation.continues_after_end or len(ends) > 1:
        yield Gap(ends[0], "the start of a computation may be missing after this")
    elif _lacks_root(computation):
        yield Gap(header, f"the root of {computation} may be missing")
    elif any(parameter_number(each) != number for number, each in enumerate(computation.parameters())):
        yield Gap(header, f"the parameters of {computation} are misnumbered, so one may be missing")


def _lacks_root(computation: Computation) -> bool:
    if not (root := computation.root()):
        return True
    written = computation.declaration and computation.declaration.signature
    return bool(written and root.shape and not computation.marked_roots() and not same(written.result, root.shape))


def fault_in(instruction: Instruction) -> str:
    """Returns why it is unknown what the instruction does, in words to follow its name, or "" if that is known."""
    statement, declaration = instruction.statement, instruction.declaration
    if not declaration.name:
        return "has an unknown opcode" if statement.opcode else "is broken"
    # A fault in `metadata` or `sharding` changes no count.
    if statement.fault and statement.fault.attribute in ("", *declaration.attributes):
        return "is broken"
    for name in _required_by(declaration):
        if name not in statement.attributes.values:
            return f"lacks the attribute {name}"
    return "" if declaration.runs is Runs.PER_ELEMENT else missing_callee(instruction)


@cache
def _required_by(declaration: Opcode) -> list[str]:
    return [name for name, attribute in declaration.attributes.items() if attribute.is_required]


def missing_operand(instruction: Instruction) -> str:
    if None not in (operands := instruction.operands()):
        return ""
    return f"uses {display(instruction.statement.operands[operands.index(None)])}, which is not defined above it"


def missing_callee(caller: Instruction) -> str:
    runs, callees = runs_of(caller), caller.callees()
    if runs is Runs.NEVER:
        return ""
    for (_, name), callee in zip(caller.statement.callees, callees, strict=True):
        if callee is None:
            is_known = caller.computation.module.computation_named(name)
            where = "defined above it, as in a cycle of calls" if is_known else "in the text"
            return f"calls {display(name)}, which is not {where}"
    needed = {Runs.PER_ELEMENT: 0, Runs.LOOP: 2, Runs.BRANCH: len(caller.statement.operands) - 1}.get(runs, 1)
    return "does not name all that it calls" if len(callees) < needed else ""
