"""The frameworks, and which of them wrote a module or a message."""

import re
from itertools import islice, takewhile

from hlo_lsp.frameworks.framework import Framework, Functions
from hlo_lsp.frameworks.jax import EQUINOX, FLAX_LINEN, FLAX_NNX, JAX
from hlo_lsp.frameworks.tensorflow import TENSORFLOW, TENSORFLOW_FUNCTION
from hlo_lsp.frameworks.torch_xla import TORCH_XLA, TORCH_XLA_SAVED
from hlo_lsp.module.caching import cached_until_edit
from hlo_lsp.module.graph import Module

FRAMEWORKS = (TENSORFLOW_FUNCTION, FLAX_NNX, FLAX_LINEN, EQUINOX, TORCH_XLA_SAVED, TORCH_XLA, JAX, TENSORFLOW)
"""The first whose marks are found is taken, so a library stands before the framework that it is built on."""

_FILE_NAME = re.compile(r'\s*\d+ "')
_SAMPLED_LINES = 100
_SAMPLED_COLUMNS = 1000


def framework_in(text: str) -> Framework:
    """Returns the framework whose marks are in the text. Text without any counts as JAX's."""
    return next((framework for framework in FRAMEWORKS if framework.marks.search(text)), JAX)


def function_behind(module_name: str) -> tuple[str, Functions] | None:
    """Returns the name of the function that a module was made from, and the ways of the framework that made it."""
    ways = (framework.functions for framework in FRAMEWORKS)
    return next(((found[1], each) for each in ways if (found := each.module_name.fullmatch(module_name))), None)


@cached_until_edit
def framework_of(module: Module) -> Framework:
    """Goes by the module's start, where its name and its files are, and by lines from all over it."""
    lines = module.lines()
    files = takewhile(_FILE_NAME.match, islice(lines, _SAMPLED_LINES, None))
    sample = (*lines[:_SAMPLED_LINES], *files, *lines[_SAMPLED_LINES :: len(lines) // _SAMPLED_LINES + 1])
    return framework_in("\n".join(line[:_SAMPLED_COLUMNS] for line in sample))
