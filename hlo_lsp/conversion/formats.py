"""What XLA can convert, and how it is told from HLO text."""

import re
from enum import Enum

_HEAD = 4096
_BYTECODE = b"ML\xefR"
_MLIR = rb"""(?x) (?:\xef\xbb\xbf)? (?:\s+|//.*)*+
    (?: module \s* (?:@|attributes\s*\{|\{\s*"?(?:func|sdy)\.)
      | func\.func\s | "builtin\.module" | \#[a-z]\w*\ =\  )"""


class Format(Enum):
    """The value is the suffix by which the child process knows it."""

    STABLEHLO = ".mlir"
    PROTO = ".pb"


def format_of(data: bytes, name: str = "") -> Format | None:
    """By its start, or else by its name. None for HLO text and anything else."""
    if data.startswith(_BYTECODE) or re.match(_MLIR, data):
        return Format.STABLEHLO
    # The tags of a module's first two fields. No text has the second.
    is_proto = data.startswith(b"\n") and b"\x12" in data[:_HEAD]
    return Format.PROTO if is_proto or name.endswith((".pb", ".pb.gz")) else None
