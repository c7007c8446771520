"""What XLA can convert, and how it is told from HLO text."""

import re
from enum import Enum, auto

_HEAD = 4096
_BYTECODE = b"ML\xefR"
_MLIR = rb"""(?x) (?:\xef\xbb\xbf)? (?:\s+|//.*)*+
    (?: module \s* (?:@|attributes\s*\{|\{\s*"?(?:func|sdy)\.)
      | func\.func\s | "builtin\.module" | \#[a-z]\w*\ =\  )"""


class Format(Enum):
    STABLEHLO = auto()
    PROTO = auto()


def format_of(data: bytes, name: str = "") -> Format | None:
    """Returns the format by the data's start, or else by its name. HLO text and anything else give None."""
    if data.startswith(_BYTECODE) or re.match(_MLIR, data):
        return Format.STABLEHLO
    # The tags of a module's first two fields. No text has the second.
    is_proto = data.startswith(b"\n") and b"\x12" in data[:_HEAD]
    return Format.PROTO if is_proto or name.endswith((".pb", ".pb.gz")) else None
