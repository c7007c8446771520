"""Runs the checks, and keeps the findings that are worth a reader's time."""

from collections.abc import Iterator

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.codes import Severity
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.subject import Subject
from hlo_lsp.waste.declaration import Found, Waste
from hlo_lsp.waste.kinds.could_donate import COULD_DONATE
from hlo_lsp.waste.kinds.large_constant import LARGE_CONSTANT
from hlo_lsp.waste.kinds.large_temporary import LARGE_TEMPORARY
from hlo_lsp.waste.kinds.loop_copy import LOOP_COPY
from hlo_lsp.waste.kinds.mostly_padding import MOSTLY_PADDING
from hlo_lsp.waste.kinds.replicated_array import REPLICATED_ARRAY
from hlo_lsp.waste.kinds.resharding import RESHARDING
from hlo_lsp.waste.kinds.saved_for_backward import SAVED_FOR_BACKWARD
from hlo_lsp.waste.kinds.widened_matmul import WIDENED_MATMUL
from hlo_lsp.waste.measures import Measurements

MOST_FINDINGS = 5

WASTES = (
    RESHARDING,
    LOOP_COPY,
    MOSTLY_PADDING,
    REPLICATED_ARRAY,
    SAVED_FOR_BACKWARD,
    LARGE_TEMPORARY,
    COULD_DONATE,
    LARGE_CONSTANT,
    WIDENED_MATMUL,
)
"""A buffer goes to the first that finds it, so those that say more of its cause come first."""


def waste_in(subject: Subject) -> list[tuple[Waste, Found]]:
    """The weightiest first. A module with errors has none, since its figures may be wrong."""
    if any(severity is Severity.ERROR for _, severity in subject.region.graded()):
        return []
    try:
        kept = list(_weighty(Measurements(subject)))
    except NoAnswer:
        return []
    return sorted(kept, key=lambda pair: -pair[1].weight.fraction)[:MOST_FINDINGS]


def _weighty(measured: Measurements) -> Iterator[tuple[Waste, Found]]:
    for waste in WASTES:
        checkpoint()
        for found in list(waste.check(measured)):
            if found.weight.matters:
                yield waste, found
                measured.claimed.update(found.claims)
