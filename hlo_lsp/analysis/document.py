"""A document: its text, and a live module for each region of HLO in it."""

from pathlib import PurePath

from hlo_lsp.analysis.diagnostics import TOO_MANY, Diagnostic
from hlo_lsp.analysis.region import LiveRegion, Place
from hlo_lsp.analysis.settings import Settings
from hlo_lsp.codes import Severity
from hlo_lsp.module.rows import Progress
from hlo_lsp.text.lines import LineEdit, clamp, difference, replacing, split_lines
from hlo_lsp.text.positions import Position, Range
from hlo_lsp.text.regions import find_regions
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
        name = PurePath(path).name
        self.regions = [LiveRegion(region, name, self.settings, progress) for region in find_regions(self.lines, path)]

    def edit(self, where: Range | None, text: str) -> None:
        """Replaces a range, or with None all the text. Call `refresh` after the last of several edits."""
        edit = difference(self.lines, split_lines(text)) if where is None else replacing(self.lines, where, text)
        if edit:
            self._apply(edit)

    def _apply(self, edit: LineEdit) -> None:
        self.lines[edit.start : edit.stop] = edit.lines
        self.regions[0].edit(edit)

    def refresh(self, settings: Settings | None = None) -> None:
        self.settings = settings or self.settings
        for region in self.regions:
            region.refresh(self.settings)

    def place(self, position: Position) -> Place | None:
        """None outside the regions."""
        position = clamp(self.lines, position)
        inside = (region for region in self.regions if 0 <= position.line - region.first_line < len(region.lines))
        return next((region.place(position) for region in inside), None)

    def diagnostics(self) -> list[Diagnostic]:
        """In the order of the text. Where there are too many, errors are kept first, and the last one says so."""
        found = [(region, pair) for region in self.regions for pair in region.graded()]
        shown = [remark for region in self.regions for remark in region.remarks()]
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
