"""JAX warns that it has dropped a donation. The module has no trace of that."""

import re

from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind
from hlo_lsp.text.wording import count, shorten

_UNUSABLE = re.compile(r"Some donated buffers were not usable: (.*)(?!.|\n.*Donation is not implemented)")
_ARRAY = re.compile(r"\b[a-z]\w{0,30}\[[^\[\]]{0,200}\]")


def _arrays(text: str) -> list[str]:
    return [array for listed in dict.fromkeys(_UNUSABLE.findall(text)) for array in _ARRAY.findall(listed)]


def _conclude(arrays: list[str], _: Framework) -> Conclusion:
    which = shorten(arrays[0]) + (f" and {count(len(arrays) - 1, 'more array')}" if arrays[1:] else "")
    return Conclusion(
        [
            f"The donation of {which} had no effect, since no output of the same size was left to take its memory. "
            "It saves memory only if the function returns the new version with the shape and type of the old."
        ]
    )


UNUSABLE_DONATION = MessageKind(_UNUSABLE, _arrays, _conclude)
