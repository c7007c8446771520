"""Moving through a dump folder from a place in one of its files."""

from pathlib import Path
from typing import NamedTuple

from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.dumps.dump_files import DumpFile, DumpLine, DumpPair
from hlo_lsp.inputs.dumps.first_invalid import InvalidDump, first_invalid
from hlo_lsp.inputs.dumps.folder import HOW_TO_DUMP, Dump, Reader, series_of
from hlo_lsp.inputs.dumps.history import Event, histories, in_its_place
from hlo_lsp.module.graph import Instruction
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.statements import Anonymous, InstructionStatement, display
from hlo_lsp.text.positions import Position, Range


class DumpPlace(NamedTuple):
    dump: Dump
    range: Range
    note: str = ""
    """This says so if the instruction is not in that dump."""


class ModuleDumps:
    """The dumps of the module that a file belongs to."""

    def __init__(self, path: Path) -> None:
        self.dumps, self._place = series_of(path)

    def neighbour(self, direction: int) -> Dump | None:
        """Returns the next dump or the one before, or None beyond the last and the first."""
        if len(self.dumps) == 1:
            raise NoAnswer(f"this is the only dump of its module; to get one for each pass, {HOW_TO_DUMP}")
        return self.dumps[self._place + direction] if 0 <= self._place + direction < len(self.dumps) else None

    def step(self, number: int, direction: int, read: Reader) -> DumpPlace | None:
        """Returns the same place in the next dump or the one before."""
        if not (dump := self.neighbour(direction)):
            return None
        line, there, is_forward = self._line(number, read), DumpFile(dump, read), direction > 0
        pair = DumpPair(line.file, there) if is_forward else DumpPair(there, line.file)
        if not (name := _defined_at(line)):
            return DumpPlace(dump, pair.header_across(line))
        if (match := pair.across(line)) and match.is_itself:
            return DumpPlace(dump, match.line.range)
        fate = f"{pair.later.dump.name.label} {'removed' if is_forward else 'created'} {display(name)}"
        note = "; ".join(filter(None, (fate, in_its_place(match, is_forward))))
        return DumpPlace(dump, match.line.range if match else pair.header_across(line), note)

    def history(self, position: Position, read: Reader) -> tuple[str, list[Event]]:
        """Returns the name and the history of the operand at this position, or else of the line's instruction."""
        line = self._line(position.line, read)
        if not (name := _defined_at(line)):
            raise NoAnswer("there is no instruction on this line")
        statement = line.statement
        for span in (operand.name for operand in outline(statement).operands):
            if span and span.holds(position.column) and isinstance(user := line.node, Instruction):
                name = span.of(statement.text).removeprefix("%")
                if not (operand := user.computation.named(name)):
                    return name, []
                line = line.file.line_of(operand)
                break
        return name, histories(self.dumps, line.file, [line])[0].events

    def first_invalid(self, settings: Settings, read: Reader) -> InvalidDump | None:
        return first_invalid(self.dumps, settings, read)

    def _line(self, number: int, read: Reader) -> DumpLine:
        return DumpFile(self.dumps[self._place], read).line_at(number)


def _defined_at(line: DumpLine) -> str | None:
    statement = line.statement
    is_named = isinstance(statement, InstructionStatement) and not isinstance(statement.name, Anonymous)
    return statement.name if is_named and isinstance(statement, InstructionStatement) else None
