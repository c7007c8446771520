"""What a loop's `backend_config` says of its counters."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hlo_lsp.codes import Code
from hlo_lsp.module.graph import Instruction
from hlo_lsp.ops.operation import value_of
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.lookup import attribute_value
from hlo_lsp.verify.ruleset import GENERIC
from hlo_lsp.verify.violations import Violation

INVALID_LOOP_COUNTER = Code(
    "invalid-loop-counter",
    "Each of a loop's `dynamic_variables` has both an `init` and a `step`, or neither. For the induction variable "
    "they are those of `known_init_step`.",
    "step {\n  n = s32[] parameter(0)\n}\ngoes_on {\n  p = s32[] parameter(0)\n  t = pred[] constant(true)\n}\n"
    "ENTRY main {\n  a = s32[] parameter(0)\n"
    '  b = s32[] while(a), condition=goes_on, body=step, backend_config={"dynamic_variables":[{"init":"0"}]}\n}',
)

_SECTIONS = ("known_trip_count", "known_init_step", "known_induction_variable", "dynamic_variables")


class _Counter(NamedTuple):
    tuple_index: int = 0
    init: int | None = None
    step: int | None = None


@GENERIC.instruction("while")
def counters_are_consistent(loop: Instruction, options: Options) -> Iterator[Violation]:
    config = attribute_value(loop.statement, "backend_config")
    try:
        variables, induction = _counters(config) if isinstance(config, str) else ([], None)
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return  # XLA passes over a configuration that it cannot read.
    for variable in variables:
        index, init, step = variable
        if (init is None) != (step is None):
            message = f"the dynamic variable at tuple index {index} needs both init and step, or neither"
        elif induction and index == induction.tuple_index and init is not None and variable != induction:
            message = (
                f"the dynamic variable at tuple index {index} has init {init} and step {step}, but it is the "
                f"induction variable, for which known_init_step has {induction.init} and {induction.step}"
            )
        else:
            continue
        yield Violation(INVALID_LOOP_COUNTER, message, loop, value_of("backend_config"))
        return


def _counters(text: str) -> tuple[list[_Counter], _Counter | None]:
    """Returns the dynamic variables, and the induction variable if all of it is known."""
    config = json.loads(text, object_hook=_fields)
    if config.keys() - _SECTIONS:
        raise ValueError("no loop's configuration")
    variables = [_counter(entry) for entry in config.get("dynamic_variables", ())]
    if "known_init_step" not in config or "known_induction_variable" not in config:
        return variables, None
    return variables, _counter({"init": 0, "step": 0} | config["known_init_step"] | config["known_induction_variable"])


def _fields(written: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields as Protocol Buffers read them from JSON: a name may be in camel case, and null is absence."""
    return {re.sub("(?=[A-Z])", "_", name).lower(): value for name, value in written.items() if value is not None}


def _counter(fields: dict[str, Any]) -> _Counter:
    return _Counter(**{name: int(value) for name, value in fields.items()})
