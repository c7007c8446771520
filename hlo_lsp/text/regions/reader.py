"""The one forward pass that tells which lines of a text are HLO; docs/inputs.md states its rule.

A line's mark depends only on the line and the state above it, so the pass can resume at any line.
"""

import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from hlo_lsp.text.colours import COLOURED_START, without_colours
from hlo_lsp.text.patterns import lazy_pattern
from hlo_lsp.text.regions import line_kinds as looks
from hlo_lsp.text.regions.foreign import is_escaped, topic_of
from hlo_lsp.text.regions.line_kinds import INDENT, OPERATION, LineKind, kind_of
from hlo_lsp.text.regions.prefixes import LOG_START, log_prefix, shared_lead
from hlo_lsp.text.regions.region import Nature, keeping

_STARTS = (LineKind.HEADER, LineKind.ENTRY, LineKind.COMPUTATION, LineKind.INSTRUCTION)
_NO_LANDMARK = lazy_pattern(rf'$|{INDENT}(?!HloModule|ENTRY|//|--|"|\#\#|{LOG_START}|{COLOURED_START})')
_INDENTED_INSTRUCTION = lazy_pattern(r"  (?:ROOT )?[%\w.\-]++ = ")
_SIGN_OF_HLO = lazy_pattern(r'[{}"]| = |\w\[')
_TITLE = lazy_pattern(rf"{INDENT}(?!\w*odule )\w+ [\w.\-]+\s*$")


class Phase(Enum):
    PROSE = auto()
    TOP = auto()
    """Above the first computation."""
    BARE = auto()
    """Among instructions that have no computation."""
    INSIDE = auto()
    BETWEEN = auto()
    """After a `}`."""


class State(NamedTuple):
    phase: Phase
    is_plain: bool = False
    """So far the text is all HLO, so nothing is taken for prose."""
    splits: bool = False
    """It is a lit test that is split at each `// -----`."""
    topic: Nature = Nature.PLAIN
    """What the latest message was about."""
    # The rest is about the passage that is being read.
    is_hlo: bool = False
    """It is more than a line that looks like a header."""
    has_header: bool = False
    has_entry: bool = False
    writer: str = ""
    message: str | None = None
    """What stood before the HLO on its first line, until the second shows how much of that is a prefix."""
    lead: str = ""
    """A pattern for that prefix."""
    margin: int = 0
    """The indentation of the latest header."""
    is_interrupted: bool = False
    follows: str = ""
    """Of the line above, where that matters: its last character, or `blank`."""
    in_comment: bool = False
    string_margin: int | None = None
    """The header's `origin_recovery_table` holds whole modules, between lines with just a quote."""

    def afresh(self, phase: Phase) -> "State":
        return State(phase, self.is_plain and phase is not Phase.PROSE, self.splits, self.topic)


class Role(Enum):
    STATEMENT = auto()
    DOUBTFUL = auto()
    """A comment or a typo. It belongs to the passage if a statement follows."""
    PROSE = auto()
    FOREIGN = auto()
    """Another writer's line."""


class Mark(NamedTuple):
    state: State
    """After the line."""
    role: Role
    start: int = 0
    end: int | None = None
    opens: bool = False
    """A passage starts here."""

    def view(self, line: str) -> str:
        """The line with all blanked that is not HLO."""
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
    """A quick test and a fuller one for the lines that change nothing, which in a dump are nearly all."""
    if state.is_plain and state.has_header and state.string_margin is None:
        if state.in_comment or not state.has_entry:
            return ("  %", "  ROOT", "%", "}"), _NO_LANDMARK.match
        if state.phase is Phase.INSIDE and not state.follows:
            return ("  %",), _INDENTED_INSTRUCTION.match
    return (), lambda _: False


def _mark(state: State, written: str) -> Mark:
    line = without_colours(written)
    if line != written and state.is_plain and not (state.is_hlo or state.in_comment):
        state = state.afresh(Phase.PROSE)
    start, writer = log_prefix(line)
    if state.phase is Phase.PROSE:
        return _in_prose(state, line, start, writer)
    if state.message is not None and line[start:].strip() and writer in ("", state.writer):
        state = _with_prefix_learnt(state, line[start:], writer)
    if state.lead and writer == state.writer:
        lead = re.match(state.lead, line[start:])
        start, writer = (start + lead.end(), writer) if lead else (start, "?")
    if state.in_comment:
        return _in_comment(state, line, start if writer == state.writer else 0)
    is_own = writer == state.writer or (not start and kind_of(line) in (LineKind.INSTRUCTION, LineKind.BLANK))
    if not is_own or line.startswith(("## BEGIN_GRAPH", "## END_GRAPH")):
        return _from_another_writer(state._replace(is_plain=False), line)
    mark = _in_passage(state, line[start:], start)
    return mark or _in_prose(state.afresh(Phase.PROSE), line, *log_prefix(line))


