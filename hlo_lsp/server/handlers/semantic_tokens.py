"""A dump has a million tokens, so they are kept as JSON text, a piece for each line, and sent as changes."""

import uuid
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from hlo_lsp.cancellation import cancellable
from hlo_lsp.document.document import Document
from hlo_lsp.features.semantic_tokens import Colour, ColouredSpan, Tokens, semantic_tokens
from hlo_lsp.server.protocol import Json
from hlo_lsp.server.requests import Request, handles
from hlo_lsp.text.lines import difference
from hlo_lsp.text.positions import to_units

_MOST_LINES = 200_000
_MOST_REMEMBERED = 200
_STYLES = {
    Colour.KEYWORD: ("keyword", ""),
    Colour.MODULE: ("namespace", "declaration"),
    Colour.COMPUTATION_DEFINITION: ("function", "declaration"),
    Colour.COMPUTATION: ("function", ""),
    Colour.PARAMETER: ("parameter", ""),
    Colour.DEFINITION: ("variable", "declaration"),
    Colour.INSTRUCTION: ("variable", ""),
    Colour.OPCODE: ("function", "defaultLibrary"),
    Colour.TYPE: ("type", ""),
    Colour.ATTRIBUTE: ("property", ""),
    Colour.WORD: ("enumMember", ""),
    Colour.NUMBER: ("number", ""),
    Colour.STRING: ("string", ""),
    Colour.COMMENT: ("comment", ""),
}
_TYPES = list(dict.fromkeys(kind for kind, _ in _STYLES.values()))
_MODIFIERS = ["declaration", "defaultLibrary"]
_LEGEND = types.SemanticTokensLegend(_TYPES, _MODIFIERS)
_CODES = {
    role: f"{_TYPES.index(kind)},{1 << _MODIFIERS.index(modifier) if modifier else 0}"
    for role, (kind, modifier) in _STYLES.items()
}

_last_sent: WeakKeyDictionary[Document, tuple[str, list[str]]] = WeakKeyDictionary()


@handles(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
def tokens_in_range(request: Request[types.SemanticTokensRangeParams]) -> Json:
    start, end = request.params.range.start, request.params.range.end
    stop = end.line + bool(end.character or end.line == start.line)
    return Json(f'{{"data":[{",".join(_pieces(request, start.line, stop))}]}}')


@handles(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
def all_tokens(request: Request[Any]) -> Json:
    identifier, pieces = _whole(request)
    return Json(f'{{"resultId":"{identifier}","data":[{",".join(pieces)}]}}')


@handles(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, _LEGEND)
def changed_tokens(request: Request[types.SemanticTokensDeltaParams]) -> object:
    known, old = _last_sent.get(request.document, ("", []))
    if known != request.params.previous_result_id or not old:
        return all_tokens(request)
    identifier, new = _whole(request)
    edit, edits = difference(old, new or [""]), ""
    if edit:
        start, length = _integers(old[: edit.start]), _integers(old[edit.start : edit.stop])
        edits = f'{{"start":{start},"deleteCount":{length},"data":[{",".join(edit.lines)}]}}'
    return Json(f'{{"resultId":"{identifier}","edits":[{edits}]}}')


def _whole(request: Request[Any]) -> tuple[str, list[str]]:
    has_ranges = request.client("text_document.semantic_tokens.requests.range")
    if has_ranges and sum(len(region.lines) for region in request.document.regions) > _MOST_LINES:
        # An empty answer would wipe the colours; after a refusal, the editor goes on asking for what is visible.
        raise JsonRpcRequestCancelled("the document is too large to colour whole; ask for a range")
    result = _last_sent[request.document] = (uuid.uuid4().hex, list(_pieces(request, 0, None)))
    return result


def _pieces(request: Request[Any], start: int, stop: int | None) -> Iterator[str]:
    lines, encoding, previous = request.document.lines, request.convert.encoding, 0
    for line, tokens in cancellable(semantic_tokens(request.document, start, stop)):
        if not tokens:
            continue
        if not lines[line].isascii():
            text = lines[line][: tokens[-1].end]
            tokens = tuple(
                ColouredSpan(to_units(text, a, encoding), to_units(text, b, encoding), r) for a, b, r in tokens
            )
        yield f"{line - previous},{(_remembered if len(tokens) <= _MOST_REMEMBERED else _encoded)(tokens)}"
        previous = line


def _encoded(tokens: Tokens) -> str:
    """All but the first number, which is the distance from the line before."""
    starts = (0, *(token.start for token in tokens))
    pairs = zip(tokens, starts, strict=False)
    return ",0,".join(f"{start - before},{end - start},{_CODES[role]}" for (start, end, role), before in pairs)


_remembered = lru_cache(maxsize=8192)(_encoded)


def _integers(pieces: list[str]) -> int:
    return sum(piece.count(",") + 1 for piece in pieces)
