"""A document: its text, and a live module for each region of HLO in it."""

from bisect import bisect_right
from pathlib import PurePath

from hlo_lsp.codes import Severity
from hlo_lsp.document.diagnostics import INVALID_DIRECTIVE, NOT_HLO, TOO_MANY, Diagnostic
from hlo_lsp.document.region import LiveRegion, Place
from hlo_lsp.document.settings import OFF, Settings
from hlo_lsp.module.rows import Progress
from hlo_lsp.text.lines import LineEdit, clamp, difference, replacing, split_lines
from hlo_lsp.text.positions import Position, Range
from hlo_lsp.text.regions.blanking import is_blanked
from hlo_lsp.text.regions.foreign import Foreign
from hlo_lsp.text.regions.survey import Region, find_regions, stays_one_module
from hlo_lsp.text.wording import count
from hlo_lsp.verify.findings import Finding


class Document:
    def __init__(
        self,
        text: str,
        path: str = "",
        settings: Settings | None = None,
        progress: Progress | None = None,
        language: str = "",
    ) -> None:
        """`language` is an editor's name for the kind of file, where there is one."""
        self.path, self.language, self.settings = path, language, settings or Settings()
        self.lines = split_lines(text)
        self.newline = "\r\n" if text.startswith("\r\n", len(self.lines[0])) else "\n"
        self.regions: list[LiveRegion] = []
        """In the order of the text. No two share a line."""
        self._is_one_module = self._needs_survey = False
        self._survey(progress)

    def edit(self, where: Range | None, text: str) -> None:
        """Replaces a range, or with None all the text. Call `refresh` after the last of several edits."""
        edit = difference(self.lines, split_lines(text)) if where is None else replacing(self.lines, where, text)
        if edit:
            self._apply(edit)

    def _apply(self, edit: LineEdit) -> None:
        removed = self.lines[edit.start : edit.stop]
        self.lines[edit.start : edit.stop] = edit.lines
        if self._is_one_module and stays_one_module(self.lines, removed, edit.lines):
            self.regions[0].edit(edit)
        else:
            self._is_one_module, self._needs_survey = False, True

    def refresh(self, settings: Settings | None = None) -> None:
        before, self.settings = self.settings, settings or self.settings
        if self._needs_survey or self.settings.embedded != before.embedded:
            self._survey()
        for region in self.regions:
            region.refresh(self.settings)

    def _survey(self, progress: Progress | None = None) -> None:
        """Finds the regions afresh, but hands each to the live module that it had."""
        survey = find_regions(self.lines, self.path, self.language, self.settings.embedded)
        self._foreign, self._is_one_module, self._needs_survey = survey.foreign, survey.is_one_module, False
        heirs, name = _heirs(self.regions, survey.regions), PurePath(self.path).name
        self.regions = []
        for region, live in zip(survey.regions, heirs, strict=True):
            if live:
                live.become(region)
            self.regions.append(live or LiveRegion(region, name, self.settings, self._share(progress, region)))

    def _share(self, progress: Progress | None, region: Region) -> Progress | None:
        return progress and (lambda done: progress((region.first_line + done * len(region.lines)) / len(self.lines)))

    def place(self, position: Position) -> Place | None:
        """None outside the regions, and on what they blank."""
        line, column = position = clamp(self.lines, position)
        after = bisect_right(self.regions, line, key=lambda region: region.first_line)
        region = self.regions[after - 1] if after else None
        if region is None or line >= region.first_line + len(region.lines):
            return None
        is_outside = is_blanked(self.lines[line], region.lines[line - region.first_line], column)
        return None if is_outside else region.place(position)

    def diagnostics(self) -> list[Diagnostic]:
        """In the order of the text. Where there are too many, errors are kept first, and the last one says so."""
        if self._foreign:
            return self._foreign_diagnostics(self._foreign)
        found = [(region, pair) for region in self.regions for pair in region.graded()]
        shown = self._remarks()
        room, left_out = self.settings.max_diagnostics - len(shown), []
        if len(found) > room:
            found.sort(key=lambda item: item[1][1] is not Severity.ERROR)
            # Even with room for one, an error is shown rather than only the notice.
            found, left_out = found[: max(room - 1, 1)], found[max(room - 1, 1) :]
        by_region: dict[LiveRegion, list[tuple[Finding, Severity]]] = {}
        for region, pair in found:
            by_region.setdefault(region, []).append(pair)
        shown += [diagnostic for region, graded in by_region.items() for diagnostic in region.diagnostics(graded)]
        shown.sort(key=lambda diagnostic: (diagnostic.range, diagnostic.code, diagnostic.message))
        if left_out:
            region, (first, _) = left_out[0]
            message = f"{count(len(left_out), 'more diagnostic')} left out; maxDiagnostics sets the limit"
            shown.append(Diagnostic(region.range_of(first.node), TOO_MANY.severity, TOO_MANY.name, message))
        return shown

    def _remarks(self) -> list[Diagnostic]:
        """What each region says of the target and the plug-ins is said once; a bad comment, wherever it stands."""
        remarks: dict[object, Diagnostic] = {}
        for remark in (remark for region in self.regions for remark in region.remarks()):
            remarks.setdefault(remark if remark.code == INVALID_DIRECTIVE.name else remark.message, remark)
        return list(remarks.values())

    def _foreign_diagnostics(self, foreign: Foreign) -> list[Diagnostic]:
        grade = self.settings.rules.get(NOT_HLO.name, NOT_HLO.severity)
        return [] if grade == OFF else [Diagnostic(foreign.range, Severity(grade), NOT_HLO.name, foreign.advice)]


def _heirs(old: list[LiveRegion], new: list[Region]) -> list[LiveRegion | None]:
    """For each new region, the old one to make it from: one with its very text, or else the next that is left."""
    alike: dict[tuple[int, str], list[LiveRegion]] = {}
    for live in reversed(old):
        alike.setdefault(_looks(live.lines), []).append(live)
    heirs: list[LiveRegion | None] = []
    for region in new:
        candidates = alike.get(_looks(region.lines), [])
        twin = next((live for live in reversed(candidates) if live.lines == region.lines), None)
        if twin:
            candidates.remove(twin)
        heirs.append(twin)
    taken = set(heirs)
    left = (live for live in old if live not in taken)
    return [heir or next(left, None) for heir in heirs]


def _looks(lines: list[str]) -> tuple[int, str]:
    return len(lines), lines[len(lines) // 2]
