"""XLA warns that a module takes very long to compile."""

import re
from typing import NamedTuple

from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind
from hlo_lsp.text.wording import listing, shorten

_SLOW = re.compile(r"Very slow compile\?")
_MODULE = re.compile(r"\[Compiling module ([^\s\]]+)[^\]\n]*\] Very slow compile")
_TOOK = re.compile(r"The operation took (?:(\d{1,9})h)?(?:(\d{1,9})m(?!s))?(?:(\d{1,9})(?:\.\d+)?s)?")


class _Slow(NamedTuple):
    modules: list[str]
    seconds: int
    """The slowest took this long. It is 0 where no compilation had ended."""


def _facts(text: str) -> _Slow:
    start = found.start() if (found := _SLOW.search(text)) else 0
    times = (3600 * int(h or 0) + 60 * int(m or 0) + int(s or 0) for h, m, s in _TOOK.findall(text, start))
    return _Slow(list(dict.fromkeys(_MODULE.findall(text))), max(times, default=0))


def _conclude(slow: _Slow, _: Framework) -> Conclusion:
    what = shorten(listing(slow.modules), 200) if slow.modules else "a module"
    took = (
        f": {'up to ' if slow.modules[1:] else ''}{slow.seconds // 60} min {slow.seconds % 60} s"
        if slow.seconds
        else ""
    )
    causes = "The usual causes are a Python loop that is unrolled and large constants, and the dumps show both."
    return Conclusion([f"XLA warns that compiling {what} is very slow{took}. {causes}"])


SLOW_COMPILATION = MessageKind(_SLOW, _facts, _conclude)
