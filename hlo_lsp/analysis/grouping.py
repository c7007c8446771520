"""The keys by which memory and work are added up: the line of Python, the scope, the phase, the opcode or the type."""

from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

from hlo_lsp.analysis.scopes import OUTERMOST, Context, Phase, context_in
from hlo_lsp.analysis.sources import Frame, is_in_library, source_of
from hlo_lsp.module.graph import Instruction

By = Literal["line", "scope", "phase", "opcode", "type"]


class Site(NamedTuple):
    """Where in the user's program a run of an instruction is. One nested `jit` may be called from many."""

    frame: Frame | None = None
    context: Context = OUTERMOST


def site_in(instruction: Instruction, outer: Site) -> Site:
    """Where it runs for a caller at the `outer` site."""
    source = source_of(instruction)
    frame = source.frame if source else None
    if (source and source.is_one_of_several) or (
        instruction.computation.is_fused and not (source and source.users_frame)
    ):
        frame = outer.frame or frame
    return Site(frame, context_in(instruction, outer.context))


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


def origin_key(share: Share) -> Frame | str | None:
    """The user's line; or else what says the most: the argument, the scope, or a library's line."""
    frame, (scope, phase) = share.site.frame, share.site.context.label
    if phase is Phase.ARGUMENT:
        return f"the argument {scope[0]}" if scope else "arguments"
    return f"in {'/'.join(scope)}" if scope and (not frame or is_in_library(frame.file)) else frame
