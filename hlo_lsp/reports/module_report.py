"""What the reports on one module share."""

from collections.abc import Iterator

from hlo_lsp.codes import Severity
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.syntax.statements import ModuleHeader

Json = dict[str, object]


def main_region(document: Document) -> LiveRegion:
    """The first whole module, or else the first excerpt."""
    document.require_hlo()
    return next((region for region in document.regions if not region.module.is_excerpt), document.regions[0])


def module_name(region: LiveRegion) -> str | None:
    header = region.module.header()
    return header.statement.name if header and isinstance(header.statement, ModuleHeader) else None


class ModuleReport:
    def __init__(self, document: Document, region: LiveRegion) -> None:
        self.document, self.region = document, region
        self.module_name = module_name(region)

    def notes_on_text(self) -> Iterator[str]:
        if any(severity is Severity.ERROR for _, severity in self.region.graded()):
            yield "The module has errors, so a figure may be wrong; hlo-lsp check lists them."
        if len(regions := self.document.regions) > 1:
            which = f"number {regions.index(self.region) + 1}, from line {self.region.first_line + 1}"
            yield f"The text holds {len(regions)} modules or excerpts; this is about {which}."
