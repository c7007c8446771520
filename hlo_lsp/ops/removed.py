"""Opcodes that XLA once had, and what stands for them today."""

from typing import NamedTuple


class Successor(NamedTuple):
    opcode: str
    attribute: str = ""
    """The successor needs this attribute, written as `name=value`."""

    def __str__(self) -> str:
        return self.opcode + (self.attribute and f" with {self.attribute}")


REMOVED_OPCODES = {
    "equal-to": Successor("compare", "direction=EQ"),
    "not-equal-to": Successor("compare", "direction=NE"),
    "less-than": Successor("compare", "direction=LT"),
    "less-than-or-equal-to": Successor("compare", "direction=LE"),
    "greater-than": Successor("compare", "direction=GT"),
    "greater-than-or-equal-to": Successor("compare", "direction=GE"),
    "cross-replica-sum": Successor("all-reduce"),
    "generate-token": Successor("after-all"),
    "logical-and": Successor("and"),
    "logical-or": Successor("or"),
    "logical-not": Successor("not"),
}
