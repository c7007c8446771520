"""Tells a whole module in a program's string from a template, or from a part that the program adds to."""

import re

from hlo_lsp.text.names import NAME

_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT_OR_STRING = re.compile(rf"//.*|/\*(?s:.*?)(?:\*/|\Z)|({_STRING})")
_HLO_WORD = r"(?:replicated|manual|unknown|unreduced|true|false|inf|nan)\b"
_PLACEHOLDER = re.compile(
    rf"""\$ | %% | %\(\w+\) | %\d | @\w+@ | (?<![\w.])<[A-Za-z_]\w*>
    | \{{\{{[ ]?(?!{_HLO_WORD})[A-Za-z_]\w*[ ]?\}}\}} | ^[^=\n]*\{{\{{[ ]*$ | [ \[(]\{{[A-Za-z_]\w*\}}[\[\](]
    | (?:=[ ]|\()(?:[A-Z_]{{2,}}\d?|T)\[ | \[(?:[\d ]+,)*[ ]?[A-Z][A-Z_]*[,\]] | [\]}}][ ][A-Z_]{{2,}}\(
    | \{{[A-Z]+_[A-Z_]+\}}""",
    re.VERBOSE | re.MULTILINE,
)
_CONVERSION = re.compile(r"%(?:[sdfgiuvx]|l+[du]|zu)(?![\w.\-])")
_LEFT_OUT = re.compile(r"\.\.\.|…")
_ELISION = re.compile(r"\{\.\.\.\}\)|^[ \t]*\.\.\.[ \t]*$", re.MULTILINE)
_CALLEE = re.compile(rf"\b(?:calls|to_apply|body|condition|select|scatter|\w+_computations?)=\{{?({NAME})")


def has_placeholders(text: str) -> bool:
    code = _code_of(text)
    conversions = set(_CONVERSION.findall(code))
    # `%s` and `%d` are also fine names for instructions and computations.
    is_format = any(not re.search(rf"(?m)\b{name[1:]} =|^\s*(?:ENTRY )?{name} ?[({{]", code) for name in conversions)
    return is_format or bool(_PLACEHOLDER.search(code) or _LEFT_OUT.search(_ELISION.sub("", code)))


def is_whole_module(text: str) -> bool:
    code = _code_of(text)
    if "{" not in code or not code.rstrip().endswith(("}", '"')) or _is_left_open(code):
        return False
    if re.search(r"\bHloModule\b", code):
        return True
    # Without a header, it may rely on computations from another string.
    callees = {name.removeprefix("%") for name in _CALLEE.findall(code)}
    defined = {name.removeprefix("%") for name in re.findall(rf"^\s*({NAME})\s*[({{]", code, re.MULTILINE)}
    return bool(re.search(r"\bENTRY\b", code)) and callees <= defined


def _is_left_open(code: str) -> bool:
    """Tells whether a brace is still open at the end, where the last line has no `}` to spare for its computation."""
    last_line = code.rstrip().rpartition("\n")[2]
    return code.count("{") > code.count("}") and last_line.count("{") >= last_line.count("}")


def _code_of(text: str) -> str:
    return _COMMENT_OR_STRING.sub(lambda found: '""' if found[1] else " ", text)
