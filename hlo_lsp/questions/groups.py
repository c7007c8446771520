"""The options `by` and `depth`, which the questions on memory, work and differences share."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, get_args

from hlo_lsp.analysis.grouping import By, Key, Share, key_for
from hlo_lsp.analysis.scopes import Phase
from hlo_lsp.analysis.sources import Frame, is_in_library
from hlo_lsp.reports.groups import Group
from hlo_lsp.reports.report import Rows
from hlo_lsp.reports.values import frame_text
from hlo_lsp.text.wording import listing

ByOption = Annotated[By | None, "add up by line of Python, scope, phase of training, opcode or element type"]
DepthOption = Annotated[int | None, "the most levels of a scope"]


def breakdown(by: By | None, depth: int | None, groups_by: Callable[[Key], Sequence[Group]]) -> dict[str, Any]:
    """The fields of a `GroupedReport`. Raises `ValueError` for an option that makes no sense."""
    if by is not None and by not in get_args(By):
        raise ValueError(f"by takes {listing(get_args(By), 'or')}, not {by!r}")
    if depth is not None and (type(depth) is not int or depth < 1):
        raise ValueError(f"depth takes a whole number from 1 up, not {depth!r}")
    groups, origins = groups_by(key_for(by, depth)) if by else [], _Origins()
    tables: dict[By, Sequence[Group]] = {}
    if by:
        tables[by] = groups_by(origins.name) if by == "line" else groups
    else:
        lines, phases = groups_by(origins.name), groups_by(key_for("phase"))
        if any(not (origins.has_scopes and is_in_library(frame.file)) for frame in origins.frames):
            tables["line"] = lines
        if origins.has_scopes:
            tables["scope"] = groups_by(key_for("scope", depth))
        if any(group.key == Phase.BACKWARD for group in phases):
            tables["phase"] = phases
    return {"by": by, "groups": Rows(groups), "tables": tables}


class _Origins:
    """Names the rows of the table by line, and notes which tables would have something to say."""

    def __init__(self) -> None:
        self.frames: dict[Frame, str] = {}
        self.has_scopes = False

    def name(self, share: Share) -> str | None:
        """The user's line; or else what says the most: the argument, the scope, or a library's line."""
        frame, (scope, phase) = share.site.frame, share.site.context.label
        if phase is Phase.ARGUMENT:
            self.has_scopes |= len(scope) > 1
            return f"the argument {scope[0]}" if scope else "arguments"
        self.has_scopes |= bool(scope)
        if scope and (not frame or is_in_library(frame.file)):
            return f"in {'/'.join(scope)}"
        return frame and (self.frames.get(frame) or self.frames.setdefault(frame, frame_text(frame)))
