"""The report of `hlo-lsp explain`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hlo_lsp.reports.diagnostics import Diagnostic
from hlo_lsp.reports.findings import Finding
from hlo_lsp.reports.report import Place, Report, TextOnly
from hlo_lsp.reports.terminal import Style, wrapped
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import count

MOST_ERRORS = 3

_MARGIN = 8


@dataclass(frozen=True)
class Topic:
    """Memory, work or time: a sentence with the total, and then where most of it comes from."""

    title: str
    sentences: list[str]


@dataclass(frozen=True)
class NextStep:
    command: str
    purpose: str


@dataclass(frozen=True, repr=False)
class ExplainReport(Report):
    path: str
    conclusions: list[str]
    """From the program's message and from how it ended."""
    findings: list[Finding]
    module: str | None = None
    valid: bool | None = None
    """None where there is no whole module, or the verifier is off."""
    verdict: str | None = None
    remarks: list[str] = field(default_factory=list)
    """How the module was come by, such as why it is taken for the one that failed."""
    errors: list[Diagnostic] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)
    """The passes and the lines of Python of the instructions at fault."""
    peak_bytes: int | None = None
    flops: int | None = None
    bytes_accessed: int | None = None
    is_complete: bool = False
    """Else those figures may lack something."""
    seconds: float | None = None
    topics: list[Topic] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    next_steps: list[NextStep] = field(default_factory=list)
    lines: TextOnly[Sequence[str]] = ()
    """Of the text with the errors."""

    @property
    def has_failed(self) -> bool:
        return bool(self.errors)

    def sections(self, style: Style) -> Iterator[str]:
        return filter(None, map("\n".join, self._blocks(style)))

    def summary(self) -> str:
        totals = (topic.sentences[0] for topic in self.topics)
        lead = [*self.conclusions[:2], self.verdict, *totals, *(each.message for each in self.findings[:1])]
        return printable(" ".join(filter(None, lead)))

    def focus(self) -> Place | None:
        return next(iter([*self.errors, *self.findings]), None)

    def _blocks(self, style: Style) -> Iterator[list[str]]:
        more = len(self.errors) - MOST_ERRORS
        yield [line for conclusion in self.conclusions for line in wrapped(conclusion)]
        yield [
            *(style.paint(line, "bold") for line in wrapped(self.verdict or "")),
            *(line for remark in self.remarks for line in wrapped(remark)),
            *(error.in_context(self.lines, style) for error in self.errors[:MOST_ERRORS]),
            *([f"And {count(more, 'more error')}."] if more > 0 else []),
            *map(printable, self.origins),
        ]
        yield [line for topic in self.topics for line in _beside(topic.title, topic.sentences, style)]
        yield from (finding.lines(style) for finding in self.findings)
        if self.topics and not (self.findings or self.errors):
            yield ["No findings: none of the usual kinds of waste takes a large share here."]
        yield [line for note in self.notes for line in wrapped(note)]
        yield [f"To {step.purpose}: {style.paint(step.command, 'cyan')}" for step in self.next_steps]


def _beside(title: str, sentences: list[str], style: Style) -> list[str]:
    first, *rest = (line for sentence in sentences for line in wrapped(sentence, _MARGIN))
    return [style.paint(title, "cyan") + first[len(title) :], *rest]
