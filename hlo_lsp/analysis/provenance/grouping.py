"""The keys by which memory and work are added up: the line of Python, the scope, the phase, the opcode or the type."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, Protocol, TypeVar

from hlo_lsp.analysis.provenance.scopes import OUTERMOST, Context, closure_use, context_in
from hlo_lsp.analysis.provenance.sources import Frame, inner_source, source_of
from hlo_lsp.analysis.provenance.stacking import Run, stands_for
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.graph import Instruction, Module

T = TypeVar("T")
K = TypeVar("K")
By = Literal["line", "scope", "phase", "opcode", "type"]


class Site(NamedTuple):
    """Where in the user's program a run of an instruction is. One nested `jit` may be called from many."""

    frame: Frame | None = None
    context: Context = OUTERMOST


def site_in(instruction: Instruction, outer: Site) -> Site:
    """Returns where the instruction runs for a caller at the `outer` site."""
    instruction = stands_for(instruction)
    inner = inner_source(instruction)
    frame = (closure_use(instruction) or inner).users_frame
    if frame is None:
        source = source_of(instruction, inner)
        is_callers = outer.frame and (instruction.computation.is_fused or (source and source.is_one_of_several))
        frame = outer.frame if is_callers else source.frame if source else None
    return Site(frame, context_in(instruction, outer.context, inner))


def site_of(run: Run) -> Site:
    known, site = _sites_of_calls(run.instruction.computation.module), Site()
    for call in run.calls:
        site = known.get((call, site)) or known.setdefault((call, site), site_in(call, site))
    return site_in(run.instruction, site)


@cached_until_edit
def _sites_of_calls(_: Module) -> dict[tuple[Instruction, Site], Site]:
    return {}


class Attributed(Protocol):
    """Some memory or work."""

    @property
    def site(self) -> Site: ...
    @property
    def opcode(self) -> str | None: ...
    @property
    def element_type(self) -> str | None: ...


Key = Callable[[Attributed], str | None]


def key_for(by: By, depth: int | None = None) -> Key:
    """Returns the key. `depth` is the most names in a scope."""
    keys: dict[By, Key] = {
        "line": lambda item: item.site.frame and str(item.site.frame._replace(function="")),
        "scope": lambda item: "/".join(item.site.context.label.scope[:depth]) or None,
        "phase": lambda item: item.site.context.label.phase.value,
        "opcode": lambda item: item.opcode,
        "type": lambda item: item.element_type,
    }
    return keys[by]


def frame_key(item: Attributed) -> Frame | None:
    return item.site.frame


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: defaultdict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
