from collections.abc import Iterator
from itertools import islice
from typing import Any

from lsprotocol import types

from hlo_lsp.cancellation import cancellable
from hlo_lsp.features.links import MOST_LINKS, SourceFiles, links
from hlo_lsp.server.requests import Request, handles


@handles(types.TEXT_DOCUMENT_DOCUMENT_LINK, types.DocumentLinkOptions(resolve_provider=False))
def list_links(request: Request[types.DocumentLinkParams]) -> Iterator[dict[str, Any]]:
    files, has_tooltips = source_files(request), request.client("text_document.document_link.tooltip_support")
    found = (link for region in request.document.regions for link in links(region, cancellable(region.nodes()), files))
    for link in islice(found, MOST_LINKS):
        # VS Code reads a tooltip as Markdown, so it holds nothing from the document but a number.
        tooltip = {"tooltip": f"Open line {link.frame.line}"} if has_tooltips and link.frame.line else {}
        yield {"range": request.convert.plain_range(link.range), "target": link.url, **tooltip}


def source_files(request: Request[Any]) -> SourceFiles:
    return request.server.files_near(request.document.path)
