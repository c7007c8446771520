"""Runs the checks, and keeps the findings that are worth a reader's time."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from hlo_lsp.analysis.devices import partitions_of
from hlo_lsp.analysis.memory.allocation import Block, together
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.errors import NoAnswer
from hlo_lsp.findings.declaration import Evidence, FindingKind, Found
from hlo_lsp.findings.kinds.could_donate import COULD_DONATE
from hlo_lsp.findings.kinds.large_constant import LARGE_CONSTANT
from hlo_lsp.findings.kinds.large_temporary import LARGE_TEMPORARY
from hlo_lsp.findings.kinds.loop_copy import LOOP_COPY
from hlo_lsp.findings.kinds.mostly_padding import MOSTLY_PADDING
from hlo_lsp.findings.kinds.not_jitted import NOT_JITTED
from hlo_lsp.findings.kinds.recompiled import RECOMPILED
from hlo_lsp.findings.kinds.replicated_array import REPLICATED_ARRAY
from hlo_lsp.findings.kinds.resharding import RESHARDING
from hlo_lsp.findings.kinds.saved_for_backward import SAVED_FOR_BACKWARD
from hlo_lsp.findings.kinds.unrolled_loop import UNROLLED_LOOP
from hlo_lsp.findings.kinds.widened_matmul import WIDENED_MATMUL
from hlo_lsp.findings.measures import Measurements
from hlo_lsp.inputs.subject import Subject

MOST_FINDINGS = 5

_LEAST_ADDED = 1 / 5
"""A second remedy for the same arrays has to save this part of what the others leave."""

KINDS = (
    RESHARDING,
    COULD_DONATE,
    LOOP_COPY,
    MOSTLY_PADDING,
    REPLICATED_ARRAY,
    SAVED_FOR_BACKWARD,
    LARGE_TEMPORARY,
    LARGE_CONSTANT,
    WIDENED_MATMUL,
    UNROLLED_LOOP,
)
"""A buffer goes to the first that finds it, so those that say more of its cause come first."""
RUN_KINDS = (RECOMPILED, NOT_JITTED)


class Selected(NamedTuple):
    kind: FindingKind
    found: Found
    saves_bytes: int | None


class Examination(NamedTuple):
    findings: Sequence[Selected] = ()
    """The largest saving comes first, and the findings that are not about memory come last."""
    saves_bytes: int = 0
    """All the remedies save this much together, which is seldom the sum of their savings."""
    unexamined: Sequence[FindingKind] = ()
    """These kinds do not show in this form of the module."""


def examine(subject: Subject) -> Examination:
    """Returns the findings of a module. One with errors gets none, since its figures may be wrong."""
    if subject.region.errors():
        return Examination()
    try:
        measured = Measurements(subject)
        kinds = [kind for kind in KINDS if subject.region.severity_of(kind.code)]
        unexamined = [kind for kind in kinds if not _has_evidence(subject, measured, kind.evidence)]
        found = list(_worthwhile(measured, [kind for kind in kinds if kind not in unexamined]))
        about_memory, saves_bytes = _adding_up(measured, [each for each in found if each.saves_bytes])
    except NoAnswer:
        return Examination()
    others = sorted((each for each in found if not each.saves_bytes), key=lambda each: -each.found.weight.fraction)
    return Examination([*about_memory, *others][:MOST_FINDINGS], saves_bytes, unexamined)


def _adding_up(measured: Measurements, findings: Sequence[Selected]) -> tuple[list[Selected], int]:
    """Returns the findings that the others do not make needless, the largest first, and what they save together."""

    def saving(of: Sequence[Selected]) -> int:
        changes = ({**(each.found.changes or {}), **(each.found.risks or {})} for each in of)
        return measured.saving(reduce(together, changes)) if of[1:] else _saving(of[0])

    kept = sorted(findings, key=_saving, reverse=True)[: 2 * MOST_FINDINGS]
    for each in reversed(kept[1:]):
        others = [other for other in kept if other is not each]
        if any(_arrays(other) & _arrays(each) for other in others):
            without = saving(others)
            added, left = saving(kept) - without, (measured.memory.estimated_need or 0) - without
            if added < _LEAST_ADDED * left or not measured.is_worth_saving(added):
                kept = others
    kept = kept[:MOST_FINDINGS]
    return kept, max(saving(kept), _saving(kept[0])) if kept else 0


def _arrays(selected: Selected) -> set[Block]:
    """Returns the blocks that a remedy is about, without those that it only makes live longer or shorter."""
    changes = (selected.found.changes or {}).items()
    return {block for block, new in changes if [each.bytes for each in new] != [block.bytes]}


def _saving(selected: Selected) -> int:
    return selected.saves_bytes or 0


def _has_evidence(subject: Subject, measured: Measurements, evidence: Evidence) -> bool:
    if evidence is Evidence.UNOPTIMIZED:
        return not measured.is_optimized or subject.first_dump is not None
    if evidence is Evidence.SHARDINGS:
        is_partitioned = measured.is_optimized and partitions_of(measured.module) > 1
        parameters = measured.entry.parameters() if measured.entry else ()
        is_stated = any("sharding" in each.attributes for each in parameters)
        return not is_partitioned or is_stated or subject.first_dump is not None
    return evidence is Evidence.ANY or measured.is_scheduled


def _worthwhile(measured: Measurements, kinds: Sequence[FindingKind]) -> Iterator[Selected]:
    for kind in kinds:
        for found in list(kind.check(measured)):
            checkpoint()
            saving = None if found.changes is None else measured.saving(found.changes)
            if found.remedy and (found.weight.matters if saving is None else measured.is_worth_saving(saving)):
                yield Selected(kind, found, saving)
                measured.claimed.update(found.claims)
