"""In which of the user's scopes an instruction was made, and in which phase of a training step."""

from typing import NamedTuple

from hlo_lsp.analysis.op_names import Label, Phase, Scope, common_label, pytree_path, read_op_name
from hlo_lsp.analysis.sources import Source, inner_source
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import runs_of
from hlo_lsp.module.graph import Computation, Instruction, Module
from hlo_lsp.ops.traits import Runs

__all__ = ["OUTERMOST", "Context", "Label", "Phase", "Scope", "context_in", "label_of", "phase_of", "scope_of"]


class Context(NamedTuple):
    """What an instruction hands down to those that it calls."""

    label: Label = Label()
    """Its own, which stands for what has no name."""
    base: Label = Label()
    """That of the nearest `call`: the names in a nested `jit` are relative to it."""
    program: str = ""
    """The first word of the outermost name, such as `jit(step)`. A name that starts with it is not relative."""
    is_vague: bool = False
    """It stands for calls in several scopes, so no name can be added to what they share."""


OUTERMOST = Context()


def scope_of(instruction: Instruction) -> Scope:
    """Empty where it has none. An argument's is its pytree path."""
    return label_of(instruction).scope


def phase_of(instruction: Instruction) -> Phase:
    return label_of(instruction).phase


def label_of(instruction: Instruction) -> Label:
    """In a computation with several callers, it is what holds for all of them."""
    return context_in(instruction, _context_of(instruction.computation)).label


def context_in(instruction: Instruction, outer: Context, inner: Source | None = None) -> Context:
    """Where it runs for a caller with the `outer` context. `inner` is its `inner_source`, if that is at hand."""
    name, home = (inner or inner_source(instruction)).op_name, instruction.computation
    if instruction.statement.opcode == "parameter":
        is_argument = home is home.module.entry()
        return Context(Label(pytree_path(name), Phase.ARGUMENT)) if is_argument else outer
    if not name:
        return outer
    if not name.startswith("jit(") and name in _argument_names(
        home.module
    ):  # XLA leaves it on the copies that it makes.
        return outer._replace(label=Label(pytree_path(name), outer.label.phase))
    label, program = read_op_name(name), name.partition("/")[0]
    if program != outer.program:
        label = (label._replace(scope=()) if outer.is_vague else label).within(outer.base)
    is_call = bool(instruction.statement.callees) and runs_of(instruction) is Runs.ONCE
    return Context(label, label if is_call else outer.base, outer.program or program, outer.is_vague)


def _context_of(computation: Computation) -> Context:
    known, pending = _contexts(computation.module), [computation]
    while computation not in known:
        checkpoint()
        callee = pending[-1]
        callers = [caller for caller in callee.callers() if callee.ends_before(caller)]  # So there is no cycle.
        if outer := {caller.computation for caller in callers if caller.computation not in known}:
            pending += outer
        else:
            known[pending.pop()] = _common([context_in(each, known[each.computation]) for each in callers])
    return known[computation]


def _common(contexts: list[Context]) -> Context:
    if len(contexts) < 2:
        return contexts[0] if contexts else OUTERMOST
    labels, bases, programs, vague = zip(*contexts, strict=True)
    is_vague = any(vague) or len({base.scope for base in bases}) > 1
    return Context(common_label(labels), common_label(bases), programs[0], is_vague)


@cached_until_edit
def _contexts(_: Module) -> dict[Computation, Context]:
    return {}


@cached_until_edit
def _argument_names(module: Module) -> set[str]:
    """Those with a path. A bare one may be an operation's too, as `max` is."""
    entry = module.entry()
    names = (inner_source(parameter).op_name for parameter in entry.parameters()) if entry else ()
    return {name for name in names if len(pytree_path(name)) > 1}
