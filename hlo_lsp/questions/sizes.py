"""The largest values of a text, whether they are live together or not."""

from dataclasses import replace
from typing import Annotated

from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.sizes import SizedValue, largest_values
from hlo_lsp.codes import Severity
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.questions.places import value_of
from hlo_lsp.reports.report import Rows
from hlo_lsp.reports.sizes import SizesReport
from hlo_lsp.reports.values import Value


def sizes_report(
    subject: Subject,
    *,
    all: Annotated[bool, "also values with no memory of their own, as in fusions and tuples"] = False,
) -> SizesReport:
    devices, regions = devices_of(subject.module), [subject.named] if subject.named else subject.document.regions
    values, doubts = largest_values(regions, with_all=all), list(subject.remarks)
    if any(severity is Severity.ERROR for region in regions for _, severity in region.graded()):
        if not values:
            raise NoAnswer(f"no value can be read from {subject.path}; hlo-lsp check says why")
        doubts.append(f"{subject.path} has errors, so a size may be missing or wrong; hlo-lsp check lists them")

    def row(value: SizedValue) -> Value:
        return replace(
            value_of(replace(subject, named=value.region), value.instruction, value.shape), bytes=value.bytes
        )

    note = f"These are sizes of values, not peak memory, which hlo-lsp memory gives. They are for {devices}."
    return SizesReport(note, not devices.are_together, Rows(values, row), doubts)
