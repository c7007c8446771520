"""Finds single instructions in a dump's text, and parses only those.

Following an instruction means looking into hundreds of dumps, each too large to load for one line. This relies
on how XLA prints: every statement starts a line, and a computation's header ends with its `{`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from hlo_lsp.syntax.chunks import split, starts_statement
from hlo_lsp.syntax.outline import Outline, name_span, outline
from hlo_lsp.syntax.statements import Anonymous, ComputationHeader, InstructionStatement, Statement
from hlo_lsp.text.positions import Position, Range, position_at

TOP = Range(Position(0, 0), Position(0, 0))

_LEAD = r"[ \t]*(?:ROOT[ \t]+)?%?"
_BEFORE_NAME = re.compile(_LEAD).fullmatch
_DEFINED_NAME = re.compile(rf"^{_LEAD}([\w.\-]+) =", re.MULTILINE)
_MOST_LOOKALIKES = 200
_MOST_NEIGHBOURS = 8


class Address(NamedTuple):
    """An instruction's name. The computation settles which is meant, where several have that name."""

    name: str
    computation: str = ""

    @classmethod
    def parse(cls, written: str) -> "Address":
        """From `name` or `computation/name`, with or without `%`."""
        computation, _, name = written.rpartition("/")
        return cls(name.removeprefix("%"), computation.removeprefix("%"))

    def __str__(self) -> str:
        return f"{self.computation}/{self.name}" if self.computation else self.name


@dataclass(frozen=True)
class Definition:
    """Its line and computation are found on demand, since that takes a search through the text."""

    statement: InstructionStatement
    dump: "DumpText"
    line_start: int

    @cached_property
    def line(self) -> int:
        return self.dump.text.count("\n", 0, self.line_start)

    @cached_property
    def computation(self) -> str:
        return self.dump.computation_at(self.line_start)

    @property
    def address(self) -> Address:
        return Address(self.statement.name, self.computation)

    @property
    def range(self) -> Range:
        return _name_range(self.statement, self.line)

    @cached_property
    def spans(self) -> Outline:
        return outline(self.statement)

    @property
    def operands(self) -> list[str]:
        """As written, without their shapes."""
        starts = ((operand.name or operand.whole).start for operand in self.spans.operands)
        return [self.statement.text[start : o.whole.end] for start, o in zip(starts, self.spans.operands, strict=True)]

    def attribute(self, name: str) -> str:
        """The value's text, or nothing."""
        spans = self.spans.attribute(name)
        return spans.value.of(self.statement.text) if spans else ""


class DumpText:
    def __init__(self, text: str) -> None:
        self.text = text.replace("\r\n", "\n") if "\r" in text else text

    def definitions(self, name: str) -> list[Definition]:
        starts = ((self._line_start(at), at) for at in self._occurrences(f"{name} ="))
        found = (self.definition(start) for start, at in starts if _BEFORE_NAME(self.text, start, at))
        return [definition for definition in found if definition]

    def names(self) -> list[str]:
        return _DEFINED_NAME.findall(self.text)

    def find(self, address: Address) -> Definition | None:
        """Passes rename computations and move instructions, so a name that is unique is enough."""
        found = self.definitions(address.name)
        exact = (definition for definition in found if definition.computation == address.computation)
        return found[0] if len(found) == 1 else next(exact, None)

    def at(self, line: int) -> Definition | None:
        """The instruction that starts on this line."""
        return self.definition(self.start_of_line(line))

    def successor(self, old: Definition) -> Definition | None:
        """What an instruction has probably become: passes that clone one give it a new name, but keep its metadata."""
        metadata, statement = old.attribute("metadata"), old.statement
        places = islice(self._occurrences(f"metadata={metadata}"), _MOST_LOOKALIKES) if len(metadata) > 2 else ()
        found = filter(None, (self.definition(self._line_start(at)) for at in places))
        alike = [new for new in found if new.statement.opcode == statement.opcode]
        return min(
            alike,
            key=lambda new: (new.statement.shape is not statement.shape, new.computation != old.computation),
            default=None,
        )

    def counterpart(self, other: "DumpText", line: int) -> Range:
        """The place here that best matches a line of another dump."""
        start = other.start_of_line(line)
        if old := other.definition(start):
            if new := self.find(old.address) or self.successor(old):
                return new.range
            for neighbour in islice(other.definitions_below(start), _MOST_NEIGHBOURS):
                if new := self.find(neighbour.address):
                    return new.range
        return self.header(other.computation_at(other.line_end(start) + 1))

    def header(self, computation: str) -> Range:
        """The name in a computation's header, or the top of the file where there is none."""
        for at in self._occurrences(f"{computation} ") if computation else ():
            start = self._line_start(at)
            if self.text.endswith("{", start, self.line_end(start)):
                statement = self._statement(start)
                if isinstance(statement, ComputationHeader) and statement.name == computation:
                    return _name_range(statement, self.text.count("\n", 0, start))
        return TOP

    def definitions_below(self, start: int) -> Iterator[Definition]:
        while definition := self.definition(start := self.line_end(start) + 1):
            yield definition

    def definition(self, start: int) -> Definition | None:
        statement = self._statement(start)
        if not isinstance(statement, InstructionStatement) or isinstance(statement.name, Anonymous):
            return None
        return Definition(statement, self, start)

    def computation_at(self, offset: int) -> str:
        brace = self.text.rfind("{\n", 0, offset)
        header = self._statement(self._line_start(brace)) if brace >= 0 else None
        return header.name if isinstance(header, ComputationHeader) else ""

    def _statement(self, start: int) -> Statement | None:
        """The last one on the line, since those nested in it come first."""
        lines: list[str] = []
        while start < len(self.text):
            line = self.text[start : self.line_end(start)]
            if starts_statement(line) == bool(lines):
                break
            lines.append(line)
            start += len(line) + 1
        return next(split(lines, 0))[0][-1] if lines else None

    def _occurrences(self, needle: str) -> Iterator[int]:
        at = -1
        while (at := self.text.find(needle, at + 1)) >= 0:
            yield at

    def start_of_line(self, line: int) -> int:
        return next(islice(self._occurrences("\n"), line - 1, None), len(self.text)) + 1 if line else 0

    def _line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        return end if (end := self.text.find("\n", offset)) >= 0 else len(self.text)


def _name_range(statement: Statement, line: int) -> Range:
    start, end = name_span(statement)
    return Range(position_at(statement.text, start, line), position_at(statement.text, end, line))
