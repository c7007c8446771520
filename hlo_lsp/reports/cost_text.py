"""The report of `hlo-lsp cost`, for a terminal."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from hlo_lsp.analysis.cost.collectives import Collective
from hlo_lsp.analysis.cost.counting import Charge, Doubt
from hlo_lsp.analysis.cost.lines import LineCost
from hlo_lsp.analysis.cost.pricing import output_of
from hlo_lsp.analysis.cost.work import Times, Work
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.reports.amounts import bytes_figure, collectives_phrase, flops_figure, work_phrase
from hlo_lsp.reports.cost import CostReport
from hlo_lsp.reports.places import source_as_text
from hlo_lsp.reports.tables import listing_of, painted, share
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import byte_size, shorten

T = TypeVar("T")

USUAL_TOP = 8

_INSTRUCTION = ("Line", "Instruction", "Opcode", "Shape", "Source")


def headline(report: CostReport) -> str:
    answer = f"{report.module_name or report.document.path}: {work_phrase(report.cost.work)}"
    return f"{answer}; {collectives_phrase(collectives)}" if (collectives := report.exchanges()) else answer


def cost_as_text(report: CostReport, top: int | None = None, *, colour: bool = False) -> str:
    return "\n\n".join(_Writer(report, top or USUAL_TOP, colour).sections())


class _Writer:
    def __init__(self, report: CostReport, top: int, colour: bool) -> None:
        self._report, self._top, self._colour = report, top, colour
        self._total = report.cost.work

    def sections(self) -> Iterator[str]:
        report = self._report
        yield "\n".join([painted(headline(report), "bold", self._colour), *map(printable, report.notes())])

        if any(line.frame for line in report.line_costs()):
            heading: Sequence[str] = ("FLOPs", "Share", "Accessed", "Collectives", "Source")
            yield from self._list("By line of Python", heading, 4, report.line_costs(), self._line)
        charges = report.charges()
        heading = ("FLOPs", "Share", "Accessed", "Runs", *_INSTRUCTION)
        yield from self._list("Most FLOPs", heading, 5, [each for each in charges if each.work.flops], self._by_flops)
        moving = [charge for charge in charges if charge.work.bytes_accessed]
        moving.sort(key=lambda charge: -charge.work.bytes_accessed)
        heading = ("Accessed", "Share", "FLOPs", "Runs", *_INSTRUCTION)
        yield from self._list("Most bytes accessed", heading, 5, moving, self._by_bytes)
        heading = ("In all", "Result", "Runs", "Group", "Axes", *_INSTRUCTION)
        yield from self._list("Collectives", heading, 6, report.exchanges(), self._collective)
        yield from self._list("Unknown", ("Line", "Instruction", "Why", "Source"), 1, report.cost.unknown, self._doubt)

    def _list(
        self, title: str, heading: Sequence[str], figures: int, rows: Sequence[T], cells: Callable[[T], Sequence[str]]
    ) -> Iterator[str]:
        return listing_of(title, heading, figures, rows, cells, self._top, self._colour)

    def _line(self, line: LineCost) -> tuple[str, ...]:
        exchanged = byte_size(line.collective_bytes) if line.collective_bytes else "-"
        source = shorten(str(line.frame), 300) if line.frame else "(no source)"
        return *self._flops(line.work), bytes_figure(line.work), exchanged, source

    def _by_flops(self, charge: Charge) -> tuple[str, ...]:
        return (
            *self._flops(charge.work),
            bytes_figure(charge.work),
            _runs(charge.runs),
            *self._names(charge.instruction),
        )

    def _by_bytes(self, charge: Charge) -> tuple[str, ...]:
        work = charge.work
        part = share(work.bytes_accessed, self._total.bytes_accessed)
        return bytes_figure(work), part, flops_figure(work), _runs(charge.runs), *self._names(charge.instruction)

    def _flops(self, work: Work) -> tuple[str, str]:
        return flops_figure(work), share(work.flops, self._total.flops)

    def _collective(self, collective: Collective) -> tuple[str, ...]:
        return (
            byte_size(collective.total_bytes) if collective.is_counted else "?",
            "?" if collective.bytes is None else byte_size(collective.bytes),
            _runs(collective.runs),
            "?" if collective.group_size is None else str(collective.group_size),
            "?" if collective.axes is None else shorten(",".join(collective.axes), 60) or "-",
            *self._names(collective.instruction),
        )

    def _doubt(self, doubt: Doubt) -> tuple[str, ...]:
        node = doubt.node
        name, source = (str(node), source_as_text(node)) if isinstance(node, Instruction) else ("", "")
        return self._line_of(node), shorten(name, 50), shorten(doubt.reason, 150), shorten(source, 300)

    def _names(self, instruction: Instruction) -> tuple[str, ...]:
        shape = output_of(instruction)
        return (
            self._line_of(instruction),
            shorten(str(instruction), 40),
            shorten(instruction.attributes.get("custom_call_target", str) or instruction.statement.opcode, 40),
            shorten(str(shape), 40) if shape else "?",
            shorten(source_as_text(instruction), 300),
        )

    def _line_of(self, node: Node) -> str:
        return str(self._report.region.range_of(node).start.line + 1)


def _runs(runs: Times) -> str:
    return f"{runs.number:,}" if runs.is_known else "?"
