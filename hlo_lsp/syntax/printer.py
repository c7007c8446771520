"""The one printer: writes a statement's own tokens, comments included, with XLA's spacing."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from hlo_lsp.syntax.spacing import Placed, Scope, Style, is_spaced, with_scopes
from hlo_lsp.syntax.statements import ComputationHeader, Statement
from hlo_lsp.syntax.token_stream import Token, TokenKind, in_pieces, scan, tokens_of, within, without_comments
from hlo_lsp.syntax.tokens import bytes_of
from hlo_lsp.text.positions import Span
from hlo_lsp.text.safety import UNPRINTABLE, printable_lines

INDENT = "  "

_RAW_PART = re.compile(r'"(?:[^"\\]++|\\[\s\S])*+"|[{}]')
_IS_LOOSE = re.compile(r"[\s/]").search
_INDEX = re.compile(r"/\*index=\d+\*/").fullmatch
_NEEDS_ESCAPE = re.compile(rf'["\\]|{UNPRINTABLE.pattern}')


def print_statement(
    statement: Statement,
    *,
    indent: str = "",
    without: Collection[str] = (),
    replacing: Mapping[Span, str] | None = None,
    comments: bool = True,
    escapes: bool = False,
) -> str:
    """Returns a statement's text, on one line unless a comment, a literal or an inline computation needs more. Further
    lines get the `indent`.

    `without` names attributes to leave out. `replacing` has the text for spans of whole tokens, such as names.
    Neither drops a comment. With `escapes`, the result holds nothing that could steer a terminal.
    """
    tokens = _printed_tokens(statement, tokens_of(statement))
    if not comments:
        tokens = without_comments(tokens)
    placed: Iterable[Placed] = with_scopes(tokens)
    if without:
        placed = _leaving_out(list(placed), without)
    if replacing:
        placed = _replaced(placed, replacing)
    if escapes:
        placed = map(_escaped, placed)
    return "".join(_pieces(statement, list(placed), indent))


def print_part(statement: Statement, span: Span) -> str:
    """Returns what starts in a span outside all brackets, such as an attribute, without comments and with escapes."""
    code = without_comments(_printed_tokens(statement, within(tokens_of(statement), span)))
    return "".join(_pieces(statement, list(map(_escaped, with_scopes(code))), ""))


def extent(statement: Statement) -> Span:
    """Returns the span that is printed: the statement's code, and the comments that follow on the same line."""
    text, start, end = statement.text, statement.start, statement.end
    if text.find("\n", start, end) < 0:
        return Span(start, start + len(text[start:end].rstrip()))
    tokens = _printed_tokens(statement, tokens_of(statement))
    return Span(start, tokens[-1].end if tokens else start)


def quoted(text: str) -> str:
    """Returns the text as a string that XLA reads as the same bytes."""
    return '"' + _NEEDS_ESCAPE.sub(_escape, text) + '"'


def _printed_tokens(statement: Statement, tokens: Sequence[Token]) -> list[Token]:
    """Returns the tokens without the comments on later lines, and with loosely written shapes in pieces."""
    text = statement.text
    if "backend_config=" in text or "frontend_attributes=" in text:
        tokens = _with_raw_braces(statement, list(tokens))
    stop = len(tokens)
    while stop and tokens[stop - 1].kind is TokenKind.COMMENT:
        stop -= 1
    while 0 < stop < len(tokens) and text.find("\n", tokens[stop - 1].end, tokens[stop].start) < 0:
        stop += 1
    kept: list[Token] = []
    for token in tokens[:stop]:
        if token.kind is TokenKind.ARRAY and _IS_LOOSE(token.text):
            kept += in_pieces([token])
        else:
            kept.append(token)
    return kept


def _with_raw_braces(statement: Statement, tokens: list[Token]) -> list[Token]:
    """Joins into one token each pair of braces whose text XLA keeps as it is, with its spaces and seeming comments."""
    text, place, key, in_frontend = statement.text, 0, "", False
    while place < len(tokens):
        token = tokens[place]
        is_raw = token.text == "{" and (key == "backend_config=" or (in_frontend and key))
        if is_raw and (end := _closing(text, token.start, statement.end)):
            stop = next((at for at in range(place, len(tokens)) if tokens[at].end >= end), len(tokens) - 1)
            rest = tokens[stop + 1 :] if tokens[stop].end == end else scan(text, end, statement.end)
            tokens[place:] = [Token(TokenKind.LITERAL, token.start, end, text[token.start : end]), *rest]
        elif token.text in ("{", "}"):
            in_frontend = key == "frontend_attributes="
        if token.kind is not TokenKind.COMMENT:
            key = token.text if token.kind is TokenKind.KEY else ""
        place += 1
    return tokens


def _closing(text: str, start: int, end: int) -> int | None:
    depth = 0
    for part in _RAW_PART.finditer(text, start, end):
        depth += (part[0] == "{") - (part[0] == "}")
        if not depth:
            return part.end()
    return None


def _leaving_out(placed: Sequence[Placed], names: Collection[str]) -> list[Placed]:
    """Returns the tokens without these attributes and their commas. A sharding's own `metadata` counts too."""
    kept: list[Placed] = []
    key: Scope | None = None
    for place, (token, before, after) in enumerate(placed):
        if token.kind is TokenKind.COMMENT:
            kept.append(placed[place])
            continue
        if key and before.depth == key.depth and _ends_value(placed, place):
            key = None
        if key:
            if token.kind is TokenKind.CLOSE and token.text == "}" and after.depth == key.depth:
                key = None
        elif token.kind is TokenKind.KEY and token.text[:-1] in names and _is_attribute(token, before):
            key = before
            code = (at for at in reversed(range(len(kept))) if kept[at].token.kind is not TokenKind.COMMENT)
            if (last := next(code, None)) is not None and kept[last].token.kind is TokenKind.COMMA:
                del kept[last]
        else:
            kept.append(placed[place])
    return kept


