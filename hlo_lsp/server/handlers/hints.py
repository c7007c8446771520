"""Inlay hints and signature help."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from lsprotocol import types

from hlo_lsp.features.inlay_hints import inlay_hints
from hlo_lsp.features.signature_help import signature_help
from hlo_lsp.server.requests import Request, handles
from hlo_lsp.text.positions import Range, to_units

_MOST_HINTS = 10_000


@handles(types.TEXT_DOCUMENT_INLAY_HINT)
def hints(request: Request[types.InlayHintParams]) -> Iterator[dict[str, Any]]:
    convert = request.convert
    for hint in islice(inlay_hints(request.document, convert.from_range(request.params.range)), _MOST_HINTS):
        where = convert.plain_range(Range(hint.position, hint.position))
        edits = {"textEdits": [{"range": where, "newText": hint.text}]} if hint.text else {}
        kind = types.InlayHintKind.Type.value
        yield {"position": where["start"], "label": hint.label, "kind": kind, "paddingRight": True, **edits}


_OFFSETS = "text_document.signature_help.signature_information.parameter_information.label_offset_support"


@handles(types.TEXT_DOCUMENT_SIGNATURE_HELP, types.SignatureHelpOptions(["(", ","], [")", "="]))
def help_with_signature(request: Request[types.SignatureHelpParams]) -> types.SignatureHelp | None:
    place = request.place(request.params.position)
    if not (found := place and signature_help(place)):
        return None
    parameters = []
    for span, doc in found.parameters:
        start, end = (to_units(found.label, offset, request.convert.encoding) for offset in span)
        label = (start, end) if request.client(_OFFSETS) else span.of(found.label)
        parameters.append(types.ParameterInformation(label, doc or None))
    # Left out, the active parameter would be the first; one past the last marks none.
    active = len(parameters) if found.active is None else found.active
    return types.SignatureHelp([types.SignatureInformation(found.label, found.doc, parameters)], 0, active)
