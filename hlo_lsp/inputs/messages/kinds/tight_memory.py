"""The two warnings with which a GPU's compiler says that memory is short, before it goes on."""

import re

from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.messages.amounts import amount_after
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind
from hlo_lsp.text.wording import byte_size


def _size_and_limit(text: str) -> tuple[int | None, int | None]:
    return amount_after(r"input/output arguments \(", text), amount_after(r"the base limit \(", text)


def _hardly_fits(facts: tuple[int | None, int | None], _: Framework) -> Conclusion:
    """Words the warning with care: XLA says it of single kernels too, so these need not be the user's arguments."""
    size, limit = facts
    if not (size and limit):
        return Conclusion()
    lead = "XLA warns that the program will hardly fit: the inputs and outputs of it, or of one of its kernels,"
    return Conclusion([f"{lead} take {byte_size(size)}, where {byte_size(limit)} are to be had."])


def _after_and_before(text: str) -> tuple[int | None, int | None]:
    return amount_after("only reduced to ", text), amount_after("down from ", text)


def _may_not_fit(facts: tuple[int | None, int | None], _: Framework) -> Conclusion:
    left, before = facts
    if not (left and before):
        return Conclusion()
    saved = f"by computing values again, it has saved only {1 - left / before:.0%}, and {byte_size(left)} remain"
    return Conclusion([f"XLA warns that the program may not fit: {saved}. If the program then runs, nothing is wrong."])


LARGE_ARGUMENTS = MessageKind(re.compile("exceeds the base limit"), _size_and_limit, _hardly_fits)
REMATERIALIZATION_FELL_SHORT = MessageKind(re.compile("only reduced to "), _after_and_before, _may_not_fit)
