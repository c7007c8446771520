"""What every quick fix starts from: a diagnostic, and the means to edit its statement."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.document.diagnostics import Diagnostic
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.features.common.local_style import Edit, layouts_near, shows_layouts
from hlo_lsp.features.fixes.shape_edits import rewritten, shape_text
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Node
from hlo_lsp.syntax.outline import Outline, outline, span_of
from hlo_lsp.syntax.parser import read_piece, read_statements
from hlo_lsp.syntax.statements import ComputationHeader, ModuleHeader
from hlo_lsp.text.positions import Span
from hlo_lsp.verify.violations import Violation

_LONGEST_REREAD = 5000


class Fix(NamedTuple):
    title: str
    edits: tuple[Edit, ...]
    diagnostic: Diagnostic
    is_preferred: bool = True
    """It is most likely what the author meant, so an editor may apply it without asking."""


@dataclass
class FixContext:
    document: Document
    region: LiveRegion
    diagnostic: Diagnostic
    violation: Violation

    @property
    def node(self) -> Node:
        return self.violation.node

    @property
    def text(self) -> str:
        return self.node.statement.text

    @cached_property
    def spans(self) -> Outline:
        return outline(self.node.statement)

    @cached_property
    def span(self) -> Span | None:
        """What is underlined, unless that only stands in for a part that was left out."""
        span = span_of(self.node.statement, self.violation.at)
        stands_in = self.violation.at.kind not in ("opcode", "name", "span") and span in (
            self.spans.opcode,
            self.spans.name,
        )
        return None if stands_in else span

    def fix(self, title: str, *changes: tuple[Span, str], is_preferred: bool = True) -> Fix | None:
        """The changes come in the order of the text. None if they change nothing, or break the statement."""
        if all(span.of(self.text) == new for span, new in changes) or self._breaks(changes):
            return None
        edits = tuple(Edit(self.region.range_of(self.node, span), new) for span, new in changes)
        return Fix(title, edits, self.diagnostic, is_preferred)

    def _breaks(self, changes: tuple[tuple[Span, str], ...]) -> bool:
        """Some opcodes and attributes have a syntax of their own, which what follows them may not fit."""
        if len(text := self.text) > _LONGEST_REREAD:
            return False
        for span, new in reversed(changes):
            text = text[: span.start] + new + text[span.end :]
        return bool(read_statements(text).failure) and not read_statements(self.text).failure

    def after_operands(self) -> Span | None:
        arguments = self.spans.arguments
        is_closed = arguments and self.text.startswith(")", arguments.end)
        return Span(arguments.end + 1, arguments.end + 1) if arguments and is_closed else None

    def shape_text(self, shape: Shape, span: Span | None = None) -> str:
        """For a new shape, or one that replaces the shape written at the span."""
        text = span.of(self.text) if span else ""
        layouts, matter = shows_layouts(text), self.region.options.layout_sensitive
        if isinstance(self.node.statement, ComputationHeader):
            layouts, matter = bool(shows_layouts(self.spans.whole.of(self.text))), False
        elif isinstance(self.node.statement, ModuleHeader):
            layouts = shows_layouts(self.text) is not False
        elif layouts is None:
            layouts = layouts_near(self.node)
        if written := text and read_piece(text, "shape"):
            return rewritten(text, written, shape, layouts=layouts, layouts_matter=matter)
        return shape_text(shape, layouts=layouts, layouts_matter=matter)


def sites(document: Document, first: int, last: int) -> Iterator[FixContext]:
    for region in document.regions:
        start, stop = max(first, region.first_line), min(last + 1, region.first_line + len(region.lines))
        if start >= stop:
            continue
        low = next(region.nodes(start, start + 1)).order
        high = max(node.order for node in region.nodes(stop - 1, stop))
        for diagnostic in region.diagnostics([pair for pair in region.graded() if low <= pair[0].node.order <= high]):
            if diagnostic.violation and diagnostic.range.start.line <= last and first <= diagnostic.range.end.line:
                yield FixContext(document, region, diagnostic, diagnostic.violation)
