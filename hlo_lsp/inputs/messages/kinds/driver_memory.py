"""A GPU's driver has no room for a CUDA graph or a program's code, which lie outside XLA's pool."""

import re
from typing import NamedTuple

from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind
from hlo_lsp.text.wording import count

_GRAPH = re.compile(r"instantiate (?:CUDA |HIP )?(?:graph|command buffer)", re.IGNORECASE)
_GRAPHS_ALIVE = re.compile(r"total of (\d{1,9}) alive graphs")
_OUTSIDE_THE_POOL = (
    "That comes from the part of the GPU that XLA has not reserved, so smaller arrays do not help. "
    "Leave the driver more, with a lower XLA_CLIENT_MEM_FRACTION"
)


class _Want(NamedTuple):
    is_for_graph: bool
    graphs_alive: int


def _facts(text: str) -> _Want:
    return _Want(bool(_GRAPH.search(text)), int(alive[1]) if (alive := _GRAPHS_ALIVE.search(text)) else 0)


def _conclude(want: _Want, _: Framework) -> Conclusion:
    if not want.is_for_graph:
        lack = "The GPU's driver has no memory left to load the program's code."
        return Conclusion([f"{lack} {_OUTSIDE_THE_POOL}, and end any other process on the GPU."], is_settled=True)
    alive = f", with {count(want.graphs_alive, 'graph')} alive" if want.graphs_alive else ""
    lack = f"The GPU's driver has no memory left for a CUDA graph{alive}."
    without = "or do without graphs, with XLA_FLAGS=--xla_gpu_enable_command_buffer= (nothing after the sign)"
    return Conclusion([f"{lack} {_OUTSIDE_THE_POOL}, {without}."], is_settled=True)


DRIVER_MEMORY = MessageKind(
    re.compile(rf"out of memory trying to instantiate|(?:{_GRAPH.pattern}|Failed to load ).{{0,200}}OUT_OF_MEMORY"),
    _facts,
    _conclude,
    is_error=True,
)
