"""What edits have changed since the verifier last ran."""

from dataclasses import dataclass, field

from hlo_lsp.module.nodes import Computation, Node

HEADER, COMPUTATIONS, TABLES, BUFFERS = "header", "computations", "tables", "buffers"
"""Topics of the module as a whole."""


@dataclass
class Changes:
    stale: set[Node] = field(default_factory=set)
    """New nodes, and those for which a name now means something else."""
    removed: list[Node] = field(default_factory=list)
    computations: set[Computation] = field(default_factory=set)
    """Those in which anything changed, and those that are gone."""
    topics: set[object] = field(default_factory=set)
    """Everything that a question may have noted and whose answer may now differ: a node, a computation,
    one of the topics above, `("body", computation)`, `("callers", name)` or `("opcode", name)`."""
