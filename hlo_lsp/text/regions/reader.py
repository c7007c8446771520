"""The one forward pass that tells which lines of a text are HLO; docs/inputs.md states its rule.

Each line loses its colours and its prefix, and gets a kind. `transitions` says whether that ends the passage.
A line's mark depends only on the line and the state above it, so the pass can resume at any line.
"""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from hlo_lsp.text.colours import COLOURED_START, without_colours
from hlo_lsp.text.regions import line_kinds as looks
from hlo_lsp.text.regions.foreign import is_escaped, topic_of
from hlo_lsp.text.regions.line_kinds import INDENT, OPERATION, LineKind, kind_of
from hlo_lsp.text.regions.prefixes import LOG_START, Prefix, log_prefix
from hlo_lsp.text.regions.region import Nature, keeping
from hlo_lsp.text.regions.transitions import BARE, IN_BODY, LOGGED, UNSURE, Kind, Mode, Other, ends

_HEADERS = (LineKind.HEADER, LineKind.ENTRY, LineKind.COMPUTATION)
_STARTS = (*_HEADERS, LineKind.INSTRUCTION)
_STATEMENTS = (*_STARTS, LineKind.END, LineKind.TABLE, LineKind.ELISION)
_NO_LANDMARK = re.compile(rf'$|{INDENT}(?!HloModule|ENTRY|//|--|"|\#\#|{LOG_START}|{COLOURED_START})')
_INDENTED_INSTRUCTION = re.compile(r"  (?:ROOT )?[%\w.\-]++ = ")
_SIGN_OF_HLO = re.compile(r'[{}"]| = |\w\[')
_TITLE = re.compile(rf"{INDENT}(?!\w*odule )\w+ [\w.\-]+\s*$")


class State(NamedTuple):
    mode: Mode
    is_plain: bool = False
    """So far the text is all HLO, so nothing is taken for prose."""
    splits: bool = False
    """The text is a lit test that is split at each `// -----`."""
    topic: Nature = Nature.PLAIN
    """The topic is what the latest message was about."""
    # The rest is about the passage that is being read.
    has_header: bool = False
    has_entry: bool = False
    prefix: Prefix = Prefix()
    margin: int = 0
    """The margin is the indentation of the latest header."""
    in_comment: bool = False
    string_margin: int | None = None
    """This is the indentation of the lone quote that opened a module in the header's `origin_recovery_table`."""

    @property
    def is_hlo(self) -> bool:
        return self.mode not in UNSURE

    def afresh(self, mode: Mode) -> "State":
        return State(mode, self.is_plain and mode is not Mode.PROSE, self.splits, self.topic)


class Role(Enum):
    STATEMENT = auto()
    DOUBTFUL = auto()
    """A comment or a typo is doubtful. It belongs to the passage if a statement follows."""
    PROSE = auto()
    FOREIGN = auto()
    """A foreign line is another writer's."""


class Mark(NamedTuple):
    state: State
    """This is the state after the line."""
    role: Role
    start: int = 0
    end: int | None = None
    opens: bool = False
    """A passage starts here."""

    def view(self, line: str) -> str:
        """Returns the line with all blanked that is not HLO."""
        if self.role is Role.FOREIGN:
            return ""
        if not self.state.is_plain:
            line = without_colours(line)
        return keeping(line, self.start, self.end) if self.start or self.end else line


def marks_from(lines: list[str], first: int, state: State) -> Iterator[Mark]:
    usual, (starts, is_usual) = _usual_mark(state), _usual_lines(state)
    for line in map(lines.__getitem__, range(first, len(lines))) if first else lines:
        if (line.startswith(starts) or is_usual(line)) and ("*" not in line or not _may_switch_comment(state, line)):
            yield usual
        else:
            yield (mark := _mark(state, line))
            if mark.state != state:
                state = mark.state
                usual, (starts, is_usual) = _usual_mark(state), _usual_lines(state)


def _usual_mark(state: State) -> Mark:
    return Mark(state, Role.DOUBTFUL if state.in_comment else Role.STATEMENT)


def _may_switch_comment(state: State, line: str) -> bool:
    return state.in_comment or looks.opens_comment(line)


def _usual_lines(state: State) -> tuple[tuple[str, ...], Callable[[str], object]]:
    """Returns a quick test and a fuller one for the lines that change nothing, which in a dump are nearly all."""
    if state.is_plain and state.has_header and state.string_margin is None:
        if state.in_comment or not state.has_entry:
            return ("  %", "  ROOT", "%", "}"), _NO_LANDMARK.match
        if state.mode is Mode.BODY:
            return ("  %",), _INDENTED_INSTRUCTION.match
    return (), lambda _: False


