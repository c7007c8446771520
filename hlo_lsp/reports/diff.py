"""The report of `hlo-lsp diff`, as JSON and as Python values."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest

from hlo_lsp.analysis.cost.collectives import Collective, collectives_of
from hlo_lsp.analysis.cost.counting import cost_of
from hlo_lsp.analysis.cost.work import Work
from hlo_lsp.analysis.matching.aspects import shape_aspect, signature_of
from hlo_lsp.analysis.matching.changes import Change, Difference
from hlo_lsp.analysis.memory.usage import Memory, memory_of
from hlo_lsp.analysis.sources import written_source
from hlo_lsp.errors import NoAnswer
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Instruction, Node, parameter_number
from hlo_lsp.reports.module_report import Json, ModuleReport
from hlo_lsp.reports.places import instruction_as_json, place_as_json
from hlo_lsp.text.wording import shorten


class Side(ModuleReport):
    """One of the two modules. A figure that cannot be counted is None."""

    @cached_property
    def memory(self) -> Memory | None:
        try:
            return memory_of(self.region.module)
        except NoAnswer:
            return None

    @cached_property
    def work(self) -> Work | None:
        try:
            return cost_of(self.region.module, False).work
        except NoAnswer:
            return None

    @property
    def collectives(self) -> list[Collective] | None:
        return collectives_of(self.region.module, False) if self.work else None

    @cached_property
    def opcodes(self) -> Counter[str]:
        return Counter({opcode: len(instructions) for opcode, instructions in self.region.module.by_opcode()})

    def place(self, node: Node) -> Json:
        """The header, and text that does not parse, have no name."""
        if isinstance(node, Instruction):
            return instruction_as_json(self.document.path, self.region, node)
        place = place_as_json(self.document.path, self.region.range_of(node))
        return {"name": None, "computation": node.computation.name if node.computation.header else None, **place}

    def as_json(self) -> Json:
        memory, work, collectives = self.memory, self.work, self.collectives
        return {
            "path": self.document.path,
            "module": self.module_name,
            "instructions": self.opcodes.total(),
            "peakBytes": memory.peak.bytes if memory and memory.peak else None,
            "isScheduled": bool(memory and memory.is_scheduled),
            "flops": work.flops if work else None,
            "collectives": None if collectives is None else len(collectives),
            "collectiveBytes": None if collectives is None else sum(each.total_bytes for each in collectives),
            "isComplete": bool(memory and work and not memory.gaps and not work.lacks_flops),
        }


class DiffReport:
    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        self.difference = Difference.between(old.region.module, new.region.module)

    def notes(self) -> list[str]:
        return [f"{side.document.path}: {note}" for side in (self.old, self.new) for note in side.notes_on_text()]

    def opcodes(self) -> list[tuple[str, int, int]]:
        """Those of which there are more or fewer, by the size of the step."""
        old, new = self.old.opcodes, self.new.opcodes
        rows = [(opcode, old[opcode], new[opcode]) for opcode in old | new if old[opcode] != new[opcode]]
        return sorted(rows, key=lambda row: (-abs(row[2] - row[1]), row[0]))

    def signature(self) -> list[str]:
        """What a caller sees of the changes, in words. It is what makes JAX compile a function again."""
        return [*self._parameters(), *self._result()]

    def _parameters(self) -> Iterator[str]:
        matching = self.difference.matching
        old, new = matching.old.module.entry(), matching.new.module.entry()
        if not (old and new):
            return
        stated = [signature_of(module) for module in (old.module, new.module)]
        for parameter in new.parameters():
            if (partner := matching.partner(parameter)) is None or partner.computation is not old:
                yield f"{_argument(parameter)} was added, as {parameter.shape}"
                continue
            shapes = [
                each.parameters[number]
                if each and 0 <= (number := parameter_number(p)) < len(each.parameters)
                else None
                for each, p in zip(stated, (partner, parameter), strict=True)
            ]
            yield from _differing(_argument(parameter), shapes[0] or partner.shape, shapes[1] or parameter.shape)
        yield from (f"{_argument(each)} was removed" for each in old.parameters() if not matching.partner(each))

    def _result(self) -> Iterator[str]:
        old, new = (signature_of(side.region.module) for side in (self.old, self.new))
        if old and new and old.result.is_tuple and len(old.result.elements) == len(new.result.elements):
            for number, pair in enumerate(zip_longest(old.result.elements, new.result.elements)):
                yield from _differing(f"result {number}", *pair)
        elif old and new:
            yield from _differing("the result", old.result, new.result)

    def totals(self) -> Json:
        return {
            "unchanged": self.difference.unchanged,
            "old": self.old.as_json(),
            "new": self.new.as_json(),
            "signature": self.signature(),
            "opcodes": [{"opcode": opcode, "old": old, "new": new} for opcode, old, new in self.opcodes()],
            "notes": self.notes(),
        }

    def changes(self, top: int | None = None) -> list[Json]:
        return list(map(self.change, self.difference.changes[:top]))

    def change(self, change: Change) -> Json:
        return {
            "kind": change.kind,
            "old": self.old.place(change.old) if change.old else None,
            "new": self.new.place(change.new) if change.new else None,
            "change": str(change),
        }

    def as_json(self, top: int | None = None) -> Json:
        return {"changes": self.changes(top), **self.totals()}


def _argument(parameter: Instruction) -> str:
    source = written_source(parameter)
    name = shorten(source.op_name) if source and source.op_name else parameter
    return f"parameter {parameter_number(parameter)} ({name})"


def _differing(subject: str, old: Shape | None, new: Shape | None) -> Iterator[str]:
    if old and new and old is not new:
        yield f"{subject}: {shape_aspect(old, new)}"
