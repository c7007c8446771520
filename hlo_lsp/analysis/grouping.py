"""The keys by which memory and work are added up: the line of Python, the scope, the phase, the opcode or the type."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from hlo_lsp.analysis.scopes import OUTERMOST, Context, context_in
from hlo_lsp.analysis.sources import Frame, inner_source, source_of
from hlo_lsp.module.graph import Instruction

By = Literal["line", "scope", "phase", "opcode", "type"]


class Site(NamedTuple):
    """Where in the user's program a run of an instruction is. One nested `jit` may be called from many."""

    frame: Frame | None = None
    context: Context = OUTERMOST


def site_in(instruction: Instruction, outer: Site) -> Site:
    """Where it runs for a caller at the `outer` site."""
    inner = inner_source(instruction)
    frame = inner.users_frame
    if frame is None:
        source = source_of(instruction, inner)
        is_callers = outer.frame and (instruction.computation.is_fused or (source and source.is_one_of_several))
        frame = outer.frame if is_callers else source.frame if source else None
    return Site(frame, context_in(instruction, outer.context, inner))


class Share(Protocol):
    """Some memory or work."""

    @property
    def site(self) -> Site: ...
    @property
    def opcode(self) -> str | None: ...
    @property
    def element_type(self) -> str | None: ...


Key = Callable[[Share], str | None]


def key_for(by: By, depth: int | None = None) -> Key:
    """`depth` is the most names in a scope."""
    keys: dict[By, Key] = {
        "line": lambda share: share.site.frame and str(share.site.frame._replace(function="")),
        "scope": lambda share: "/".join(share.site.context.label.scope[:depth]) or None,
        "phase": lambda share: share.site.context.label.phase.value,
        "opcode": lambda share: share.opcode,
        "type": lambda share: share.element_type,
    }
    return keys[by]


def frame_key(share: Share) -> Frame | None:
    return share.site.frame
