"""The options `by` and `depth`, which the questions on memory, work and differences share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, get_args

from hlo_lsp.analysis.grouping import By, Key, Share, key_for, origin_key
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
    groups = groups_by(key_for(by, depth)) if by else []
    frames: dict[Frame, str] = {}
    tables: dict[By, Sequence[Group]] = {}
    if by in (None, "line"):
        tables["line"] = groups_by(partial(_origin, frames))
    if by:
        tables.setdefault(by, groups)
    else:
        scopes, phases = groups_by(key_for("scope", depth)), groups_by(key_for("phase"))
        has_scopes = any(group.key for group in scopes)
        if not frames or (has_scopes and all(is_in_library(frame.file) for frame in frames)):
            del tables["line"]
        if has_scopes:
            tables["scope"] = scopes
        if any(group.key == Phase.BACKWARD for group in phases):
            tables["phase"] = phases
    return {"by": by, "groups": Rows(groups), "tables": tables}


def _origin(frames: dict[Frame, str], share: Share) -> str | None:
    """As the text names it. `frames` gathers those that are met."""
    origin = origin_key(share)
    if not isinstance(origin, Frame):
        return origin
    if origin not in frames:
        frames[origin] = frame_text(origin)
    return frames[origin]
