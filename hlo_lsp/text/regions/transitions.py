"""Where the reader stands in a passage of HLO, and which lines end the passage there."""

from enum import Enum, auto

from hlo_lsp.text.regions.line_kinds import LineKind


class Phase(Enum):
    PROSE = auto()
    """Outside any passage."""
    START = auto()
    """Nothing is surely HLO yet. At most, a message has mentioned `HloModule`."""
    MAYBE_BODY = auto()
    """After a line that may be a computation's header, or just end in `{`."""
    TOP = auto()
    """Above the first computation."""
    BARE = auto()
    """Among instructions that have no computation."""
    WRAPPED = auto()
    """In such an instruction, which goes on in the next line."""
    BODY = auto()
    INNER_BRACE = auto()
    """After an indented `}`, which may close an attribute or the body."""
    GAP = auto()
    """In a body that may be over: after a blank line in an excerpt, or below such a brace."""
    BETWEEN = auto()
    """After a computation."""
    INTERRUPTED = auto()
    """After a computation, and then a line that is no HLO."""
    COMPLETE = auto()
    """After a computation, with the entry among those so far."""


UNSURE = {Phase.PROSE, Phase.START, Phase.MAYBE_BODY}
IN_BODY = {Phase.MAYBE_BODY, Phase.BODY, Phase.INNER_BRACE, Phase.GAP}
BARE = {Phase.BARE, Phase.WRAPPED}


class Other(Enum):
    """What a line is, where its `LineKind` does not tell."""

    BLOCK_COMMENT = auto()
    """Or as well a path such as `/*.txt`."""
    GREP_SEPARATOR = auto()
    ESCAPED = auto()
    """A string's `repr`."""
    SHORTENED = auto()
    """An instruction that ends in `...`."""
    CONTINUATION = auto()
    """Words that are indented below a statement, or start with a comma."""
    TYPO = auto()
    """Plainly meant as HLO."""
    STRAY_WORD = auto()
    """One or two words that are no sentence, and then HLO."""
    WORDS = auto()
    """Neither plainly HLO nor plainly prose."""
    PROSE = auto()
    QUOTE = auto()
    """Prose, and then HLO."""
    QUOTED_MODULE = auto()
    """Any words, and then `HloModule`."""
    UNPREFIXED = auto()
    """It lacks the prefix that the passage was seen to have, such as the numbers of `grep -n`."""
    LOGGED = auto()
    """Another writer's."""
    LOGGED_HLO = auto()
    LOGGED_MODULE = auto()


Kind = LineKind | Other

LOGGED: set[Kind] = {Other.UNPREFIXED, Other.LOGGED, Other.LOGGED_HLO, Other.LOGGED_MODULE}
_PROSE: set[Kind] = {Other.PROSE, Other.QUOTE}
_WORDS: set[Kind] = {*_PROSE, Other.WORDS, Other.STRAY_WORD}
_NO_PROOF: set[Kind] = {Other.ESCAPED, Other.SHORTENED}

# The lines that end a passage. Any other belongs to it, and gets an error if it is no HLO.

_ALWAYS: set[Kind] = {LineKind.HEADER, Other.QUOTED_MODULE, Other.LOGGED_MODULE, Other.GREP_SEPARATOR}
_IN_A_LOG: dict[Phase, set[Kind]] = {
    Phase.START: {*_PROSE, *_NO_PROOF, LineKind.END, Other.LOGGED_HLO},
    Phase.MAYBE_BODY: {*_PROSE, *_NO_PROOF, LineKind.END, Other.LOGGED_HLO},
    Phase.BARE: {*_WORDS, *LOGGED, Other.SHORTENED},
    Phase.WRAPPED: {*LOGGED, Other.SHORTENED},
    Phase.GAP: _PROSE,
    Phase.INTERRUPTED: {LineKind.INSTRUCTION, Other.SHORTENED},
    Phase.COMPLETE: {*_WORDS, *LOGGED, LineKind.SEPARATOR, Other.BLOCK_COMMENT},
}

# An excerpt has no `HloModule`, and need not be whole. So these end it too.
_ALWAYS_OF_AN_EXCERPT: set[Kind] = {LineKind.SEPARATOR, Other.UNPREFIXED}
_EXCERPT_IN_A_LOG: dict[Phase, set[Kind]] = {
    Phase.START: {*LOGGED, LineKind.ENTRY, LineKind.COMPUTATION},
    Phase.MAYBE_BODY: {LineKind.ENTRY, LineKind.COMPUTATION},
    Phase.BETWEEN: {Other.QUOTE, Other.LOGGED_HLO},
    Phase.INTERRUPTED: {Other.QUOTE, Other.LOGGED_HLO, LineKind.COMPUTATION},
}

# A text that starts as HLO is HLO to its end, as it is for XLA.
_IN_PLAIN_TEXT: dict[Phase, set[Kind]] = {
    Phase.START: {*_PROSE, *_NO_PROOF, Other.QUOTED_MODULE},
    Phase.MAYBE_BODY: _NO_PROOF,
    Phase.BARE: {*_PROSE, Other.SHORTENED},
    Phase.WRAPPED: {Other.SHORTENED},
}


def ends(phase: Phase, kind: Kind, *, is_plain: bool, has_header: bool) -> bool:
    if not has_header and kind in _ALWAYS_OF_AN_EXCERPT:
        return True
    if is_plain:
        return kind is Other.GREP_SEPARATOR or kind in _IN_PLAIN_TEXT.get(phase, ())
    of_an_excerpt = not has_header and kind in _EXCERPT_IN_A_LOG.get(phase, ())
    return of_an_excerpt or kind in _ALWAYS or kind in _IN_A_LOG.get(phase, ())
