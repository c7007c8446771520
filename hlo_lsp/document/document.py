"""A document: its text, and a live module for each region of HLO in it."""

from bisect import bisect_left, bisect_right
from operator import attrgetter
from pathlib import PurePath

from hlo_lsp.codes import Severity
from hlo_lsp.document.diagnostics import INVALID_DIRECTIVE, NOT_HLO, TOO_MANY, Diagnostic
from hlo_lsp.document.region import LiveRegion, Place
from hlo_lsp.document.settings import OFF, Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.rows import Progress
from hlo_lsp.text.lines import LineEdit, Text, clamp, difference, replacing, split_lines
from hlo_lsp.text.positions import Position, Range
from hlo_lsp.text.regions.foreign import Foreign, lack_of_hlo
from hlo_lsp.text.regions.line_kinds import significant
from hlo_lsp.text.regions.passages import Passages
from hlo_lsp.text.regions.region import Region, is_blanked
from hlo_lsp.text.regions.survey import survey
from hlo_lsp.text.wording import count
from hlo_lsp.verify.violations import Violation

_first_line = attrgetter("first_line")
_NOT_MEANT_AS_HLO = ("log", "plaintext")
"""An editor sends such files just in case they hold some."""


class Document:
    def __init__(
        self,
        text: str | Text,
        path: str = "",
        settings: Settings | None = None,
        progress: Progress | None = None,
        language: str = "",
    ) -> None:
        """`language` is an editor's name for the kind of file, or empty."""
        self.path, self.language, self.settings = path, language, settings or Settings()
        self.lines, self.newline, _ = Text.of(text) if isinstance(text, str) else text
        self.regions: list[LiveRegion] = []
        """The regions are in the order of the text, and no two have a line in common."""
        self._unsettled: set[LiveRegion] = set()
        self._survey_afresh(progress)

    def edit(self, where: Range | None, text: str) -> None:
        """Replaces a range, or with None all the text. Call `refresh` after the last of several edits."""
        edit = difference(self.lines, split_lines(text)) if where is None else replacing(self.lines, where, text)
        if edit:
            self._apply(edit)

    def _apply(self, edit: LineEdit) -> None:
        growth = len(edit.lines) - (edit.stop - edit.start)
        self.lines[edit.start : edit.stop] = edit.lines
        change = self._survey.edit(edit)
        if isinstance(change, LineEdit):
            after = bisect_right(self.regions, change.start, key=_first_line)
            region = self.regions[after - 1]
            region.edit(LineEdit(change.start - region.first_line, change.stop - region.first_line, change.lines))
            self._unsettled.add(region)
            below = self.regions[after:]
        else:
            first, after = (bisect_left(self.regions, line, key=_first_line) for line in (change.start, change.stop))
            below = self.regions[after:]
            self.regions[first:after] = self._revived(self.regions[first:after], change.regions)
        for region in below if growth else ():
            region.move(growth)

    def rename(self, path: str) -> None:
        """Changes the path to one that implies the same about where the HLO lies. Call `refresh` afterwards."""
        self.path = path
        for region in self.regions:
            region.file_name = PurePath(path).name
        self._unsettled.update(self.regions)

    def refresh(self, settings: Settings | None = None) -> None:
        before, self.settings = self.settings, settings or self.settings
        if self.settings.embedded != before.embedded:
            self._survey_afresh()
        for region in self.regions:
            if self.settings != before or region in self._unsettled:
                region.refresh(self.settings)
        self._unsettled.clear()

    def _survey_afresh(self, progress: Progress | None = None) -> None:
        self._survey = survey(self.lines, self.path, self.language, self.settings.embedded)
        self.regions = self._revived(self.regions, self._survey.regions(), progress)

    def _revived(self, old: list[LiveRegion], new: list[Region], progress: Progress | None = None) -> list[LiveRegion]:
        """Makes each new region from an old one where it can, so that only the lines that differ are read."""
        revived, name = [], PurePath(self.path).name
        for region, live in zip(new, _predecessors(old, new), strict=True):
            if live and live.become(region):
                self._unsettled.add(live)
            revived.append(live or LiveRegion(region, name, self.settings, self._progress_within(progress, region)))
        return revived

    def _progress_within(self, progress: Progress | None, region: Region) -> Progress | None:
        return progress and (lambda done: progress((region.first_line + done * len(region.lines)) / len(self.lines)))

    def place(self, position: Position) -> Place | None:
        """Returns the node at a position, or None outside the regions and on text that they blank."""
        line, column = position = clamp(self.lines, position)
        after = bisect_right(self.regions, line, key=_first_line)
        region = self.regions[after - 1] if after else None
        if region is None or line >= region.first_line + len(region.lines):
            return None
        is_outside = is_blanked(self.lines[line], region.lines[line - region.first_line], column)
        return None if is_outside else region.place(position)

    def diagnostics(self) -> list[Diagnostic]:
        """Returns the diagnostics in text order.

        Where there are too many, errors are kept first, and the last says so.
        """
        if foreign := self._lack_of_hlo():
            grade = self.settings.rules.get(NOT_HLO.name, foreign.severity)
            return [] if grade == OFF else [Diagnostic(foreign.range, Severity(grade), NOT_HLO.name, foreign.advice)]
        found = [(region, pair) for region in self.regions for pair in region.graded()]
        shown = self._remarks()
        room, left_out = self.settings.max_diagnostics - len(shown), []
        if len(found) > room:
            found.sort(key=lambda item: item[1][1] is not Severity.ERROR)
            # Even with room for one, an error is shown rather than only the notice.
            found, left_out = found[: max(room - 1, 1)], found[max(room - 1, 1) :]
        by_region: dict[LiveRegion, list[tuple[Violation, Severity]]] = {}
        for region, pair in found:
            by_region.setdefault(region, []).append(pair)
        shown += [diagnostic for region, graded in by_region.items() for diagnostic in region.diagnostics(graded)]
        shown.sort(key=lambda diagnostic: (diagnostic.range, diagnostic.code, diagnostic.message))
        if left_out:
            region, (first, _) = left_out[0]
            message = f"{count(len(left_out), 'more diagnostic')} left out; maxDiagnostics sets the limit"
            shown.append(Diagnostic(region.range_of(first.node), TOO_MANY.severity, TOO_MANY.name, message))
        return shown

    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics() if diagnostic.severity is Severity.ERROR]

    def require_hlo(self) -> None:
        """Raises `NoAnswer` if the document holds no HLO."""
        lack = self._lack_of_hlo()
        if lack or not self.regions or not any(map(str.strip, self.lines)):
            raise NoAnswer(f"{self.path}: {lack.advice if lack else 'it holds no HLO'}")

    def _remarks(self) -> list[Diagnostic]:
        """Returns each remark on targets, plug-ins or excerpts once, and a remark for every bad comment."""
        remarks: dict[object, Diagnostic] = {}
        for remark in (remark for region in self.regions for remark in region.remarks()):
            remarks.setdefault(remark if remark.code == INVALID_DIRECTIVE.name else remark.message, remark)
        return list(remarks.values())

    def _lack_of_hlo(self) -> Foreign | None:
        if not isinstance(self._survey, Passages) or self.language in _NOT_MEANT_AS_HLO:
            return None
        return None if self.regions and any(significant(self.lines)) else lack_of_hlo(self.lines)


def _predecessors(old: list[LiveRegion], new: list[Region]) -> list[LiveRegion | None]:
    """Returns the old region to make each new one from: one with its very text, or else the next that is left."""
    alike: dict[tuple[int, str], list[LiveRegion]] = {}
    for live in reversed(old):
        alike.setdefault(_length_and_middle(live.lines), []).append(live)
    twins: list[LiveRegion | None] = []
    for region in new:
        candidates = alike.get(_length_and_middle(region.lines), [])
        twin = next((live for live in reversed(candidates) if live.lines == region.lines), None)
        if twin:
            candidates.remove(twin)
        twins.append(twin)
    taken = set(twins)
    left = (live for live in old if live not in taken)
    return [twin or next(left, None) for twin in twins]


def _length_and_middle(lines: list[str]) -> tuple[int, str]:
    return len(lines), lines[len(lines) // 2]