def _in_prose(state: State, line: str, start: int, writer: str) -> Mark:
    text = line[start:]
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
    if kind is LineKind.INSTRUCTION and (is_in_message or _is_cut_short(text) or looks.runs_into_prose(text)):
        end = looks.end_of_quote(line, start + offset)
        return Mark(state, Role.STATEMENT, start + offset, end, opens=True) if end else Mark(state, Role.PROSE, start)
    state = state._replace(phase=Phase.TOP, writer=writer, message=text[:offset] if offset or writer else None)
    return Mark(_after_statement(state, kind, text[offset:]), Role.STATEMENT, start + offset, opens=True)


def _with_prefix_learnt(state: State, text: str, writer: str) -> State:
    """A message of many lines has its prefix on the first alone, or on all."""
    lead = "" if kind_of(text) else shared_lead(state.message or "", text)
    if lead and (found := re.match(lead, text)) and kind_of(text[found.end() :]):
        return state._replace(message=None, writer=writer, lead=lead)
    return state._replace(message=None, writer=writer)


def _in_comment(state: State, line: str, start: int) -> Mark:
    if state.splits and kind_of(line) is LineKind.SPLIT:
        return Mark(state.afresh(Phase.TOP), Role.DOUBTFUL, opens=True)
    _, closer, rest = line.partition("*/")
    state = state._replace(in_comment=not closer or looks.opens_comment(rest))
    if (kind := kind_of(rest)) in (*_STARTS, LineKind.END):
        return Mark(_after_statement(state, kind, rest), Role.STATEMENT, start)
    return Mark(state, Role.DOUBTFUL, start)


def _from_another_writer(state: State, line: str) -> Mark:
    """It ends a passage that could end here. In any other, only a new module does."""
    mark = _in_prose(state.afresh(Phase.PROSE), line, *log_prefix(line))
    is_complete = state.phase is Phase.BETWEEN and state.has_entry
    may_end = is_complete or state.phase is Phase.BARE or (state.lead and not state.has_header and line.strip())
    is_empty = not (state.is_hlo or state.has_header) and state.phase is Phase.TOP
    starts_anew = mark.opens and (mark.state.has_header or not state.is_hlo or _is_loose(state))
    if may_end or is_empty or starts_anew:
        return mark
    return Mark(state._replace(is_interrupted=state.phase is Phase.BETWEEN), Role.FOREIGN)


def _is_loose(state: State) -> bool:
    return state.phase is Phase.BETWEEN and not state.has_header


def _in_passage(state: State, text: str, start: int) -> Mark | None:
    """None where the passage has ended above this line."""
    indent = looks.indent_of(text)
    if state.string_margin is not None:
        if indent > state.string_margin or not text.strip():
            return Mark(state, Role.DOUBTFUL, start)
        return Mark(state._replace(string_margin=None), Role.DOUBTFUL, start)
    if state.has_header and text.strip() == '"':
        return Mark(state._replace(string_margin=indent), Role.DOUBTFUL, start)
    kind = None if not state.is_plain and looks.is_sentence(text) else kind_of(looks.without_leading_comment(text))
    if kind is LineKind.SPLIT and state.is_plain and (state.splits or state.has_entry):
        return Mark(state.afresh(Phase.TOP), Role.DOUBTFUL, start, opens=True)
    if kind is LineKind.HEADER and state.is_plain and (state.has_header or state.has_entry):
        return Mark(_after_statement(state.afresh(Phase.TOP), kind, text), Role.STATEMENT, start, opens=True)
    if _has_ended(state, kind, text):
        return None
    if looks.opens_comment(text):
        state = state._replace(in_comment=True)
    if kind in (LineKind.BLANK, LineKind.SPLIT):
        splits = state.splits or ("RUN:" in text and "split-input-file" in text)
        may_end = state.phase is Phase.INSIDE and (state.follows == "}" or not state.has_header)
        follows = "blank" if may_end and not text.strip() else state.follows
        return Mark(state._replace(splits=splits, follows=follows), Role.DOUBTFUL, start)
    if kind and kind is not LineKind.SEPARATOR:
        return Mark(_after_statement(state, kind, text), Role.STATEMENT, start)
    return _stray_line(state, text, start)


