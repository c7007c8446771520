"""Compares hlo-lsp's diagnostics with XLA's verdicts."""

import re
from collections import Counter

from hlo_lsp.codes import INTERNAL_ERROR, Severity
from hlo_lsp.document.document import Document

BARS = {"accepted": 99.9, "rejected": 99.9, "located": 97.0, "survived": 100.0}

_DEFINITION = re.compile(r"\s*(?:ROOT\s+)?%?([\w.\-]+)\s*=\s*(?:\(|\w+\s*\[)")


class Score:
    def __init__(self, title):
        self.title, self.tried, self.passed = title, Counter(), Counter()
        self.failures = []
        """For each: the figure that it counts against, the case, XLA's answer and our diagnostics."""

    def add(self, case, answer):
        if answer.verdict == "parse-error" and case.is_beyond_the_parser:
            return
        diagnostics = Document(case.text, settings=case.settings).diagnostics()
        for figure, is_good in judge(case.text, answer, diagnostics).items():
            self.tried[figure] += 1
            self.passed[figure] += is_good
            if not is_good:
                self.failures.append((figure, case, answer, diagnostics))

    @property
    def rates(self):
        return {figure: 100 * self.passed[figure] / self.tried[figure] for figure in BARS if self.tried[figure]}

    @property
    def meets_the_bars(self):
        return all(rate >= BARS[figure] for figure, rate in self.rates.items())

    def __str__(self):
        figures = (f"{name} {self.passed[name]}/{self.tried[name]} = {rate:.2f}%" for name, rate in self.rates.items())
        return f"{self.title}: {'; '.join(figures) or 'no cases'}"


def judge(text, answer, diagnostics):
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity is Severity.ERROR]
    marks = {"survived": all(diagnostic.code != INTERNAL_ERROR.name for diagnostic in diagnostics)}
    if answer.verdict == "ok":
        return {**marks, "accepted": not errors}
    marks["rejected"] = bool(errors)
    if errors and (lines := blamed_lines(text, answer)):
        marks["located"] = any(error.range.start.line in lines for error in errors)
    return marks


def blamed_lines(text, answer):
    """The lines, counted from 0, that XLA's message points at; empty where it names none for certain."""
    lines = text.split("\n")
    defined = [(index, found[1]) for index, line in enumerate(lines) if (found := _DEFINITION.match(line))]

    def statement(start):
        return range(start, next((index for index, _ in defined if index > start), len(lines)))

    if answer.verdict == "parse-error":
        # XLA accepts `f32[8] constant(0)`, but leaves a complaint about it ahead of any real one.
        if not (spot := re.search(r"(\d+):\d+: error: (?!expects nested array)", answer.message)):
            return set()
        # XLA often reports at the token after the fault, so the statement before counts too.
        line = int(spot[1]) - 1
        if line >= len(lines) - 1:
            return set()  # What it finds only at the end of the text, it cannot place.
        before = max((index for index, _ in defined if index < line), default=0)
        return {*range(before, line), *statement(line)}
    names = Counter(name for _, name in defined)
    named = set(re.findall(r"%([\w.\-]+) = ", answer.message))
    if any(names[name] != 1 for name in named):
        return set()
    return {line for index, name in defined if name in named for line in statement(index)}
