"""Why, and what to change? The findings, as every shell gives them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from hlo_lsp.analysis.provenance.grouping import grouped
from hlo_lsp.analysis.provenance.sources import Frame, stack
from hlo_lsp.analysis.provenance.wording import frame_text
from hlo_lsp.codes import Code
from hlo_lsp.document.settings import OFF
from hlo_lsp.findings.measures import Weight
from hlo_lsp.findings.runs import FoundInRun
from hlo_lsp.findings.selection import Examination, Selected
from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.messages.buffers import ReportedBuffer
from hlo_lsp.inputs.messages.kind import Warned
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.reports.amounts import rounded
from hlo_lsp.reports.report import location
from hlo_lsp.reports.rows import InstructionRow, SourceRow, instruction_fields, source_row, source_row_of, stack_row
from hlo_lsp.reports.terminal import Style, wrapped
from hlo_lsp.text.wording import byte_size, sentences


@dataclass(frozen=True)
class Finding(InstructionRow):
    code: str
    message: str
    """The message starts with the line of Python and the saving."""
    remedy: str
    saves_bytes: int | None
    """The remedy should lower the module's need by this much. It is None for a finding that is not about memory."""
    share: float | None
    """The waste is this part of the peak, the bytes accessed, the FLOPs or the instructions, from 0 to 1."""
    cause: SourceRow | None
    """The Python asked for it here, if that is another place than its source."""

    def lines(self, style: Style) -> list[str]:
        lead = _lead(self.source, self.saves_bytes)
        title = f"{lead[:-1]} [{self.code}]".lstrip()
        return [
            style.paint(title, "bold yellow"),
            *wrapped(self.message.removeprefix(lead).lstrip(), 2),
            *wrapped(self.remedy and f"Remedy: {self.remedy}", 2),
            *wrapped(self.label and f"In the HLO: {self.label}, line {self.line}.", 2),
        ]


def _lead(source: SourceRow | None, saves_bytes: int | None) -> str:
    where = source.with_scope if source and (source.stack or source.scope) else ""
    return sentences(where and f"{where}:", f"{byte_size(saves_bytes)} can be saved." if saves_bytes else "")


def finding_rows(subject: Subject, examination: Examination) -> list[Finding]:
    return [finding_row(subject, selected) for selected in examination.findings]


def finding_row(subject: Subject, selected: Selected) -> Finding:
    kind, found, saves_bytes = selected
    fields = instruction_fields(subject, found.instruction or subject.module.header() or subject.module.first_node())
    source, cause = (source_row_of(each) if each else None for each in (found.source, found.cause))
    fields["source"] = source = source or fields["source"]
    because = f"{kind.cause_is} {_seen_from(source, cause)}." if cause and cause.stack else ""
    return Finding(
        **fields,
        code=kind.code.name,
        message=sentences(_lead(source, saves_bytes), f"{found.fact}{_how_much(found.weight)}.", because),
        remedy=found.remedy,
        saves_bytes=saves_bytes,
        share=found.weight.share,
        cause=cause,
    )


def run_finding_row(code: Code, found: FoundInRun) -> Finding:
    module = found.dump.module
    fields = instruction_fields(found.dump, module.header() or module.first_node())
    fields["source"] = source = stack_row(found.stack)
    message = sentences(_lead(source, None), f"{found.fact}.")
    return Finding(
        **fields, code=code.name, message=message, remedy=found.remedy, saves_bytes=None, share=None, cause=None
    )


def _how_much(weight: Weight) -> str:
    """A fact gives its bytes itself."""
    figures = [f"{rounded(weight.amount)} FLOPs"] if weight.of.is_in_flops else []
    if weight.share is not None:
        figures.append(f"{weight.share:.0%} of {weight.of.name}")
    return f" ({', '.join(figures)})" if figures else ""


def _seen_from(source: SourceRow | None, cause: SourceRow) -> str:
    """The cause may lie in a helper that is called from many places."""
    here, there = source and source.frame, cause.frame
    if not (here and there):
        return cause.with_scope
    if here == there:
        return "the same line"
    call = next((frame for frame in cause.stack if (frame.file, frame.function) == (here.file, here.function)), there)
    return cause.with_scope + (f", called from {frame_text(call)}" if call != there else "")


def warning_findings(subject: Subject, path: str, warnings: Iterable[Warned], framework: Framework) -> list[Finding]:
    """Returns a finding for each code that XLA warns of in the file at `path`, about the largest array."""
    settings = subject.document.regions[0].settings if subject.document.regions else subject.document.settings
    wanted = (
        each for each in warnings if settings.rules.get(each.code) != OFF and not (each.is_minor and subject.dumps)
    )
    by_code = grouped(wanted, lambda warning: warning.code)
    return [_warning_finding(subject, path, alike, framework) for alike in by_code.values()]


def _warning_finding(subject: Subject, path: str, warnings: Sequence[Warned], framework: Framework) -> Finding:
    code, about, fact, remedy, *_ = max(warnings, key=lambda warning: warning.bytes)
    source = source_row(about.source, about.scope)
    if source and not source.stack:
        source = replace(source, stack=_frames(about, subject))
    others = len({(warning.about.name, warning.fact) for warning in warnings}) - 1
    return Finding(
        **location(path, about.range),
        name=about.name,
        computation=None,
        source=source,
        code=code,
        message=sentences(_lead(source, None), f"{fact}.", f"XLA warns of {others:,} more." if others else ""),
        remedy=framework.remedy(remedy),
        saves_bytes=None,
        share=None,
        cause=None,
    )


def _frames(about: ReportedBuffer, subject: Subject) -> list[Frame]:
    """A newer XLA gives only a number, which holds for the module as it was before optimization."""
    program = about.metadata.get("op_name", "").partition("/")[0].replace("(", "_").removesuffix(")")
    module = subject.before_optimizations
    if not (module and module.name == program):
        return []
    return list(stack(module, int(about.metadata.get("stack_frame_id", 0))))
