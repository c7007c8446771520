"""Makes regions of the marked lines of a plain text or a log, and keeps them current."""

import re
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from hlo_lsp.text.lines import LineEdit
from hlo_lsp.text.regions.foreign import foreign_format
from hlo_lsp.text.regions.line_kinds import OPERATION, LineKind, is_blank, kind_of
from hlo_lsp.text.regions.reader import Mark, Role, State, marks_from
from hlo_lsp.text.regions.region import Nature, Redrawn, Region
from hlo_lsp.text.regions.transitions import BARE, IN_BODY, Mode

_TAKES_NO_OPERAND = re.compile(r"\)|(?<= parameter\()|(?<= constant\()")
_STRAY_WORD = re.compile(r"\s*[^\s:]{1,5}\s*")


class Passages:
    def __init__(self, lines: list[str], *, is_log: bool = False) -> None:
        """`lines` is the document's own list. Call `edit` after each change to it."""
        self._lines = lines
        self._top = State(Mode.PROSE) if is_log else State(Mode.START, is_plain=True)
        self._marks = list(marks_from(lines, 0, self._top))
        self._views = lines.copy() if self.is_plain else list(map(Mark.view, self._marks, lines))
        self._opens = bytearray(map(attrgetter("opens"), self._marks))

    @property
    def is_plain(self) -> bool:
        return self._marks[-1].state.is_plain

    @property
    def has_hlo(self) -> bool:
        """Tells whether a plain text holds any HLO."""
        return self._marks[-1].state.is_hlo or 1 in self._opens

    def regions(self) -> list[Region]:
        return self._regions(0, len(self._lines))

    def edit(self, edit: LineEdit) -> LineEdit | Redrawn:
        """Returns an edit of the blanked lines if the change lies within one region, and else the redrawn regions."""
        start, growth = edit.start, len(edit.lines) - (edit.stop - edit.start)
        above, new = self._marks[start - 1].state if start else self._top, list[Mark]()
        for number, mark in enumerate(marks_from(self._lines, start, above), start):
            new.append(mark)
            if number - growth >= edit.stop - 1 and mark.state == self._marks[number - growth].state:
                break
        stop = start + len(new)
        replaced = slice(start, stop - growth)
        is_within = above.is_hlo and not any(map(_is_border, [*self._marks[replaced], *new]))
        self._marks[replaced] = new
        self._views[replaced] = views = list(map(Mark.view, new, self._lines[start:stop]))
        self._opens[replaced] = bytes(mark.opens for mark in new)
        if is_within and self._goes_on_from(stop):
            return LineEdit(start, stop - growth, views)
        # A passage takes the comments above it, so the neighbours on either side may change too.
        first = self._opening_before(self._opening_before(start))
        last = self._opening_from(self._opening_from(stop) + 1)
        return Redrawn(self._top_of(first), self._top_of(last) - growth, self._regions(first, last))

    def _goes_on_from(self, line: int) -> bool:
        for number in range(line, len(self._marks)):
            if _is_border(mark := self._marks[number]):
                break
            if mark.role is Role.STATEMENT and not is_blank(self._views[number]):
                return True
        return False

    def _opening_before(self, line: int) -> int:
        return max(0, self._opens.rfind(1, 0, line))

    def _opening_from(self, line: int) -> int:
        found = self._opens.find(1, line)
        return len(self._opens) if found < 0 else found

    def _openings(self, start: int, stop: int) -> Iterator[int]:
        while start < stop:
            yield start
            start = self._opening_from(start + 1)
        yield stop

    def _regions(self, start: int, stop: int) -> list[Region]:
        return list(filter(None, (self._region(*passage) for passage in pairwise(self._openings(start, stop)))))

    def _top_of(self, opening: int) -> int:
        """Returns where a passage starts with its comments: one between two modules speaks of the second."""
        if opening == len(self._marks) or kind_of(self._views[opening]) is LineKind.SPLIT:
            return opening
        top = line = opening
        while line > 0 and is_blank(self._views[line - 1]) and not self._opens[line - 1]:
            line -= 1
            if self._marks[opening].state.is_plain or "hlo-lsp:" in self._views[line]:
                top = line
        return top

    def _region(self, opening: int, limit: int) -> Region | None:
        """Returns the region in the lines from one opening up to the next, if they hold one."""
        marks, views, first = self._marks, self._views, self._marks[opening]
        top = self._top_of(opening)
        if first.state.mode is Mode.PROSE:
            is_quote = first.opens
            return Region(top, views[top : opening + 1], Nature.QUOTE | first.state.topic) if is_quote else None
        stop = limit
        while marks[stop - 1].state.mode is Mode.PROSE:
            stop -= 1
        state = marks[stop - 1].state
        is_whole = state.is_plain and stop == limit and (limit == len(marks) or marks[limit].state.is_plain)
        # What is nothing else is broken HLO, and the parser says what is wrong with it.
        if not (state.is_hlo or (is_whole and (opening or not foreign_format(self._lines)))):
            return None
        end = max(self._top_of(limit), opening + 1) if is_whole else self._end_of(opening, stop, limit)
        lines = views[top:end]
        if _STRAY_WORD.fullmatch(self._lines[opening], 0, first.start) and not state.prefix.lead:
            lines[opening - top] = self._lines[opening]
        nature = state.topic
        if state.mode in BARE and not first.state.is_plain:
            nature |= Nature.QUOTE
        if self._is_window(opening, end, limit, state, is_whole):
            nature |= Nature.WINDOW
        return Region(top, lines, nature)

    def _end_of(self, opening: int, stop: int, limit: int) -> int:
        """Returns the line after the last statement; but where a `}` is still due, the line of the prose after that."""
        marks, end, state = self._marks, stop, self._marks[stop - 1].state
        while end > opening + 1 and (marks[end - 1].role is not Role.STATEMENT or is_blank(self._views[end - 1])):
            end -= 1
        stop = min(stop, self._top_of(limit))
        if state.mode in IN_BODY or state.in_comment:
            while end < stop and marks[end].role is Role.DOUBTFUL:
                end += 1
        return end

    def _is_window(self, opening: int, end: int, limit: int, state: State, is_whole: bool) -> bool:
        """Tells whether the passage lacks its start or its end because someone cut it there, and not by a typo."""
        written = (self._views[line] for line in range(opening - 1, -1, -1) if self._views[line].strip())
        follows_separator = kind_of(next(written, "")) is LineKind.SEPARATOR
        is_open = state.mode in IN_BODY or not state.has_entry
        if state.has_header:
            is_cut = end < len(self._lines) and "--" in (line.strip() for line in self._lines[end : end + 2])
            writer = state.prefix.writer
            successor = self._marks[limit].state.prefix.writer if limit < len(self._marks) else writer
            return is_open and (is_cut or bool(writer and successor not in ("", writer)))
        is_followed = not is_whole and any(map(str.strip, self._lines[end : limit + 1]))
        is_unclosed = state.mode in IN_BODY and "}" not in (line.strip() for line in self._views[end - 2 : end])
        if state.prefix.numbers_lines or (is_unclosed and (is_followed or follows_separator)):
            return True
        first = next((view for view in self._views[opening : opening + 10] if not is_blank(view)), "")
        operation = OPERATION.search(first) if kind_of(first) is LineKind.INSTRUCTION else None
        return bool(operation and (follows_separator or not _TAKES_NO_OPERAND.match(first, operation.end())))


def _is_border(mark: Mark) -> bool:
    return mark.opens or mark.state.mode is Mode.PROSE
