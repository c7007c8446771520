"""The report of `hlo-lsp cost`, as JSON and as Python values."""

from hlo_lsp.analysis.cost.collectives import Collective, collectives_of
from hlo_lsp.analysis.cost.counting import Charge, Doubt, cost_of
from hlo_lsp.analysis.cost.lines import LineCost, lines_of
from hlo_lsp.analysis.cost.pricing import output_of
from hlo_lsp.analysis.cost.work import Times, Work
from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.analysis.patience import pause
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.traits import Runs
from hlo_lsp.reports.module_report import Json, ModuleReport
from hlo_lsp.reports.places import place_as_json, value_as_json
from hlo_lsp.text.wording import count


class CostReport(ModuleReport):
    def __init__(self, document: Document, region: LiveRegion, *, loops_once: bool = False) -> None:
        super().__init__(document, region)
        self.loops_once = loops_once
        self.cost = cost_of(region.module, loops_once)

    def charges(self) -> list[Charge]:
        return sorted(self.cost.charges, key=_by_work)

    def line_costs(self) -> list[LineCost]:
        return lines_of(self.region.module, self.loops_once)

    def exchanges(self) -> list[Collective]:
        return collectives_of(self.region.module, self.loops_once)

    def notes(self) -> list[str]:
        """What the figures count."""
        module, cost = self.region.module, self.cost
        kinds = {call.declaration.operation.runs for call in cost.calls}
        notes = [f"Estimated from the text, for {devices_of(module)}."]
        if Runs.LOOP in kinds:
            notes.append(f"A loop's body counts {'once, as in XLA' if self.loops_once else 'for each of its trips'}.")
        if Runs.BRANCH in kinds:
            notes.append("Of a conditional's branches, the costliest counts.")
        if not module.attributes().get("is_scheduled", bool) and not cost.fused_runs:
            notes.append("Nothing is fused yet: the compiled module will access fewer bytes.")
        if not module.entry():
            roots = count(len(cost.roots), "computation")
            notes.append(f"The text has no entry, so this is for one run of the {roots} that nothing calls.")
        elif not module.marked_entries() and (others := len(module.computations()) - len(cost.bodies)):
            left_out = f"{count(others, 'computation')} that it does not call"
            notes.append(f"No computation is marked ENTRY, so the last counts, without {left_out}.")
        return [*notes, *self.notes_on_text()]

    def totals(self) -> Json:
        work, devices = self.cost.work, devices_of(self.region.module)
        return {
            "path": self.document.path,
            "module": self.module_name,
            "flops": work.flops,
            "transcendentals": work.transcendentals,
            "bytesAccessed": work.bytes_accessed,
            "collectiveBytes": sum(collective.total_bytes for collective in self.exchanges()),
            "isComplete": not (self.cost.unknown or work.lacks_flops or work.lacks_bytes),
            "isPerDevice": not devices.are_together,
            "loopsOnce": self.loops_once,
            "notes": self.notes(),
        }

    def instructions(self, top: int | None = None) -> list[Json]:
        return list(map(self._charge, self.charges()[:top]))

    def collectives(self, top: int | None = None) -> list[Json]:
        return list(map(self._collective, self.exchanges()[:top]))

    def lines(self, top: int | None = None) -> list[Json]:
        return list(map(_line, self.line_costs()[:top]))

    def unknown(self, top: int | None = None) -> list[Json]:
        return list(map(self._doubt, self.cost.unknown[:top]))

    def as_json(self, top: int | None = None) -> Json:
        return self.totals() | {
            "instructions": self.instructions(top),
            "collectives": self.collectives(top),
            "lines": self.lines(top),
            "unknown": self.unknown(top),
        }

    def _value(self, instruction: Instruction) -> Json:
        pause()
        return value_as_json(self.document.path, self.region, instruction, output_of(instruction))

    def _charge(self, charge: Charge) -> Json:
        each = {f"{name}PerRun": figure for name, figure in _figures(charge.each).items()}
        return self._value(charge.instruction) | _figures(charge.work) | {"runs": _runs(charge.runs)} | each

    def _collective(self, collective: Collective) -> Json:
        return self._value(collective.instruction) | {
            "groupSize": collective.group_size,
            "axes": None if collective.axes is None else list(collective.axes),
            "runs": _runs(collective.runs),
            "totalBytes": collective.total_bytes if collective.is_counted else None,
        }

    def _doubt(self, doubt: Doubt) -> Json:
        if isinstance(doubt.node, Instruction):
            return self._value(doubt.node) | {"reason": doubt.reason}
        place = place_as_json(self.document.path, self.region.range_of(doubt.node))
        return {"name": None, "computation": doubt.node.computation.name, **place, "reason": doubt.reason}


def _by_work(charge: Charge) -> tuple[int, int, int]:
    return -charge.work.flops, -charge.work.bytes_accessed, charge.instruction.order


def _figures(work: Work) -> Json:
    """What could be counted; but null, not 0, where that is nothing."""
    return {
        "flops": work.flops or (None if work.lacks_flops else 0),
        "transcendentals": work.transcendentals or (None if work.lacks_flops and not work.flops else 0),
        "bytesAccessed": work.bytes_accessed or (None if work.lacks_bytes else 0),
    }


def _runs(runs: Times) -> int | None:
    return runs.number if runs.is_known else None


def _line(line: LineCost) -> Json:
    frame, work = line.frame, line.work
    return {
        **(frame._asdict() if frame else {"file": None, "line": None, "function": None}),
        **_figures(work),
        "collectiveBytes": line.collective_bytes,
        "isComplete": not (work.lacks_flops or work.lacks_bytes),
    }
