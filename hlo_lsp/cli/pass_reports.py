"""What `hlo-lsp passes` prints."""

from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.analysis.naming import Address
from hlo_lsp.analysis.sources import source_of
from hlo_lsp.cli import formats
from hlo_lsp.document import collector
from hlo_lsp.document.files import read_text
from hlo_lsp.dumps.culprit import Culprit, Suspect, suspects
from hlo_lsp.dumps.folder import Dump, has_passes
from hlo_lsp.dumps.history import Event
from hlo_lsp.dumps.messages import Sighting
from hlo_lsp.module.graph import Instruction
from hlo_lsp.reports.places import instruction_as_json, place_as_json, source_as_json, source_as_text
from hlo_lsp.text.dump_names import PIPELINE_START
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import count

_MOST_ERRORS = 5


class PipelineVerdict(NamedTuple):
    module: str
    dumps: list[Dump]
    culprit: Culprit | None

    def as_json(self) -> dict[str, object]:
        record = {"module": self.module, "dumps": len(self.dumps), "valid": not self.culprit, "firstInvalid": None}
        if culprit := self.culprit:
            path = str(culprit.dump.path)
            record["firstInvalid"] = {
                **dump_as_json(culprit.dump),
                "fromStart": culprit.dump is self.dumps[0],
                "diagnostics": [formats.as_json(path, error) for error in culprit.errors],
                "instructions": [
                    {**instruction_as_json(path, region, instruction), "history": _events_as_json(events)}
                    for region, instruction, events in self._suspects(culprit)
                ],
            }
        return record

    def as_text(self) -> str:
        if not (culprit := self.culprit):
            return printable(f"{self.module}: {self._all_valid()}")
        path, lines, colour = str(culprit.dump.path), culprit.document.lines, formats.wants_colour()
        parts = [printable(f"{self.module}: {self._blame(culprit.dump)}")]
        parts += [formats.as_text(path, lines, error, colour=colour) for error in culprit.errors[:_MOST_ERRORS]]
        if (more := len(culprit.errors) - _MOST_ERRORS) > 0:
            parts.append(f"That file has {count(more, 'more error')}; hlo-lsp check lists them.")
        origins = (line for suspect in self._suspects(culprit) for line in _origin(suspect))
        return "\n\n".join(filter(None, [*parts, "\n".join(map(printable, origins))])) + "\n"

    def _all_valid(self) -> str:
        valid = f"valid in all {len(self.dumps)} dumps" if len(self.dumps) > 1 else "valid in its one dump"
        if self.dumps[-1].name.step is None:
            return valid
        # A pass that fails, rather than giving an invalid module, leaves no dump.
        return f"{valid}, but they end {_when(self.dumps[-1])}; if the compilation failed, it was later"

    def _blame(self, dump: Dump) -> str:
        place = self.dumps.index(dump)
        if not place:
            return "invalid from the start, " + (
                "before any pass ran" if dump.name.is_input else f"in its first dump, {_when(dump)}"
            )
        among = f" (dump {place + 1} of {len(self.dumps)})" if has_passes(self.dumps) else ""
        return f"first invalid {_when(dump)}{among}"

    def _suspects(self, culprit: Culprit) -> list[Suspect]:
        with collector.paused():
            return suspects(culprit._replace(errors=culprit.errors[:_MOST_ERRORS]), self.dumps, read_text)


def _when(dump: Dump) -> str:
    name = dump.name
    if name.step is None:
        return f"in {name.label}"
    if name.outer_pass and name.last_pass != PIPELINE_START:
        return f"during pass {name.outer_pass}, after {name.last_pass} of {name.pipeline}"
    if name.last_pass == PIPELINE_START and not name.outer_pass:
        return f"at the {name.label}"
    return f"during pass {name.label}" if name.is_inside_pass else f"after pass {name.label} of {name.pipeline}"


def _origin(suspect: Suspect) -> Iterator[str]:
    _, instruction, events = suspect
    if births := [event for event in events if event.kind in ("present", "created")]:
        born = births[-1]
        yield f"{instruction} " + (
            "is there from the start" if born.kind == "present" else f"first appeared {_when(born.dump)}"
        )
        if (last := events[-1]).kind == "changed":
            yield f"  last changed {_when(last.dump)}: {last.change}"
        if source := source_as_text(instruction):
            yield f"  from {source}"


def history_as_text(module: str, address: Address, events: list[Event]) -> str:
    lines = [f"%{address.name} in {module}"]
    for event in events:
        lines += [f"  {event.dump.name.label}: {event.change}", f"      {event.dump.path}:{event.range.start.line + 1}"]
    return "\n".join(map(printable, lines))


def history_as_json(module: str, address: Address, events: list[Event]) -> dict[str, object]:
    return {"module": module, "name": address.name, "history": _events_as_json(events)}


def sighting_as_text(sighting: Sighting) -> str:
    quote, module, spot, events = sighting
    source = source_as_text(node) if isinstance(node := spot.node, Instruction) else ""
    title, *history = history_as_text(module, Address(quote.name), events).split("\n")
    return "\n".join([title, printable(f"  from {source or 'no known line of Python'}"), *history])


def sighting_as_json(sighting: Sighting) -> dict[str, object]:
    quote, module, spot, events = sighting
    return {
        **history_as_json(module, Address(quote.name), events),
        "computation": spot.node.computation.name,
        **place_as_json(str(spot.page.dump.path), spot.range),
        "source": source_as_json(source_of(node)) if isinstance(node := spot.node, Instruction) else None,
    }


def _events_as_json(events: list[Event]) -> list[dict[str, object]]:
    return [
        {**dump_as_json(dump), **place_as_json(str(dump.path), where), "kind": kind, "change": change}
        for dump, where, kind, change in events
    ]


def dump_as_json(dump: Dump) -> dict[str, object]:
    name = dump.name
    return {"pass": name.label, "pipeline": name.pipeline or None, "step": name.step, "path": str(dump.path)}