def _mark(state: State, written: str) -> Mark:
    line = without_colours(written)
    is_coloured_log = line != written and state.is_plain and not (state.is_hlo or state.in_comment)
    if state.mode is Mode.PROSE or is_coloured_log:
        return _in_prose(state, line)
    prefix, start = state.prefix.strip(line)
    state = state._replace(prefix=prefix)
    if state.in_comment:
        return _in_comment(state, line, start or 0)
    kind: Kind
    if start is None or line.startswith(("## BEGIN_GRAPH", "## END_GRAPH")):
        state, kind, start = state._replace(is_plain=False), _kind_of_logged(state, line), 0
    elif in_string := _in_string(state, line[start:]):
        return Mark(in_string, Role.DOUBTFUL, start)
    else:
        kind = _kind_of_own(state, line[start:])
    if state.is_plain and _starts_next_module(state, kind):
        return _within(state.afresh(Mode.START), kind, line, start)._replace(opens=True)
    if ends(state.mode, kind, is_plain=state.is_plain, has_header=state.has_header):
        return _in_prose(state, line)
    return _within(state, kind, line, start)


# Outside a passage, and where no line counts


def _in_prose(state: State, line: str) -> Mark:
    """Marks a line outside any passage, which may start one or quote one instruction."""
    start, writer = log_prefix(line)
    state, text = state.afresh(Mode.PROSE), line[start:]
    kind = None if looks.is_sentence(text) else LineKind.HEADER if looks.is_misspelt_header(text) else kind_of(text)
    if kind in (LineKind.BLANK, LineKind.SPLIT):
        return Mark(state, Role.DOUBTFUL, start)
    offset = 0 if kind else looks.start_after_message(text) or 0
    state = state._replace(topic=topic_of(text[: offset or None]) or state.topic)
    kind = kind_of(text[offset:]) if offset else kind
    if kind is None and text.rstrip().endswith("{"):
        kind = LineKind.COMPUTATION
    if kind not in _STARTS or is_escaped(text):
        return Mark(state, Role.PROSE, start)
    is_in_message = offset or (writer and not text[0].isspace())
    if kind is LineKind.INSTRUCTION and (is_in_message or _is_shortened(text) or looks.runs_into_prose(text)):
        end = looks.end_of_quote(line, start + offset)
        return Mark(state, Role.STATEMENT, start + offset, end, opens=True) if end else Mark(state, Role.PROSE, start)
    state = state._replace(mode=Mode.START, prefix=Prefix(writer, text[:offset] if offset or writer else None))
    return Mark(_after_statement(state, kind, text[offset:]), Role.STATEMENT, start + offset, opens=True)


def _in_comment(state: State, line: str, start: int) -> Mark:
    if state.splits and kind_of(line) is LineKind.SPLIT:
        return Mark(state.afresh(Mode.START), Role.DOUBTFUL, opens=True)
    _, closer, rest = line.partition("*/")
    state = state._replace(in_comment=not closer or looks.opens_comment(rest))
    if (kind := kind_of(rest)) in (*_STARTS, LineKind.END):
        return Mark(_after_statement(state, kind, rest), Role.STATEMENT, start)
    return Mark(state, Role.DOUBTFUL, start)


def _in_string(state: State, text: str) -> State | None:
    """Returns the state after a line that is part of a string of many lines, or None for any other line."""
    if state.string_margin is None:
        return state._replace(string_margin=looks.indent_of(text)) if state.has_header and text.strip() == '"' else None
    is_inside = looks.indent_of(text) > state.string_margin or not text.strip()
    return state if is_inside else state._replace(string_margin=None)


# What a line is


def _kind_of_logged(state: State, line: str) -> Other:
    if state.prefix.lead and not state.has_header and line.strip():
        return Other.UNPREFIXED
    alone = _in_prose(state, line)
    return Other.LOGGED if not alone.opens else Other.LOGGED_MODULE if alone.state.has_header else Other.LOGGED_HLO


def _kind_of_own(state: State, text: str) -> Kind:
    kind = None if not state.is_plain and looks.is_sentence(text) else kind_of(looks.without_leading_comment(text))
    if kind in (LineKind.BLANK, LineKind.SPLIT):
        return Other.BLOCK_COMMENT if "/*" in text else kind
    if text.strip() == "--":
        return Other.GREP_SEPARATOR
    if not state.is_hlo and is_escaped(text):
        return Other.ESCAPED
    if kind is LineKind.INSTRUCTION and _is_shortened(text):
        return Other.SHORTENED
    return kind or _kind_of_words(state, text)


def _kind_of_words(state: State, text: str) -> Other:
    """Returns the kind of a line of words. In doubt it is no prose, so that a typo gets its error."""
    is_indented = state.is_hlo and looks.indent_of(text) > state.margin
    if text.lstrip().startswith(",") if state.mode is Mode.BARE else is_indented:
        return Other.CONTINUATION
    is_first = state.is_plain and state.mode is Mode.START
    if is_first and looks.is_misspelt_header(text):
        return Other.TYPO
    if start := looks.start_after_message(text):
        quoted = kind_of(text[start:])
        if quoted is LineKind.HEADER and state.mode not in BARE:
            return Other.QUOTED_MODULE
        is_message = is_first and (quoted is not LineKind.INSTRUCTION or len(text[:start].split()) > 1)
        return Other.QUOTE if is_message or looks.is_prose(text) else Other.STRAY_WORD
    if looks.is_prose(text) or (is_first and _TITLE.match(text)):
        return Other.PROSE
    return Other.TYPO if looks.is_attempt(text) else Other.WORDS


