"""Arguments in the words of the user's own program."""

import re
from collections.abc import Sequence

from hlo_lsp.analysis.provenance.sources import inner_source
from hlo_lsp.findings.dataflow import Part
from hlo_lsp.frameworks.catalog import framework_of
from hlo_lsp.module.graph import Instruction
from hlo_lsp.text.wording import listing, shorten

_MOST_NAMED = 3
_PATH = re.compile(r"[.\[].*")


def arguments_in_words(arguments: Sequence[Part]) -> str:
    """Returns `x (f32[2]) and y (f32[2])`, or `9 arrays of params and opt, such as params['table'] (f32[8,2])`."""
    named = [f"{argument_name(each.slot.instruction)} ({each.shape})" for each in arguments[:_MOST_NAMED]]
    if len(arguments) <= _MOST_NAMED:
        return listing(named)
    return f"{len(arguments):,} arrays of {argument_trees(arguments)}, such as {named[0]}"


def argument_trees(arguments: Sequence[Part]) -> str:
    """Returns the names of the function's own parameters that hold the arrays, as in `params and opt`."""
    names = (argument_name(each.slot.instruction) for each in arguments)
    return shorten(listing(dict.fromkeys(_PATH.sub("", name) or name for name in names)))


def argument_name(parameter: Instruction) -> str:
    name = inner_source(parameter).op_name
    return shorten(name if framework_of(parameter.computation.module).argument_path(name) else str(parameter))
