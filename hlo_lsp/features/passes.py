"""Moving through a dump folder from a place in one of its files."""

from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.settings import Settings
from hlo_lsp.dumps.culprit import Culprit, first_invalid
from hlo_lsp.dumps.folder import HOW_TO_DUMP, Dump, Reader, series_of
from hlo_lsp.dumps.history import Event, histories
from hlo_lsp.dumps.scanning import Address, DumpText
from hlo_lsp.errors import NoAnswer
from hlo_lsp.text.positions import Position, Range


class Stop(NamedTuple):
    dump: Dump
    range: Range


class Passes:
    """The dumps of the module that a file belongs to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.dumps, self._place = series_of(path)

    def step(self, line: int, direction: int, read: Reader) -> Stop | None:
        """The same place in the next dump or the one before. None beyond the last and the first."""
        if len(self.dumps) == 1:
            raise NoAnswer(f"this is the only dump of its module; to get one for each pass, {HOW_TO_DUMP}")
        if not 0 <= self._place + direction < len(self.dumps):
            return None
        dump = self.dumps[self._place + direction]
        return Stop(dump, DumpText(read(dump.path)).counterpart(DumpText(read(self.path)), line))

    def history(self, position: Position, read: Reader) -> list[Event]:
        """Of the operand at this position, or else of the instruction."""
        definition = DumpText(read(self.path)).at(position.line)
        if definition is None:
            raise NoAnswer("there is no instruction on this line")
        text, address = definition.statement.text, definition.address
        for operand in definition.spans.operands:
            if operand.name and operand.name.holds(position.column):
                address = Address(operand.name.of(text).removeprefix("%"), definition.computation)
        return histories(self.dumps, [address], read)[address]

    def first_invalid(self, settings: Settings, read: Reader) -> Culprit | None:
        return first_invalid(self.dumps, settings, read)
