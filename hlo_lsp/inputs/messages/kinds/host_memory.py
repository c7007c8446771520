"""The host's memory that XLA keeps for a device, as for offloaded arrays, is used up."""

import re
from typing import NamedTuple

from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.messages.amounts import amount_after
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind
from hlo_lsp.text.wording import byte_size

_VARIABLE = re.compile(r"environment variable (XLA_\w+)")


class _Request(NamedTuple):
    bytes: int | None
    limit: int | None
    variable: str | None


def _facts(text: str) -> _Request:
    request, variable = amount_after("trying to allocate |pinned host memory of size: ", text), _VARIABLE.search(text)
    return _Request(request, amount_after("than the default ", text), variable[1] if variable else None)


def _conclude(request: _Request, _: Framework) -> Conclusion:
    size = f": a request for {byte_size(request.bytes)} failed" if request.bytes else ""
    lack = f"Out of the host's memory, not the device's{size}."
    use = "XLA uses it for offloaded arrays and for copies to and from the device."
    default = f", which is {byte_size(request.limit)} by default" if request.limit else ""
    more = f"If the machine has more, raise {request.variable}{default}; else" if request.variable else "So"
    return Conclusion([f"{lack} {use} {more} offload less, or copy less at a time."], is_settled=True)


HOST_MEMORY = MessageKind(
    re.compile(r"Out of host memory|with allocator \w*host\w*|allocate pinned host memory"),
    _facts,
    _conclude,
    is_error=True,
)
