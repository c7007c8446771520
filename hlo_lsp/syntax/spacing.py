"""What XLA prints between two tokens. Where no rule speaks, a space stays a space and none stays none.

That default is what keeps the meaning: `a=` and `a:` are other tokens to XLA than `a =` and `a :`.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from hlo_lsp.syntax.token_stream import Token, TokenKind, without_comments

_CALLEES = {"to_apply", "calls", "condition", "body", "select", "scatter", "true_computation", "false_computation"}
_CALLEE_LISTS = {"branch_computations", "called_computations"}
_PADDED = {"input_output_alias", "buffer_donor"}
_SPACED_COLONS = {"", "output_to_operand_aliasing", *_PADDED}
_SPACED_COMMAS = {
    "control-predecessors", "domain", "entry_computation_layout", "metadata", "operand_layout_constraints", "origin",
    "outfeed_shape", "sharding", "slice", *_SPACED_COLONS, *_CALLEE_LISTS,
}  # fmt: skip
_AS_WRITTEN = {"literal", "origin_recovery_table", "debug_attributes"}
_WORDS = (TokenKind.WORD, TokenKind.KEY)
_VALUES = (TokenKind.ARRAY, TokenKind.CLOSE, TokenKind.STRING)


class Style(Enum):
    STATEMENT = auto()
    """This style holds outside all brackets, and directly inside an inline computation."""
    PLAIN = auto()
    PADDED = auto()
    TIGHT = auto()
    """This style is for sizes, a layout or a mesh's axes."""
    AS_WRITTEN = auto()
    """This style is for a literal, whose rows may be laid out on purpose."""


class Scope(NamedTuple):
    """What surrounds a token. A bracket is in the scope outside it."""

    style: Style = Style.STATEMENT
    attribute: str = ""
    depth: int = 0
    level: int = 0
    """This many inline computations are around the token."""


class Placed(NamedTuple):
    """A token, with the scopes of the gaps around it."""

    token: Token
    before: Scope
    after: Scope


def with_scopes(tokens: Sequence[Token]) -> Iterator[Placed]:
    code = without_comments(tokens)
    scope, outer, place = Scope(), [], -1
    for token in tokens:
        kind, before = token.kind, scope
        if kind is not TokenKind.COMMENT:
            place += 1
        if kind is TokenKind.OPEN:
            outer.append(scope)
            scope = _inside(scope, code, place)
        elif kind is TokenKind.CLOSE:
            scope = outer.pop() if outer else scope
        elif scope.style is Style.STATEMENT:
            if kind is TokenKind.KEY and token.text != "device_ids=":
                scope = Scope(scope.style, token.text[:-1], scope.depth, scope.level)
            elif token.text == "=":
                before = scope = scope._replace(attribute="")
        yield Placed(token, before, scope)


def _inside(scope: Scope, code: Sequence[Token], place: int) -> Scope:
    style, attribute, depth, level = scope
    bracket, previous = code[place].text, code[place - 1].text
    ahead = [token.text for token in code[place + 1 : place + 4]] + ["", "", ""]
    if style is Style.AS_WRITTEN or attribute in _AS_WRITTEN or (previous == "constant" and not attribute):
        style = Style.AS_WRITTEN
    elif bracket == "{" and (attribute in _CALLEES or attribute in _CALLEE_LISTS) and _defines(ahead):
        return Scope(Style.STATEMENT, "", depth + 1, level + 1)
    elif style is Style.TIGHT or (bracket == "[" and ahead[0] != "{") or _is_layout(previous, bracket, ahead[0]):
        style = Style.TIGHT
    else:
        style = Style.PADDED if style is Style.STATEMENT and attribute in _PADDED else Style.PLAIN
    return Scope(style, attribute, depth + 1, level)


def _defines(ahead: Sequence[str]) -> bool:
    return ahead[0] == "ROOT" or ahead[1] == "=" or ahead[1:3] == [":", "="]


def _is_layout(previous: str, bracket: str, first: str) -> bool:
    return bracket == "{" and previous.endswith("]") and (first[:1].isdigit() or first[:1] in ("-", ":"))


def is_spaced(left: Token, right: Token, scope: Scope, inner: Scope, is_header: bool) -> bool:
    """Tells whether a space parts two tokens. `scope` is that of the gap between them, and `inner` of the next gap."""
    style, attribute = scope.style, scope.attribute
    if right.kind is TokenKind.COMMA or left.kind is TokenKind.KEY:
        return False
    if left.kind is TokenKind.OPEN or right.kind is TokenKind.CLOSE:
        return style is Style.PADDED and not (left.kind is TokenKind.OPEN and right.kind is TokenKind.CLOSE)
    if left.kind is TokenKind.COMMA:
        return _is_spaced_after_comma(left, right, scope)
    was_spaced = left.end < right.start
    if right.text in (":", "="):
        if right.text == "=" and style is Style.STATEMENT:
            return True
        return was_spaced and left.kind is TokenKind.WORD
    if left.text == "=":
        return style is Style.STATEMENT
    if style is Style.TIGHT:
        return was_spaced and left.kind is TokenKind.WORD and right.kind is TokenKind.WORD
    if left.text == ":":
        return attribute in _SPACED_COLONS
    if left.text == "->" or (right.text == "->" and left.text == ")"):
        return not attribute
    if left.text in ("#", "<=") or right.text in ("#", "<="):
        return False
    if right.kind is TokenKind.OPEN:
        return _is_spaced_before_bracket(left, right, scope, inner, is_header)
    if left.kind in _VALUES and right.kind in _WORDS:
        return not (attribute and right.text == "T")
    if left.kind is TokenKind.CLOSE and right.kind is TokenKind.NUMBER and attribute in ("sharding", "domain"):
        return False
    return was_spaced or (left.kind is TokenKind.NUMBER and right.kind is TokenKind.STRING)


def _is_spaced_after_comma(comma: Token, right: Token, scope: Scope) -> bool:
    if scope.style is Style.STATEMENT or right.kind is TokenKind.ARRAY:
        return True
    if scope.style is Style.TIGHT or right.kind is TokenKind.NUMBER:
        return False
    return scope.attribute in _SPACED_COMMAS or (right.kind is TokenKind.KEY and comma.end < right.start)


def _is_spaced_before_bracket(left: Token, bracket: Token, scope: Scope, inner: Scope, is_header: bool) -> bool:
    if inner.style is Style.TIGHT:
        return False
    if scope.style is Style.STATEMENT and (bracket.text == "{" or (is_header and left.text != "b")):
        return True
    is_call = bracket.text == "(" and left.kind is TokenKind.WORD and not is_header
    return left.end < bracket.start and not is_call
