"""The report of `hlo-lsp explain`."""

from collections.abc import Iterator
from dataclasses import dataclass

from hlo_lsp.reports.findings import Finding
from hlo_lsp.reports.report import Report
from hlo_lsp.reports.terminal import Style, paragraph


@dataclass(frozen=True, repr=False)
class ExplainReport(Report):
    path: str
    findings: list[Finding]

    def sections(self, style: Style) -> Iterator[str]:
        yield style.heading(self.path, [])
        yield from paragraph(finding.message for finding in self.findings)
