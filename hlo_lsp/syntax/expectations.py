"""Puts a syntax error into plain words."""

import re
from itertools import islice

from hlo_lsp.syntax.statements import SyntaxFault
from hlo_lsp.syntax.tokens import Lexeme
from hlo_lsp.text.names import NAME_CHARACTER
from hlo_lsp.text.positions import Span
from hlo_lsp.text.wording import listing, shorten

MAX_NESTED_OPENERS = 16  # as in the grammar's COMMENT
CROWDED_COMMENT = (
    f"this comment is never closed, or too late: the limit is {MAX_NESTED_OPENERS} further '/*' inside one"
)
_OPENER = re.compile(r"/\*")
_FOUND = re.compile(rf"%?(?:{NAME_CHARACTER}|\w)+=?|[^ \t\n]")
_WORDS = {
    "AXES_KEY": "replicated, unreduced or manual",
    "DECIMAL": "a number",
    "DIM_LABELS": "dimension labels such as b01f_01io->b01f",
    "DOMAIN_SIDE": "entry= or exit=",
    "ELEMENT": "a value",
    "ELEMENT_TYPE": "a shape such as f32[2,3]",
    "INT": "an integer",
    "LEVEL": "D, C, S or H",
    "NAME": "a name",
    "PADDING": "padding such as 0_0x1_2",
    "REDUCTION": "sum, max or min",
    "SHARDING_KIND": "a kind of sharding such as replicated",
    "STRING": "a string",
    "WORD": "a word",
    "TRANSPOSE": "'T('",
    "$END": "the end of the statement",
}
_OPENS_STATEMENT = {"TABLE", "DOTS", "HLO_MODULE", "ENTRY", "ROOT", "CLOSE", "NAME", "INT", "ELEMENT_TYPE"}


def explain(text: str, at: int, last: Lexeme, expected: dict[str, str | None]) -> tuple[SyntaxFault, str | None]:
    """Returns the fault at an offset where no token fits, and what the text awaits, as in `Failure`.

    `expected` maps the names of the terminals that would fit to their text, where that is fixed.
    """
    rest_of_line = Span(at, end if (end := text.find("\n", at)) >= 0 else len(text))
    if text.startswith("/*", at):
        if any(islice(_OPENER.finditer(text, at + 2), MAX_NESTED_OPENERS, None)):
            return SyntaxFault(CROWDED_COMMENT, Span(at, at + 2)), None
        return SyntaxFault("this comment is never closed: '*/' is missing", Span(at, at + 2)), "*/"
    if text.startswith(('"', "'"), at) and expected.keys() & {"STRING", "RAW_STRING"}:
        return SyntaxFault(f"this string is never closed: {text[at]} is missing", rest_of_line), text[at]
    wanted = _wanted(expected, last)
    found = _FOUND.match(text, at)
    if not found or "RAW" in expected:
        end = last.start + len(last.text.rstrip())
        after = shorten(last.text.rstrip().rpartition("\n")[2], 30)
        return SyntaxFault(f"expected {wanted} after '{after}'", Span(end - len(after), end)), None if found else ""
    shown = found[0] if found[0].isprintable() else ascii(found[0])[1:-1]
    hint = ""
    if "NAME" in expected and found[0].isidentifier() and found[0].islower():
        hint = f"; that word is reserved, so write %{shown}"
    elif "NAME" in expected and "$END" in expected and found[0].endswith("="):
        hint = "; an attribute needs a comma before it, and an instruction a space before '='"
    return SyntaxFault(f"expected {wanted}, but found '{shorten(shown, 30)}'{hint}", Span(*found.span())), None


def _wanted(expected: dict[str, str | None], last: Lexeme) -> str:
    if "RAW" in expected:
        return "'}'"
    if "HASH" in expected and "CLOSE_ROUND" in expected:
        return "',' or ')'"
    or_brace = " or '}'" if "CLOSE" in expected else ""
    if "OPAQUE" in expected:
        return f"a value{or_brace}"
    if "KEY" in expected:
        return f"an attribute such as name=value{or_brace}"
    if "PARAMETER" in expected:
        if last.text in ("(", ","):
            return "an operand or ')'" if "CLOSE_ROUND" in expected else "an operand"
        return (
            "the operand's name"
            if "COMMA" in expected
            else "a shape or an opcode"
            if "OPEN" in expected
            else "an opcode"
        )
    if "ELEMENTS" in expected:
        return "'}' or a value" if "CLOSE" in expected else "')' or a value" if "CLOSE_ROUND" in expected else "a value"
    if "$END" in expected:
        others = {name: sign for name, sign in expected.items() if name not in _OPENS_STATEMENT}
        if len(others) == 1:
            return "an instruction, a computation or '}'"
        expected = others
    words = {f"'{sign}'" if sign else _WORDS.get(name) for name, sign in expected.items()}
    return listing(sorted(word for word in words if word), "or")
