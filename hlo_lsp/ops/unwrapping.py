"""Lets a rule on an opcode see it inside a short async form too."""

from dataclasses import replace

from hlo_lsp.ops.asynchronous import is_handle, wrapped_name
from hlo_lsp.ops.operation import Operation
from hlo_lsp.ops.registry import canonical_name


def unwrapped(op: Operation) -> Operation:
    """The `negate` that a `negate-start` runs, with as much as the start binds. Any other operation as it is."""
    name = wrapped_name(op.opcode) if canonical_name(op.opcode) == "async-start" else None
    if name and is_handle(op.result):
        return replace(op, opcode=name, declared=op.result.elements[1])
    return op