def _is_shortened(text: str) -> bool:
    return text.rstrip().endswith(("...", "…"))


def _starts_next_module(state: State, kind: Kind) -> bool:
    if kind is LineKind.SPLIT:
        return state.splits or state.has_entry
    return kind is LineKind.HEADER and (state.has_header or state.has_entry)


# What a line does to its passage


def _within(state: State, kind: Kind, line: str, start: int) -> Mark:
    text, mode = line[start:], state.mode
    if kind in LOGGED:
        return Mark(_interrupted(state), Role.FOREIGN)
    if kind in _STATEMENTS or kind is Other.SHORTENED:
        statement = kind if isinstance(kind, LineKind) else LineKind.INSTRUCTION
        return Mark(_after_statement(state, statement, text), Role.STATEMENT, start)
    state = state._replace(in_comment=looks.opens_comment(text))
    if kind in (LineKind.BLANK, LineKind.SPLIT, Other.BLOCK_COMMENT):
        is_gap = not text.strip() and (mode is Mode.INNER_BRACE or (mode is Mode.BODY and not state.has_header))
        splits = state.splits or ("RUN:" in text and "split-input-file" in text)
        return Mark(state._replace(mode=Mode.GAP if is_gap else mode, splits=splits), Role.DOUBTFUL, start)
    if not state.is_hlo and looks.is_misspelt_header(text):
        return Mark(_proven(state), Role.STATEMENT, start)
    is_logged = state.prefix.writer and not _SIGN_OF_HLO.search(text)
    if looks.indent_of(text) <= state.margin and (is_logged or looks.is_prose(text)):
        return Mark(_interrupted(state), Role.FOREIGN if state.prefix.writer else Role.PROSE, start)
    if mode in BARE:
        return Mark(state._replace(mode=_bare_mode(text)), Role.STATEMENT, start)
    return Mark(_proven(state) if OPERATION.search(text) else state, Role.DOUBTFUL, start)


def _interrupted(state: State) -> State:
    return state._replace(mode=Mode.INTERRUPTED) if state.mode is Mode.BETWEEN else state


def _proven(state: State) -> State:
    return state._replace(mode={Mode.START: Mode.TOP, Mode.MAYBE_BODY: Mode.BODY}.get(state.mode, state.mode))


def _bare_mode(text: str) -> Mode:
    return Mode.WRAPPED if text.rstrip().endswith((",", "(")) else Mode.BARE


def _after_statement(state: State, kind: LineKind | None, text: str) -> State:
    mode, has_entry = _mode_after(state, kind, text), state.has_entry or kind is LineKind.ENTRY
    return state._replace(
        mode=Mode.COMPLETE if mode is Mode.BETWEEN and has_entry else mode,
        margin=looks.indent_of(text) if kind in _HEADERS else state.margin,
        has_header=state.has_header or kind is LineKind.HEADER,
        has_entry=has_entry,
        in_comment=state.in_comment or looks.opens_comment(text),
    )


def _mode_after(state: State, kind: LineKind | None, text: str) -> Mode:
    mode = state.mode
    if kind in _HEADERS and not _is_surely_a_header(state, kind, text):
        return Mode.START if kind is LineKind.HEADER else Mode.MAYBE_BODY
    match kind:
        case LineKind.HEADER:
            return Mode.TOP
        case LineKind.ENTRY | LineKind.COMPUTATION:
            return Mode.BETWEEN if 0 < text.count("{") <= text.count("}") else Mode.BODY
        case LineKind.INSTRUCTION if text.rstrip().endswith("}") and text.count("}") > text.count("{"):
            return Mode.BETWEEN
        case LineKind.INSTRUCTION:
            is_bare = mode in (Mode.START, Mode.TOP, *BARE) and not state.has_header
            return _bare_mode(text) if is_bare else Mode.BODY
        case LineKind.END if state.is_hlo:  # One that is indented may close an attribute.
            return Mode.INNER_BRACE if mode in IN_BODY and looks.indent_of(text) > state.margin else Mode.BETWEEN
        case LineKind.END:
            return Mode.MAYBE_BODY
    return Mode.BODY if mode in (Mode.INNER_BRACE, Mode.GAP) else mode


def _is_surely_a_header(state: State, kind: LineKind | None, text: str) -> bool:
    """Tells whether the line is a header beyond doubt. A message may mention `HloModule` or `ENTRY`, or end in `{`."""
    if state.is_hlo or state.has_header or OPERATION.search(text):
        return True
    opens = "{" in text if kind is LineKind.ENTRY else text.rstrip().endswith("={")
    return kind is not LineKind.COMPUTATION and (opens or state.prefix.message is None)
