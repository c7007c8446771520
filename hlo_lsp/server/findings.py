"""The findings of a document's modules, as diagnostics."""

from collections.abc import Iterator
from typing import Any

from hlo_lsp.codes import CODES, Severity
from hlo_lsp.document.diagnostics import Diagnostic
from hlo_lsp.document.document import Document
from hlo_lsp.features.links import SourceFiles
from hlo_lsp.findings.selection import examine
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.findings import Finding, finding_rows
from hlo_lsp.server.convert import Converter
from hlo_lsp.text.positions import Position, Range


def finding_diagnostics(document: Document, convert: Converter, files: SourceFiles) -> Iterator[dict[str, Any]]:
    for region in document.regions:
        if region.is_piece or region.module.is_excerpt or not region.settings.verify:
            continue
        subject = Subject(document, region)
        for finding in finding_rows(subject, examine(subject)):
            start = Position(finding.line - 1, finding.column - 1)
            where = Range(start, Position(finding.end_line - 1, finding.end_column - 1))
            severity = region.severity_of(CODES[finding.code]) or Severity.INFORMATION
            message = f"{finding.message}\nRemedy: {finding.remedy}"
            diagnostic = convert.diagnostic(Diagnostic(where, severity, finding.code, message))
            yield diagnostic | {"relatedInformation": list(_lines_of_python(finding, files))}


def _lines_of_python(finding: Finding, files: SourceFiles) -> Iterator[dict[str, Any]]:
    for source, message in ((finding.source, "Its line of Python"), (finding.cause, "The line that asks for it")):
        if source and (frame := source.frame) and frame.line > 0 and (file := files.find(frame.file)):
            start = {"line": frame.line - 1, "character": 0}
            yield {"location": {"uri": file.as_uri(), "range": {"start": start, "end": start}}, "message": message}
