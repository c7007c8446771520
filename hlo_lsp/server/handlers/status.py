"""`hlo/status`: the target and options in force in a document, for a status bar."""

from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.server.requests import Request, handles


def _uri(params: Any) -> str:
    try:
        return str(params.textDocument.uri)
    except AttributeError:
        raise JsonRpcInvalidParams("hlo/status takes {textDocument: {uri}}") from None


@handles("hlo/status", uri=_uri)
def status(request: Request[Any]) -> dict[str, object] | None:
    region = next(iter(request.document.regions), None)
    if region is None:
        return None
    return {
        "target": region.target.name,
        "isRecognised": region.settings.target == "auto",
        "layoutSensitive": region.options.layout_sensitive,
        "allowMixedPrecision": region.options.allow_mixed_precision,
        "allowUnboundedDynamism": region.options.allow_unbounded_dynamism,
        "verify": region.settings.verify,
    }