def _is_attribute(key: Token, scope: Scope) -> bool:
    return scope.style is Style.STATEMENT or (key.text == "metadata=" and scope.attribute in ("sharding", "domain"))


def _ends_value(placed: Sequence[Placed], place: int) -> bool:
    return placed[place].token.kind in (TokenKind.COMMA, TokenKind.CLOSE) or _starts_inner_line(placed, place)


def _replaced(placed: Iterable[Placed], texts: Mapping[Span, str]) -> Iterator[Placed]:
    spans, end = {span.start: span for span in texts}, -1
    for token, before, after in placed:
        if token.kind is TokenKind.COMMENT:
            yield Placed(token, before, after)
        elif span := spans.get(token.start):
            end = span.end
            if texts[span]:
                kind = token.kind if token.end == end else TokenKind.ARRAY if token.text == "(" else TokenKind.WORD
                yield Placed(Token(kind, span.start, end, texts[span]), before, before)
        elif token.start >= end:
            yield Placed(token, before, after)


def _escaped(placed: Placed) -> Placed:
    kind, start, end, text = placed.token
    if text.isprintable():
        return placed
    harmless = UNPRINTABLE.sub(_escape, text) if kind is TokenKind.STRING else printable_lines(text)
    if kind is TokenKind.LITERAL and harmless != text:
        harmless = quoted(text)  # Raw braces know no escapes, but a string in their place means the same.
    return placed._replace(token=Token(kind, start, end, harmless))


def _escape(found: re.Match[str]) -> str:
    """Returns an escape in octal, which ends after three digits. XLA would read `\\x01abc` as one number."""
    if found[0] in '"\\':
        return "\\" + found[0]
    return "".join(f"\\{byte:03o}" for byte in bytes_of(found[0]))


def _pieces(statement: Statement, placed: Sequence[Placed], indent: str) -> Iterator[str]:
    text, is_header = statement.text, isinstance(statement, ComputationHeader)
    if placed:
        yield placed[0].token.text
    for place, ((left, outside, _), (right, scope, after)) in enumerate(pairwise(placed), 1):
        if left.kind is TokenKind.COMMENT or right.kind is TokenKind.COMMENT:
            yield _beside_comment(statement, placed, place, indent)
        elif scope.style is Style.AS_WRITTEN and not _is_edge_of_constant(left, right, outside, after):
            yield _as_written(statement, text[left.end : right.start], indent)
        elif scope.level and scope.style is Style.STATEMENT and _starts_inner_line(placed, place):
            yield f"\n{indent}{INDENT * after.level}"
        elif is_spaced(left, right, scope, after, is_header):
            yield " "
        yield right.text


def _is_edge_of_constant(left: Token, right: Token, outside: Scope, after: Scope) -> bool:
    opens = left.text == "(" and outside.style is not Style.AS_WRITTEN
    return not outside.attribute and (opens or (right.text == ")" and after.style is not Style.AS_WRITTEN))


def _starts_inner_line(placed: Sequence[Placed], place: int) -> bool:
    """Tells whether an instruction of an inline computation starts here, or its `}` stands here."""
    token, scope, _ = placed[place]
    if not scope.level or scope.style is not Style.STATEMENT:
        return False
    ahead = [following.text for following, _, _ in placed[place + 1 : place + 3]]
    is_defined = token.kind is TokenKind.WORD and (ahead[:1] == ["="] or ahead == [":", "="])
    return token.text in ("}", "ROOT") or (is_defined and placed[place - 1].token.text != "ROOT")


def _beside_comment(statement: Statement, placed: Sequence[Placed], place: int, indent: str) -> str:
    """Returns the gap beside a comment. A `//` comment ends its line, and one that had a line to itself keeps it."""
    text, left, (right, scope, after) = statement.text, placed[place - 1].token, placed[place]
    written = text[left.end : right.start]
    if scope.style is Style.AS_WRITTEN and not written.strip():
        return _as_written(statement, written, indent)
    if _starts_inner_line(placed, place):
        return f"\n{indent}{INDENT * after.level}"
    is_line_comment = right.text.startswith("//")
    if left.text.startswith("//") or (is_line_comment and "\n" in written[len(written.rstrip()) :]):
        is_between_instructions = scope.level and scope.style is Style.STATEMENT and left.kind is not TokenKind.COMMA
        return f"\n{indent}{INDENT * (scope.level if is_between_instructions else scope.level + 2)}"
    if _INDEX(left.text) or right.kind is TokenKind.COMMA:
        return ""
    is_set_off = is_line_comment or (
        left.kind is TokenKind.COMMA and _INDEX(right.text) and scope.style is not Style.TIGHT
    )
    return " " if written or is_set_off else ""


def _as_written(statement: Statement, gap: str, indent: str) -> str:
    """Returns a gap as it was written, with later lines moved as far as the statement's first is."""
    above, newline, margin = gap.rpartition("\n")
    if not newline:
        return gap
    first_line = statement.text[statement.text.rfind("\n", 0, statement.start) + 1 : statement.start]
    return f"{above}\n{indent}{margin[len(first_line) - len(first_line.lstrip()) :]}"
