"""What a question has read, and what an edit has changed. Where the two meet, an answer is stale.

Both are sets of topics. A topic is a node, a computation, one of the constants below, `("body", computation)`,
`("callers", name)` or `("opcode", name)`.
"""

HEADER, COMPUTATIONS, TABLES, BUFFERS = "header", "computations", "tables", "buffers"
ANYTHING = "anything"
"""Every edit changes this topic."""


class Tracker:
    __slots__ = ("reads",)

    def __init__(self) -> None:
        self.reads: set[object] | None = None
        """While it is a set, every question adds the topics that its answer depends on."""

    def note(self, *topics: object) -> None:
        if self.reads is not None:
            self.reads.update(topics)