def _has_ended(state: State, kind: LineKind | None, text: str) -> bool:
    phase = state.phase
    if kind in (LineKind.BLANK, LineKind.SPLIT):
        return phase is Phase.BETWEEN and _may_be_prose(state) and "/*" in text
    if kind is LineKind.SEPARATOR:
        return not state.has_header or text.strip() == "--" or (phase is Phase.BETWEEN and _may_be_prose(state))
    if is_escaped(text) and not state.is_hlo:
        return True
    if kind is None:
        return _is_ended_by_words(state, text)
    if kind is LineKind.INSTRUCTION and _is_cut_short(text) and (phase is Phase.BARE or not state.is_hlo):
        return True
    if state.is_plain:
        return False
    if kind is LineKind.HEADER or (kind is LineKind.END and not state.is_hlo):
        return True
    if kind is LineKind.INSTRUCTION:
        return state.is_interrupted
    if kind in (LineKind.ENTRY, LineKind.COMPUTATION) and not state.has_header:
        return not state.is_hlo or (state.is_interrupted and kind is LineKind.COMPUTATION)
    return False


def _may_be_prose(state: State) -> bool:
    return state.has_entry and not state.is_plain


def _is_ended_by_words(state: State, text: str) -> bool:
    """For a line that is no statement."""
    phase, start = state.phase, looks.start_after_message(text)
    if state.is_plain and phase is Phase.TOP and not state.is_hlo:
        # One stray word before an instruction is a typo, not a message that quotes it.
        is_message = start and (kind_of(text[start:]) is not LineKind.INSTRUCTION or len(text[:start].split()) > 1)
        return not looks.is_misspelt_header(text) and bool(looks.is_prose(text) or is_message or _TITLE.match(text))
    if phase is Phase.BARE and state.follows not in (",", "(") and not text.lstrip().startswith(","):
        return looks.is_prose(text) if state.is_plain else bool(start) or not looks.is_attempt(text)
    if state.is_plain or (looks.indent_of(text) > state.margin and state.is_hlo):
        return False
    if start and kind_of(text[start:]) is LineKind.HEADER:
        return True
    if phase is Phase.BETWEEN and state.has_entry:
        return bool(start) or not looks.is_attempt(text)
    if not state.is_hlo:
        return looks.is_prose(text) or bool(start and not looks.is_attempt(text))
    is_paragraph = state.follows == "blank" or (_is_loose(state) and start is not None)
    return is_paragraph and looks.is_prose(text)


def _stray_line(state: State, text: str, start: int) -> Mark:
    if not state.is_hlo and looks.is_misspelt_header(text):
        return Mark(state._replace(is_hlo=True), Role.STATEMENT, start)
    is_logged = state.writer and not _SIGN_OF_HLO.search(text)
    if looks.indent_of(text) <= state.margin and (is_logged or looks.is_prose(text)):
        state = state._replace(is_interrupted=state.phase is Phase.BETWEEN)
        return Mark(state, Role.FOREIGN if state.writer else Role.PROSE, start)
    if state.phase is Phase.BARE:
        return Mark(state._replace(follows=text.rstrip()[-1:]), Role.STATEMENT, start)
    return Mark(state._replace(is_hlo=state.is_hlo or bool(OPERATION.search(text))), Role.DOUBTFUL, start)


def _after_statement(state: State, kind: LineKind | None, text: str) -> State:
    phase, margin = state.phase, state.margin
    is_hlo = state.is_hlo or kind is LineKind.INSTRUCTION
    if kind in (LineKind.HEADER, LineKind.ENTRY, LineKind.COMPUTATION):
        margin = looks.indent_of(text)
        opens_table = kind is LineKind.HEADER and text.rstrip().endswith("={")
        is_sure = state.has_header or opens_table or (kind is LineKind.ENTRY and "{" in text) or OPERATION.search(text)
        is_hlo = (
            is_hlo or bool(is_sure) or (kind is not LineKind.COMPUTATION and (state.is_plain or state.message is None))
        )
        if kind is not LineKind.HEADER:
            phase = Phase.BETWEEN if "{" in text and text.count("{") <= text.count("}") else Phase.INSIDE
    elif kind is LineKind.END:  # One that is set in may close an attribute.
        phase = Phase.INSIDE if phase is Phase.INSIDE and looks.indent_of(text) > margin else Phase.BETWEEN
    elif kind is LineKind.INSTRUCTION:
        is_bare = phase in (Phase.TOP, Phase.BARE) and not state.has_header
        is_last = text.rstrip().endswith("}") and text.count("}") > text.count("{")
        phase = Phase.BETWEEN if is_last else Phase.BARE if is_bare else Phase.INSIDE
    return state._replace(
        phase=phase,
        margin=margin,
        is_hlo=is_hlo,
        has_header=state.has_header or kind is LineKind.HEADER,
        has_entry=state.has_entry or kind is LineKind.ENTRY,
        is_interrupted=False,
        follows="}" if kind is LineKind.END else text.rstrip()[-1:] if phase is Phase.BARE else "",
        in_comment=state.in_comment or looks.opens_comment(text),
    )


def _is_cut_short(text: str) -> bool:
    return text.rstrip().endswith(("...", "…"))
