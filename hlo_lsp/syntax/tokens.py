"""What the builder gets from the lexer, and how single tokens become values."""

import re
from typing import NamedTuple

_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]+)|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))", re.S)
_SIMPLE_ESCAPES = dict(zip("abfnrtv\\?'\"", "\a\b\f\n\r\t\v\\?'\"", strict=True))


class Lexeme(NamedTuple):
    type: str
    text: str
    start: int
    source: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Malformed(Exception):
    """A token that fits the grammar has no value."""

    def __init__(self, message: str, lexeme: Lexeme) -> None:
        super().__init__(message)
        self.lexeme = lexeme


def name_in(lexeme: Lexeme) -> str:
    return lexeme.text.removeprefix("%").removesuffix(":")


def integer_in(lexeme: Lexeme, digits: str | None = None) -> int:
    """Returns a token's integer. XLA reads up to 64 unsigned bits, and keeps them as signed."""
    digits = digits or lexeme.text
    if len(digits) > 40 or not -(2**63) <= (number := int(digits)) < 2**64:
        raise Malformed(f"this number, of {len(digits.lstrip('-'))} digits, does not fit in 64 bits", lexeme)
    return number - 2**64 if number >= 2**63 else number


def bytes_of(text: str) -> bytes:
    """Returns the text's bytes as they were in the file, where some may not have been UTF-8."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # An editor sent half a surrogate pair.
        return text.encode(errors="replace")


def string_in(lexeme: Lexeme) -> str:
    """Returns a string's content. A byte that is not UTF-8 is spelt out, as in `\\xfe`, so that different bytes give
    different strings.
    """
    content = lexeme.text[1:-1]
    if "\\" not in content and content.isascii():
        return content

    def unescape(escape: re.Match[str]) -> str:
        octal, hexadecimal, short, long, simple = escape.groups()
        if simple in _SIMPLE_ESCAPES:
            return _SIMPLE_ESCAPES[simple]
        code = -1 if simple else int(octal, 8) if octal else int((hexadecimal or short or long)[-9:], 16)
        if (short or long) and (0 <= code < 0xD800 or 0xE000 <= code < 0x110000):
            return chr(code).encode().decode("latin-1")
        if (octal or hexadecimal) and code < 256:
            return chr(code)
        raise Malformed(f"this string holds {escape[0][:12]}, which is no valid escape", lexeme)

    # Escapes stand for bytes: XLA writes each accented letter as its UTF-8 bytes in octal.
    as_bytes = bytes_of(content).decode("latin-1")
    return _ESCAPE.sub(unescape, as_bytes).encode("latin-1").decode(errors="backslashreplace")
