"""One region of a document, with its live module and the settings in force there."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from hlo_lsp.codes import Code, Severity
from hlo_lsp.document.diagnostics import INVALID_DIRECTIVE, Diagnostic, Note
from hlo_lsp.document.excerpts import in_context, notice_for
from hlo_lsp.document.settings import DIRECTIVE, OFF, Settings, with_directive
from hlo_lsp.module.graph import Node
from hlo_lsp.module.live import LiveModule
from hlo_lsp.module.rows import Progress
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import NAME, Part, span_of
from hlo_lsp.syntax.token_stream import TokenKind, scan
from hlo_lsp.text.dump_names import dump_name
from hlo_lsp.text.lines import LineEdit, difference
from hlo_lsp.text.positions import Position, Range, Span, position_at
from hlo_lsp.text.regions.region import Nature, Region
from hlo_lsp.text.wording import did_you_mean
from hlo_lsp.verify.names import intended_name
from hlo_lsp.verify.ruleset import GENERIC, RuleSet
from hlo_lsp.verify.statements import odd_space_violations
from hlo_lsp.verify.targets.registry import Clues, Target, choose_target
from hlo_lsp.verify.verifier import Verifier
from hlo_lsp.verify.violations import Violation

_MOST_GUESSES = 10
_MARK = "hlo-lsp:"


class Place(NamedTuple):
    """A position, as an offset into the text of the node that is there."""

    region: "LiveRegion"
    node: Node
    offset: int


class Comment(NamedTuple):
    """An `hlo-lsp:` comment."""

    line: Range
    words: str


class LiveRegion:
    def __init__(self, region: Region, file_name: str, settings: Settings, progress: Progress | None = None) -> None:
        self.file_name = file_name
        self._stand_at(region)
        self._live = LiveModule(region.lines, progress and (lambda done: progress(0.7 * done)))
        self.module, self.rows = self._live.graph, self._live.rows
        self._directives = _directive_lines(region.lines, 0)
        self._spans: dict[tuple[Node, Part], Span] = {}
        self._remarks: list[tuple[Range, Code, str]] = []
        self._setup: tuple[Target, Options, bool] | None = None
        self.refresh(settings, progress and (lambda done: progress(0.7 + 0.3 * done)))

    @property
    def lines(self) -> list[str]:
        return self.rows.lines

    def edit(self, edit: LineEdit) -> None:
        """Applies an edit whose lines count from the region's first. Call `refresh` after the last of several edits."""
        growth = len(edit.lines) - (edit.stop - edit.start)
        above, below = (n for n in self._directives if n < edit.start), (n for n in self._directives if n >= edit.stop)
        self._directives = [*above, *_directive_lines(edit.lines, edit.start), *(n + growth for n in below)]
        self._live.edit(edit)

    @property
    def is_piece(self) -> bool:
        return Nature.PIECE in self.nature

    def become(self, region: Region) -> bool:
        """Takes another region's place and text, reading only lines that differ. Returns whether to refresh."""
        is_same = (self.nature, self._host_directive) == (region.nature, region.directive)
        self.move(region.first_line - self.first_line)
        self._stand_at(region)
        if edit := difference(self.lines, region.lines):
            self.edit(edit)
        return bool(edit) or not is_same

    def move(self, lines: int) -> None:
        self.first_line += lines
        self._remarks = [(where.moved(lines), code, message) for where, code, message in self._remarks]

    def _stand_at(self, region: Region) -> None:
        self.first_line, self.nature, self._host_directive = region.first_line, region.nature, region.directive

    def refresh(self, settings: Settings, progress: Progress | None = None) -> None:
        """Brings the violations up to date with the edits and the settings."""
        changes = self._live.settle()
        self._remarks = []
        self.settings = self._with_directives(settings)
        self.target, defaults, remarks = choose_target(self.settings.target, Clues(self.file_name, self.module))
        if Nature.IN_TEST in self.nature:  # As XLA's test base does.
            defaults = replace(defaults, allow_mixed_precision=True)
        self.options = self.settings.options(defaults)
        self._remarks += [(self._line_range(0), code, message) for code, message in remarks]
        setup = (self.target, self.options, self.settings.verify)
        if setup == self._setup:
            self.verifier.update(changes)
        else:
            rules = GENERIC | self.target.rules if self.settings.verify else RuleSet()
            self.verifier: Verifier = Verifier(self.module, self.options, rules, progress)
            self._setup = setup
        self._grade()

    def comments(self) -> Iterator[Comment]:
        """Yields the `hlo-lsp:` comments that bear on the settings here. A later word overrides an earlier one."""
        if above := self._host_directive:
            yield Comment(above.range(self.first_line), above.words)
        for line in self._directives:
            row = self.rows.rows[line]
            words = _directives_in("\n".join(self.rows.written(row))).get(line - self.rows.line_of(row[0]))
            if words is not None:
                yield Comment(self._line_range(line), words)

    def _with_directives(self, settings: Settings) -> Settings:
        for where, words in self.comments():
            for word in words.split():
                try:
                    settings = with_directive(settings, word)
                except ValueError as error:
                    self._remarks.append((where, INVALID_DIRECTIVE, str(error)))
        return settings

    # Positions

    def line_of(self, node: Node) -> int:
        """Returns the document's line on which the node's `statement.text` begins."""
        return self.first_line + self.rows.line_of(node)

    def range_of(self, node: Node, where: Part | Span = NAME) -> Range:
        span = where if isinstance(where, Span) else span_of(node.statement, where)
        text, line = node.statement.text, self.line_of(node)
        return Range(position_at(text, span.start, line), position_at(text, span.end, line))

    def place(self, position: Position) -> Place:
        """Returns the innermost node at a position, which must be in the region."""
        rows, line = self.rows, position.line - self.first_line
        row = rows.rows[line]
        offset = sum(len(text) + 1 for text in self.lines[rows.line_of(row[0]) : line]) + position.column
        holders = [node for node in row if node.statement.start <= offset <= node.statement.end]
        before = [node for node in row if node.statement.start <= offset]
        node = max(holders, key=lambda held: held.statement.start) if holders else (before or row[:1])[-1]
        return Place(self, node, offset)

    def nodes(self, start: int = 0, stop: int | None = None) -> Iterator[Node]:
        """Yields the nodes on the document's lines from `start` up to `stop`."""
        end = None if stop is None else stop - self.first_line
        return self.rows.nodes(max(0, start - self.first_line), end)

    def _line_range(self, line: int) -> Range:
        text, at = self.lines[line], self.first_line + line
        return Range(Position(at, len(text) - len(text.lstrip())), Position(at, len(text)))

    # Diagnostics

    def graded(self) -> list[tuple[Violation, Severity]]:
        """Returns the violations that the settings let through, in the order of the text."""
        return self._graded

    def errors(self) -> list[Violation]:
        return [violation for violation, severity in self._graded if severity is Severity.ERROR]

    def _grade(self) -> None:
        is_dump = dump_name(self.file_name) is not None
        found = (*self.verifier.violations(), *odd_space_violations(self.rows))
        violations = [kept for violation in found if (kept := in_context(violation, self.nature, is_dump=is_dump))]
        violations.sort(key=lambda violation: (violation.node.order, violation.code.name, violation.message))
        self._graded = [
            (violation, severity) for violation in violations if (severity := self.severity_of(violation.code))
        ]
        if notice := notice_for(self.module, violations, self.nature):
            self._remarks.append((self.range_of(notice.node, notice.at), notice.code, notice.message))

    def remarks(self) -> list[Diagnostic]:
        """Returns the diagnostics about the settings, and about what could not be checked."""
        graded = ((where, self.severity_of(code), code, message) for where, code, message in self._remarks)
        return [
            Diagnostic(where, severity, code.name, message) for where, severity, code, message in graded if severity
        ]

    def diagnostics(self, graded: list[tuple[Violation, Severity]]) -> Iterator[Diagnostic]:
        # Most were shown after the last keystroke too, and outlining a statement is what costs.
        known, self._spans = self._spans, {}

        def range_of(node: Node, part: Part) -> Range:
            span = self._spans[node, part] = known.get((node, part)) or span_of(node.statement, part)
            return self.range_of(node, span)

        for number, (violation, severity) in enumerate(graded):
            guess = intended_name(violation) if number < _MOST_GUESSES else None
            notes = tuple(Note(range_of(place.node, place.at), place.message) for place in violation.related)
            message = violation.message + did_you_mean(guess and f"%{guess}")
            yield Diagnostic(
                range_of(violation.node, violation.at), severity, violation.code.name, message, notes, violation
            )

    def severity_of(self, code: Code) -> Severity | None:
        """Returns the severity that the settings give a code here, or None where they silence it."""
        usual = Severity.HINT if Nature.UNVERIFIED in self.nature and not code.basic else code.severity
        grade = OFF if self.is_piece else self.settings.rules.get(code.name, usual)
        return Severity(grade) if grade != OFF and (code.basic or self.settings.verify) else None


@lru_cache(maxsize=16)
def _directives_in(chunk: str) -> dict[int, str]:
    """Returns the words of each `hlo-lsp:` comment by line.

    One in a string or inside another comment does not count.
    """
    comments = (token for token in scan(chunk) if token.kind is TokenKind.COMMENT)
    return {chunk.count("\n", 0, each.start): found[1] for each in comments if (found := DIRECTIVE.match(each.text))}


def _directive_lines(lines: list[str], first: int) -> list[int]:
    # Looking for one character is several times quicker.
    return [number for number, line in enumerate(lines, first) if ":" in line and _MARK in line]
