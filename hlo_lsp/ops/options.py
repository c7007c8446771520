"""What a verdict depends on, besides the instruction."""

from dataclasses import dataclass

SWITCHES = ("layout_sensitive", "allow_mixed_precision", "allow_unbounded_dynamism")


@dataclass(frozen=True)
class Options:
    """XLA's verifier options, and the device counts from the module's header."""

    layout_sensitive: bool = False
    allow_mixed_precision: bool = False
    allow_unbounded_dynamism: bool = False
    replica_count: int = 1
    num_partitions: int = 1
    expects_normal_layouts: bool = True
    """This is false for a dump from a stage at which the GPU compiler lets broadcasts and reshapes move data."""
    compares_memory_spaces: bool = True
    """This is false for a GPU's final dump.

    XLA writes each buffer's colour into its layouts after its last verifier.
    """
