"""Moving through a dump folder from a place in one of its files."""

from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps.culprit import Culprit, first_invalid
from hlo_lsp.dumps.folder import HOW_TO_DUMP, Dump, Reader, series_of
from hlo_lsp.dumps.history import Event, histories, in_its_place
from hlo_lsp.dumps.pages import Crossing, Page, Spot
from hlo_lsp.errors import NoAnswer
from hlo_lsp.module.graph import Instruction
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.statements import Anonymous, InstructionStatement, display
from hlo_lsp.text.positions import Position, Range


class Stop(NamedTuple):
    dump: Dump
    range: Range
    note: str = ""
    """Says so if the instruction is not in that dump."""


class Passes:
    """The dumps of the module that a file belongs to."""

    def __init__(self, path: Path) -> None:
        self.dumps, self._place = series_of(path)

    def neighbour(self, direction: int) -> Dump | None:
        """None beyond the last and the first."""
        if len(self.dumps) == 1:
            raise NoAnswer(f"this is the only dump of its module; to get one for each pass, {HOW_TO_DUMP}")
        return self.dumps[self._place + direction] if 0 <= self._place + direction < len(self.dumps) else None

    def step(self, line: int, direction: int, read: Reader) -> Stop | None:
        """The same place in the next dump or the one before."""
        if not (dump := self.neighbour(direction)):
            return None
        spot, there, is_forward = self._spot(line, read), Page(dump, read), direction > 0
        crossing = Crossing(spot.page, there) if is_forward else Crossing(there, spot.page)
        if not (name := _defined_at(spot)):
            return Stop(dump, crossing.header_across(spot))
        if (landing := crossing.across(spot)) and landing.is_itself:
            return Stop(dump, landing.spot.range)
        fate = f"{crossing.later.dump.name.label} {'removed' if is_forward else 'created'} {display(name)}"
        note = "; ".join(filter(None, (fate, in_its_place(landing, is_forward))))
        return Stop(dump, landing.spot.range if landing else crossing.header_across(spot), note)

    def history(self, position: Position, read: Reader) -> list[Event]:
        """Of the operand at this position, or else of the instruction."""
        spot = self._spot(position.line, read)
        if not _defined_at(spot):
            raise NoAnswer("there is no instruction on this line")
        statement = spot.statement
        for name in (operand.name for operand in outline(statement).operands):
            if name and name.holds(position.column) and isinstance(user := spot.node, Instruction):
                operand = user.computation.named(name.of(statement.text).removeprefix("%"))
                return histories(self.dumps, spot.page, [spot.page.spot_of(operand)])[0].events if operand else []
        return histories(self.dumps, spot.page, [spot])[0].events

    def first_invalid(self, settings: Settings, read: Reader) -> Culprit | None:
        return first_invalid(self.dumps, settings, read)

    def _spot(self, line: int, read: Reader) -> Spot:
        return Page(self.dumps[self._place], read).spot_on(line)


def _defined_at(spot: Spot) -> str | None:
    statement = spot.statement
    is_named = isinstance(statement, InstructionStatement) and not isinstance(statement.name, Anonymous)
    return statement.name if is_named and isinstance(statement, InstructionStatement) else None
