"""Where the reader stands in a passage of HLO, and which lines end the passage there."""

from enum import Enum, auto

from hlo_lsp.text.regions.line_kinds import LineKind


class Mode(Enum):
    PROSE = auto()
    """The reader is outside any passage."""
    START = auto()
    """Nothing is surely HLO yet. At most, a message has mentioned `HloModule`."""
    MAYBE_BODY = auto()
    """The last line may be a computation's header, or may just end in `{`."""
    TOP = auto()
    """The reader is above the first computation."""
    BARE = auto()
    """The reader is among instructions that have no computation."""
    WRAPPED = auto()
    """An instruction without a computation goes on in the next line."""
    BODY = auto()
    INNER_BRACE = auto()
    """An indented `}` has been read, which may close an attribute or the body."""
    GAP = auto()
    """The body may be over, after a blank line in an excerpt, or below an indented `}`."""
    BETWEEN = auto()
    """A computation has ended."""
    INTERRUPTED = auto()
    """A computation has ended, and a line that is no HLO has followed."""
    COMPLETE = auto()
    """A computation has ended, and the entry is among those so far."""


UNSURE = {Mode.PROSE, Mode.START, Mode.MAYBE_BODY}
IN_BODY = {Mode.MAYBE_BODY, Mode.BODY, Mode.INNER_BRACE, Mode.GAP}
BARE = {Mode.BARE, Mode.WRAPPED}


class Other(Enum):
    """What a line is, where its `LineKind` does not tell."""

    BLOCK_COMMENT = auto()
    """The line opens a block comment, or is a path such as `/*.txt`."""
    GREP_SEPARATOR = auto()
    ESCAPED = auto()
    """The line is a string's `repr`."""
    SHORTENED = auto()
    """The line is an instruction that ends in `...`."""
    CONTINUATION = auto()
    """The line is words that are indented below a statement, or start with a comma."""
    TYPO = auto()
    """The line is plainly meant as HLO."""
    STRAY_WORD = auto()
    """The line has one or two words that are no sentence, and then HLO."""
    WORDS = auto()
    """The line is neither plainly HLO nor plainly prose."""
    PROSE = auto()
    QUOTE = auto()
    """The line has prose, and then HLO."""
    QUOTED_MODULE = auto()
    """The line has any words, and then `HloModule`."""
    UNPREFIXED = auto()
    """The line lacks the prefix that the passage was seen to have, such as the numbers of `grep -n`."""
    LOGGED = auto()
    """The line is another writer's."""
    LOGGED_HLO = auto()
    LOGGED_MODULE = auto()


Kind = LineKind | Other

LOGGED: set[Kind] = {Other.UNPREFIXED, Other.LOGGED, Other.LOGGED_HLO, Other.LOGGED_MODULE}
_PROSE: set[Kind] = {Other.PROSE, Other.QUOTE}
_WORDS: set[Kind] = {*_PROSE, Other.WORDS, Other.STRAY_WORD}
_NO_PROOF: set[Kind] = {Other.ESCAPED, Other.SHORTENED}

# The lines that end a passage. Any other belongs to it, and gets an error if it is no HLO.

_ALWAYS: set[Kind] = {LineKind.HEADER, Other.QUOTED_MODULE, Other.LOGGED_MODULE, Other.GREP_SEPARATOR}
_IN_A_LOG: dict[Mode, set[Kind]] = {
    Mode.START: {*_PROSE, *_NO_PROOF, LineKind.END, Other.LOGGED_HLO},
    Mode.MAYBE_BODY: {*_PROSE, *_NO_PROOF, LineKind.END, Other.LOGGED_HLO},
    Mode.BARE: {*_WORDS, *LOGGED, Other.SHORTENED},
    Mode.WRAPPED: {*LOGGED, Other.SHORTENED},
    Mode.GAP: _PROSE,
    Mode.INTERRUPTED: {LineKind.INSTRUCTION, Other.SHORTENED},
    Mode.COMPLETE: {*_WORDS, *LOGGED, LineKind.SEPARATOR, Other.BLOCK_COMMENT},
}

# An excerpt has no `HloModule`, and need not be whole. So these end it too.
_ALWAYS_OF_AN_EXCERPT: set[Kind] = {LineKind.SEPARATOR, Other.UNPREFIXED}
_EXCERPT_IN_A_LOG: dict[Mode, set[Kind]] = {
    Mode.START: {*LOGGED, LineKind.ENTRY, LineKind.COMPUTATION},
    Mode.MAYBE_BODY: {LineKind.ENTRY, LineKind.COMPUTATION},
    Mode.BETWEEN: {Other.QUOTE, Other.LOGGED_HLO},
    Mode.INTERRUPTED: {Other.QUOTE, Other.LOGGED_HLO, LineKind.COMPUTATION},
}

# A text that starts as HLO is HLO to its end, as it is for XLA.
_IN_PLAIN_TEXT: dict[Mode, set[Kind]] = {
    Mode.START: {*_PROSE, *_NO_PROOF, Other.QUOTED_MODULE},
    Mode.MAYBE_BODY: _NO_PROOF,
    Mode.BARE: {*_PROSE, Other.SHORTENED},
    Mode.WRAPPED: {Other.SHORTENED},
}


def ends(mode: Mode, kind: Kind, *, is_plain: bool, has_header: bool) -> bool:
    if not has_header and kind in _ALWAYS_OF_AN_EXCERPT:
        return True
    if is_plain:
        return kind is Other.GREP_SEPARATOR or kind in _IN_PLAIN_TEXT.get(mode, ())
    of_an_excerpt = not has_header and kind in _EXCERPT_IN_A_LOG.get(mode, ())
    return of_an_excerpt or kind in _ALWAYS or kind in _IN_A_LOG.get(mode, ())
