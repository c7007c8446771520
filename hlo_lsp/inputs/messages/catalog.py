"""The kinds of message that are known. Any other is quoted, and never guessed at."""

from collections.abc import Iterator
from typing import Any

from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind
from hlo_lsp.inputs.messages.kinds.constant_folding import CONSTANT_FOLDING
from hlo_lsp.inputs.messages.kinds.driver_memory import DRIVER_MEMORY
from hlo_lsp.inputs.messages.kinds.failed_after_pass import FAILED_AFTER_PASS
from hlo_lsp.inputs.messages.kinds.full_rematerialization import FULL_REMATERIALIZATION
from hlo_lsp.inputs.messages.kinds.host_memory import HOST_MEMORY
from hlo_lsp.inputs.messages.kinds.mosaic import MOSAIC
from hlo_lsp.inputs.messages.kinds.out_of_memory import OUT_OF_MEMORY
from hlo_lsp.inputs.messages.kinds.shared_memory import SHARED_MEMORY
from hlo_lsp.inputs.messages.kinds.slow_compilation import SLOW_COMPILATION
from hlo_lsp.inputs.messages.kinds.tight_memory import LARGE_ARGUMENTS, REMATERIALIZATION_FELL_SHORT
from hlo_lsp.inputs.messages.kinds.unusable_donation import UNUSABLE_DONATION
from hlo_lsp.inputs.messages.outcome import Outcome

KINDS: tuple[MessageKind[Any], ...] = (
    OUT_OF_MEMORY,
    SHARED_MEMORY,
    HOST_MEMORY,
    DRIVER_MEMORY,
    FAILED_AFTER_PASS,
    MOSAIC,
    SLOW_COMPILATION,
    LARGE_ARGUMENTS,
    REMATERIALIZATION_FELL_SHORT,
    CONSTANT_FOLDING,
    FULL_REMATERIALIZATION,
    UNUSABLE_DONATION,
)


def conclusions_from(outcome: Outcome, framework: Framework) -> Iterator[Conclusion]:
    if ending := outcome.ending():
        # XLA never saw an operation that the framework could not turn into HLO, so no dump has it.
        yield Conclusion([ending], is_settled=bool(outcome.error and outcome.error.operation_stack))
    # Where the error has the figures, a warning that it might come adds nothing.
    outdone = (LARGE_ARGUMENTS, REMATERIALIZATION_FELL_SHORT) if outcome.oom and outcome.oom.parts else ()
    for kind in (kind for kind in KINDS if kind not in outdone):
        if facts := kind.facts_in(outcome.xla_text if kind.is_error else outcome.message):
            yield kind.conclude(facts, framework)
