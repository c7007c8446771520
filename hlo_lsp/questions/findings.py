"""Why, and what to change? The findings of a module."""

from dataclasses import replace

from hlo_lsp.inputs.subject import Subject
from hlo_lsp.questions.places import located, origin_of
from hlo_lsp.reports.amounts import rounded
from hlo_lsp.reports.findings import Finding
from hlo_lsp.reports.values import Source, frame_text
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.measures import Weight
from hlo_lsp.waste.selection import waste_in


def findings_of(subject: Subject) -> list[Finding]:
    """The weightiest first."""
    return [_finding(subject, waste, found) for waste, found in waste_in(subject)]


def _finding(subject: Subject, waste: Waste, found: Found) -> Finding:
    place = located(subject, found.instruction or subject.module.header() or subject.module.first_node())
    source, cause = (origin_of(each) if each else None for each in (found.source, found.cause))
    sentences = [found.fact + _how_much(found.weight)]
    if source and (source.stack or source.scope):
        sentences.append(f"{waste.source_is} {source.with_scope}")
    if cause and cause.stack:
        sentences.append(f"{waste.cause_is} {_seen_from(source, cause)}")
    return Finding(
        **vars(replace(place, source=source or place.source)),
        code=waste.code,
        message=" ".join(f"{sentence}." for sentence in sentences),
        remedy=waste.remedy,
        share=found.weight.share,
        cause=cause,
    )


def _how_much(weight: Weight) -> str:
    """A fact gives its bytes itself."""
    figures = [f"{rounded(weight.amount)} FLOPs"] if weight.of.is_in_flops else []
    if weight.share is not None:
        figures.append(f"{weight.share:.0%} of {weight.of.name}")
    return f" ({', '.join(figures)})" if figures else ""


def _seen_from(source: Source | None, cause: Source) -> str:
    """The cause may lie in a helper that is called from many places."""
    here, there = source and source.frame, cause.frame
    if not (here and there):
        return cause.with_scope
    if here == there:
        return "the same line"
    call = next((frame for frame in cause.stack if (frame.file, frame.function) == (here.file, here.function)), there)
    return cause.with_scope + (f", called from {frame_text(call)}" if call != there else "")
