"""`hlo/status`: the target and options in force in a module, for a status bar."""

import re
from collections.abc import Iterator
from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.document.region import LiveRegion
from hlo_lsp.server.requests import Request, handles
from hlo_lsp.text.positions import Position, Range

_USAGE = "hlo/status takes {textDocument: {uri}, position?}"


def _uri(params: Any) -> str:
    try:
        return str(params.textDocument.uri)
    except AttributeError:
        raise JsonRpcInvalidParams(_USAGE) from None


@handles("hlo/status", uri=_uri)
def status(request: Request[Any]) -> dict[str, object] | None:
    region = _region(request)
    if region is None:
        return None
    return {
        "target": region.target.name,
        "isRecognised": region.settings.target == "auto",
        "layoutSensitive": region.options.layout_sensitive,
        "allowMixedPrecision": region.options.allow_mixed_precision,
        "allowUnboundedDynamism": region.options.allow_unbounded_dynamism,
        "verify": region.settings.verify,
        "directives": list(_directives(request, region)),
    }


def _region(request: Request[Any]) -> LiveRegion | None:
    """The last module that starts at or above the position, or else the first."""
    position, regions = getattr(request.params, "position", None), request.document.regions
    line = getattr(position, "line", None) if position else 0
    if not isinstance(line, int):
        raise JsonRpcInvalidParams(_USAGE)
    started = [region for region in regions if region.first_line <= line]
    return started[-1] if started else next(iter(regions), None)


def _directives(request: Request[Any], region: LiveRegion) -> Iterator[dict[str, object]]:
    """Each word of the comments, and where it stands, so that an editor can change it."""
    for comment in region.comments():
        line = comment.line.start.line
        start = request.document.lines[line].rfind(comment.words)
        for word in re.finditer(r"\S+", comment.words) if start >= 0 else ():
            where = Range(Position(line, start + word.start()), Position(line, start + word.end()))
            yield {"word": word[0], "range": request.convert.plain_range(where)}
