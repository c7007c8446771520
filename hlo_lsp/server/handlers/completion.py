from typing import Any

from lsprotocol import types

from hlo_lsp.features.common.cursor import Expected
from hlo_lsp.features.completion import ItemKind, completions
from hlo_lsp.server.requests import Request, handles
from hlo_lsp.text.positions import Position, Range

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
    return {"isIncomplete": found.is_incomplete, "items": items}
