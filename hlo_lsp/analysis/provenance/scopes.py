"""In which of the user's scopes an instruction was made, and in which phase of a training step."""

import re
from collections.abc import Callable
from typing import NamedTuple

from hlo_lsp.analysis.provenance.layers import layers_in, nested
from hlo_lsp.analysis.provenance.sources import Frame, Source, inner_source, source_of
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.frameworks.labels import DEEPEST_SCOPE, Label, Phase, Scope, common_label
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.flow import runs_of, walk
from hlo_lsp.module.graph import Computation, Instruction, Module
from hlo_lsp.ops.traits import Runs

CLOSED_OVER = "closed over"
"""This is the scope of an array that the function closes over."""

_DEFAULT_NAME = re.compile(r"Arg_\d+\.\d+|param(?:\.\d+)?")  # The partitioner renames each to the latter.
_NESTING = (Runs.ONCE, Runs.LOOP, Runs.BRANCH)
_REMATERIALIZED = re.compile(r"\.remat\d*(?:\.|$)")


class Context(NamedTuple):
    """What an instruction hands down to those that it calls."""

    label: Label = Label()
    """The instruction's own label stands for what has no name."""
    base: Label = Label()
    """The names in a nested function are relative to this label of the nearest `call`."""
    program: str = ""
    """The first word of the outermost name, such as `jit(step)`. A name that starts with it is not relative."""
    is_vague: bool = False
    """It stands for calls in several scopes, so no name can be added to what they share."""
    is_rematerialized: bool = False
    """XLA has copied it to save memory, and says so only in the name of the outermost instruction."""
    layers: Scope = ()
    """The stack of the nearest call or loop names these layers, which the stacks inside may lack."""
    around: str = ""
    """This is the name of the nearest loop or conditional, with which the names inside should start."""


OUTERMOST = Context()


def scope_of(instruction: Instruction) -> Scope:
    """Returns the instruction's scope, which may be empty. An argument's is its name and keys."""
    return label_of(instruction).scope


def phase_of(instruction: Instruction) -> Phase:
    return label_of(instruction).phase


def label_of(instruction: Instruction) -> Label:
    """Returns its scope and phase, or in a computation with several callers, what holds for all of them."""
    return context_in(instruction, _context_of(instruction.computation)).label


def is_closed_over(parameter: Instruction) -> bool:
    """Tells whether an argument is one that the user never wrote."""
    return parameter in _closed_over(parameter.computation.module)


def closure_use(instruction: Instruction) -> Source | None:
    """Returns the source of what first uses an array that is closed over, or None for any other instruction."""
    if instruction.statement.opcode != "parameter" or not is_closed_over(instruction):
        return None
    sources = map(source_of, walk(instruction, Instruction.users))
    return next((source for source in sources if source and source.stack), Source("", ()))


@cached_until_edit
def _closed_over(module: Module) -> set[Instruction]:
    """Returns the arrays that have XLA's default name and no other, among arguments that the user has named.

    Where none has a name, nothing tells: those of a derivative that is taken outside any jit have none either.
    """
    parameters = entry.parameters() if (entry := module.entry()) and framework_of(module).passes_closures else []
    unnamed = [each for each in parameters if not inner_source(each).op_name]
    if len(unnamed) == len(parameters):
        return set()
    return {each for each in unnamed if _DEFAULT_NAME.fullmatch(each.name) and each.shape and each.shape.is_array}


def context_in(instruction: Instruction, outer: Context, inner: Source | None = None) -> Context:
    """Returns where it runs for a caller with the `outer` context. `inner` is its `inner_source`, if at hand."""
    context = _by_metadata(instruction, outer, inner or inner_source(instruction))
    if outer.is_rematerialized or _REMATERIALIZED.search(instruction.name):
        return context._replace(label=Label(context.label.scope, Phase.RECOMPUTED), is_rematerialized=True)
    return context


def _by_metadata(instruction: Instruction, outer: Context, source: Source) -> Context:
    module, name = instruction.computation.module, source.op_name
    if instruction.statement.opcode == "parameter":
        if instruction.computation is not module.entry():
            return outer
        path = (CLOSED_OVER,) if is_closed_over(instruction) else framework_of(module).argument_path(name)
        return Context(Label(path, Phase.ARGUMENT))
    if not name:
        return _of_results(instruction, outer) if instruction.statement.opcode == "tuple" else outer
    return _named(module, name, source.stack, outer, runs_of(instruction) if instruction.statement.callees else None)


def _of_results(gathered: Instruction, outer: Context) -> Context:
    """Gives the tuple of a program's results, which no line makes, the scope that those share."""
    results = filter(None, gathered.operands()) if gathered.computation.is_entry and gathered.is_root else ()
    labels = [Label(context_in(each, outer).label.scope) for each in results if each is not gathered]
    return outer._replace(label=common_label(labels)) if labels else outer


@cached_until_edit
def _named(module: Module, name: str, stack: tuple[Frame, ...], outer: Context, runs: Runs | None) -> Context:
    framework = framework_of(module)
    if name in _argument_names(module):  # XLA leaves it on the copies that it makes.
        return outer._replace(label=Label(framework.argument_path(name), outer.label.phase))
    program = name.partition("/")[0]
    if outer.around.startswith(f"{program}/"):
        name = _moved_into(outer.around, name)
    label = _op_name_reader(module)(name)
    if not stack and framework.stackless_backward.search(name):
        label = Label(label.scope, Phase.BACKWARD)
    if program != outer.program:
        label = (label._replace(scope=()) if outer.is_vague else label).within(outer.base)
    base, layers = label if runs is Runs.ONCE else outer.base, outer.layers
    if not outer.is_vague:
        layers = nested(layers, layers_in(module, stack))
    if layers and all(map(framework.stock_scopes.match, label.scope)):
        label = Label(layers[:DEEPEST_SCOPE], label.phase)
    layers = layers if runs in _NESTING else outer.layers
    around = name if runs in (Runs.LOOP, Runs.BRANCH) else outer.around
    return Context(label, base, outer.program or program, outer.is_vague, layers=layers, around=around)


def _moved_into(loop: str, name: str) -> str:
    """Returns the name as it is in this loop. XLA gives all loops with equal bodies a copy of one, with its names."""
    *outside, word = loop.split("/")
    parts = name.split("/")
    places = [place for place, part in enumerate(parts) if part == word][outside.count(word) :]
    return "/".join((*outside, *parts[places[0] :])) if places else name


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
    labels, bases, programs, vague, rematerialized, layers, _ = zip(*contexts, strict=True)
    is_vague = any(vague) or len({base.scope for base in bases}) > 1 or len(set(layers)) > 1
    shared = common_label(map(Label, layers)).scope
    return Context(common_label(labels), common_label(bases), programs[0], is_vague, all(rematerialized), shared)


@cached_until_edit
def _op_name_reader(module: Module) -> Callable[[str], Label]:
    framework = framework_of(module)
    return framework.reader_for(module.lines()) if framework.reader_for else framework.read_op_name


@cached_until_edit
def _contexts(_: Module) -> dict[Computation, Context]:
    return {}


@cached_until_edit
def _argument_names(module: Module) -> set[str]:
    """Returns the names that have a path. A bare one may be an operation's too, as `max` is."""
    entry, path_of = module.entry(), framework_of(module).argument_path
    names = (inner_source(parameter).op_name for parameter in entry.parameters()) if entry else ()
    return {name for name in names if len(path_of(name)) > 1}
