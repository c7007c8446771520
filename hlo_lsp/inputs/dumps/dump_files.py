"""One dump's text, and the way from an instruction in it to the same one in a neighbouring dump.

A folder may hold hundreds of dumps of megabytes each, and most passes leave most lines alone. So a dump is parsed
and matched only where the line that is being followed has changed.
"""

import re
from functools import cached_property
from typing import NamedTuple

from hlo_lsp.analysis.matching.matching import Counterpart, Matching
from hlo_lsp.analysis.matching.network import Network
from hlo_lsp.inputs.dumps.folder import Dump, Reader
from hlo_lsp.module.flow import outermost
from hlo_lsp.module.graph import Instruction, Node
from hlo_lsp.module.live import LiveModule
from hlo_lsp.syntax.chunks import split
from hlo_lsp.syntax.outline import name_span
from hlo_lsp.syntax.statements import InstructionStatement, Statement
from hlo_lsp.text.lines import split_lines
from hlo_lsp.text.positions import Position, Range, position_at

TOP = Range(Position(0, 0), Position(0, 0))

_BEFORE_NAME = re.compile(r"[ \t]*(?:ROOT[ \t]+)?%?")
_DEFINED_NAME = re.compile(r"(?m)^[ \t]*(?:ROOT[ \t]+)?%?([\w.\-]+) =")
_THREE_LINES = re.compile(r"(?:.*\n){3}")
_SAMPLES = 16


class DumpLine(NamedTuple):
    """A line of a dump, given by the offset at which it starts."""

    file: "DumpFile"
    offset: int

    @property
    def text(self) -> str:
        return self.file.text[self.offset : self.file.text.find("\n", self.offset)]

    @property
    def number(self) -> int:
        return self.file.text.count("\n", 0, self.offset) - 1

    @property
    def statement(self) -> Statement:
        """Returns the line's statement. The dump is parsed only if the line is not a whole statement."""
        text, end = self.text, self.offset + len(self.text)
        last = next(split([text], 0))[0][-1]
        is_whole = not last.fault and not self.file.text[end : end + 80].lstrip().startswith(",")
        return last if is_whole else self.node.statement

    @property
    def node(self) -> Node:
        """Returns the outermost node on the line."""
        return self.file.live.rows.rows[self.number][-1]

    @property
    def range(self) -> Range:
        """Returns the range of the name that the line defines."""
        statement, line = self.statement, self.number
        start, end = name_span(statement)
        return Range(position_at(statement.text, start, line), position_at(statement.text, end, line))


class DumpFile:
    def __init__(self, dump: Dump, read: Reader) -> None:
        self.dump, self.read = dump, read
        text = read(dump.path)
        self.text = "\n{}\n".format("\n".join(split_lines(text)) if "\r" in text else text)
        """The text has a line end before and after each line."""

    @cached_property
    def live(self) -> LiveModule:
        return LiveModule(self.text[1:-1].split("\n"))

    @cached_property
    def network(self) -> Network:
        return Network(self.live.graph, unfolds=True)

    def line_at(self, number: int) -> DumpLine:
        above = self.text[:-1].split("\n", number + 1)
        return DumpLine(self, len(self.text) - 1 - len(above[-1]))

    def line_of(self, node: Node) -> DumpLine:
        return self.line_at(self.live.rows.line_of(node))

    def definitions(self, name: str) -> list[DumpLine]:
        found = (
            (self.text.rfind("\n", 0, at.start()) + 1, at) for at in re.finditer(re.escape(f"{name} ="), self.text)
        )
        lines = (DumpLine(self, start) for start, at in found if _BEFORE_NAME.fullmatch(self.text, start, at.start()))
        return [line for line in lines if isinstance(line.statement, InstructionStatement)]

    def names(self) -> list[str]:
        return _DEFINED_NAME.findall(self.text)

    def only(self, text: str) -> DumpLine | None:
        """Returns the line with this text, if the dump has it exactly once."""
        at = self.text.find(f"\n{text}\n")
        return DumpLine(self, at + 1) if at >= 0 and self.text.find(f"\n{text}\n", at + 1) < 0 else None


class LineMatch(NamedTuple):
    line: DumpLine
    counterpart: Counterpart | None = None
    """The counterpart is None where the line has not changed."""

    @property
    def is_itself(self) -> bool:
        return self.counterpart is None or self.counterpart.is_itself


class DumpPair:
    """Two neighbouring dumps. Every question may be asked from either side."""

    def __init__(self, earlier: DumpFile, later: DumpFile) -> None:
        self.earlier, self.later = earlier, later

    @cached_property
    def matching(self) -> Matching:
        return Matching(self.earlier.network, self.later.network)

    def across(self, line: DumpLine) -> LineMatch | None:
        """Returns an instruction's line in the other dump, or None if nothing there stands for it."""
        other, text = self.other_side(line), line.text
        if line.file.text == other.text:
            return LineMatch(DumpLine(other, line.offset))
        is_whole = line.statement.text == text and line.file.only(text)
        if is_whole and self._keeps_names and (same := other.only(text)):
            return LineMatch(same)
        found = self.matching.counterpart(node) if isinstance(node := line.node, Instruction) else None
        return found and LineMatch(other.line_of(outermost(found.instruction)), found)

    def header_across(self, line: DumpLine) -> Range:
        """Returns where the other dump names this line's computation, or else the top of that file."""
        other, own = self.other_side(line), line.node.computation
        found = own.header and (self.matching.computation(own) or other.live.graph.computation_named(own.name))
        return other.line_of(found.header).range if found and found.header else TOP

    def other_side(self, line: DumpLine) -> DumpFile:
        return self.later if line.file is self.earlier else self.earlier

    @cached_property
    def _keeps_names(self) -> bool:
        """Tells whether a name means the same in both dumps. It does unless a pass builds the module anew, after which
        few runs of lines are left as they were.
        """
        text = self.earlier.text
        starts = (text.rfind("\n", 0, len(text) * number // _SAMPLES + 1) + 1 for number in range(_SAMPLES))
        runs = [run[0] for start in starts if (run := _THREE_LINES.match(text, start)) and " = " in run[0]]
        return 2 * sum(run in self.later.text for run in runs) >= len(runs)
