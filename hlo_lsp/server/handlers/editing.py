"""Writing a module: completion, signature help, hints, renaming and formatting."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from hlo_lsp.cancellation import cancellable
from hlo_lsp.features.common.cursor import Expected
from hlo_lsp.features.completion import ItemKind, completions
from hlo_lsp.features.formatting import formatting_edits
from hlo_lsp.features.inlay_hints import inlay_hints
from hlo_lsp.features.rename import CannotRename, prepare_rename, rename
from hlo_lsp.features.signature_help import signature_help
from hlo_lsp.server.requests import Request, handles
from hlo_lsp.text.positions import Position, Range, to_units

_KINDS = {
    ItemKind.INSTRUCTION: types.CompletionItemKind.Variable,
    ItemKind.COMPUTATION: types.CompletionItemKind.Function,
    ItemKind.OPCODE: types.CompletionItemKind.Function,
    ItemKind.ATTRIBUTE: types.CompletionItemKind.Property,
    ItemKind.VALUE: types.CompletionItemKind.Value,
    ItemKind.TYPE: types.CompletionItemKind.Class,
    ItemKind.KEYWORD: types.CompletionItemKind.Keyword,
    ItemKind.TEMPLATE: types.CompletionItemKind.Snippet,
}
_ITEM = "text_document.completion.completion_item"


@handles(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["%", "(", "=", "{"]))
def complete(request: Request[types.CompletionParams]) -> dict[str, Any] | None:
    at = request.convert.from_position(request.params.position)
    place = request.document.place(at)
    if not (found := place and completions(place)):
        return None
    cursor, context = found.cursor, request.params.context
    if context and context.trigger_character == "=" and cursor.slot is not Expected.VALUE:
        return None  # After `name =`, a space is still to come.
    start, end = Position(at.line, at.column - len(cursor.typed)), Position(at.line, at.column + len(cursor.rest))
    typed, word = (request.convert.plain_range(Range(start, stop)) for stop in (at, end))
    has_two_ranges = cursor.rest and request.client(f"{_ITEM}.insert_replace_support")
    ranges = {"insert": typed, "replace": word} if has_two_ranges else {"range": typed}
    has_snippets, has_details = (request.client(f"{_ITEM}.{name}_support") for name in ("snippet", "label_details"))

    items = []
    for rank, item in enumerate(item for item in found.items if has_snippets or item.kind is not ItemKind.TEMPLATE):
        snippet = has_snippets and item.snippet
        optional = {
            "detail": item.detail,
            "labelDetails": has_details and item.detail and {"description": item.detail},
            "documentation": item.doc,
            "filterText": item.label.startswith("%") and not cursor.typed.startswith("%") and item.label[1:],
            "insertTextFormat": snippet and types.InsertTextFormat.Snippet.value,
        }
        edit = {**ranges, "newText": snippet or item.text or item.label}
        basics = {"label": item.label, "kind": _KINDS[item.kind].value, "sortText": f"{rank:04}", "textEdit": edit}
        items.append(basics | {key: value for key, value in optional.items() if value})
    return {"isIncomplete": True, "items": items}  # The editor then asks at each key, and learns when a word is done.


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
    # By the protocol, an index that is missing or out of range marks the first parameter.
    for span, doc in () if found.active is None else found.parameters:
        start, end = (to_units(found.label, offset, request.convert.encoding) for offset in span)
        label = (start, end) if request.client(_OFFSETS) else span.of(found.label)
        parameters.append(types.ParameterInformation(label, doc or None))
    return types.SignatureHelp([types.SignatureInformation(found.label, found.doc, parameters)], 0, found.active)


@handles(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare(request: Request[types.PrepareRenameParams]) -> types.PrepareRenamePlaceholder | None:
    if not (place := request.place(request.params.position)):
        return None
    with _giving_the_reason():
        where, name = prepare_rename(place)
    return types.PrepareRenamePlaceholder(request.convert.range(where), name)


@handles(types.TEXT_DOCUMENT_RENAME)
def rename_everywhere(request: Request[types.RenameParams]) -> dict[str, Any] | None:
    if not (place := request.place(request.params.position)):
        return None
    with _giving_the_reason():
        name, ranges = rename(place, request.params.new_name)
    edits = [{"range": request.convert.plain_range(where), "newText": name} for where in cancellable(ranges)]
    return {"changes": {request.convert.uri: edits}}


@contextmanager
def _giving_the_reason() -> Iterator[None]:
    try:
        yield
    except CannotRename as refusal:
        raise JsonRpcException(str(refusal), types.LSPErrorCodes.RequestFailed.value) from None


@handles(types.TEXT_DOCUMENT_FORMATTING)
def format_document(request: Request[types.DocumentFormattingParams]) -> Iterator[dict[str, Any]]:
    """Returns the edits to XLA's one style, whatever the editor's tab size."""
    regions = (region for region in request.document.regions if not region.is_piece)
    broken = (region.range_of(node) for region in regions for node in region.nodes() if node.statement.fault)
    if first := next(broken, None):
        message = f"Line {first.start.line + 1} does not parse, so it is left as it is."
        request.server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
    return _edits(request, None)


@handles(types.TEXT_DOCUMENT_RANGE_FORMATTING)
def format_range(request: Request[types.DocumentRangeFormattingParams]) -> Iterator[dict[str, Any]]:
    return _edits(request, request.convert.from_range(request.params.range))


def _edits(request: Request[Any], where: Range | None) -> Iterator[dict[str, Any]]:
    for changed, text in formatting_edits(request.document, where):
        yield {"range": request.convert.plain_range(changed), "newText": text}
