"""How a kind of finding about a whole run is declared, and what its check looks at and gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hlo_lsp.analysis.provenance.sources import Frame
from hlo_lsp.codes import Code
from hlo_lsp.inputs.dump_folders import Folder
from hlo_lsp.inputs.subject import Subject


class FoundInRun(NamedTuple):
    dump: Subject
    """The finding has the place of this dump's header, and a comment in the dump can silence it."""
    fact: str
    remedy: str
    stack: Sequence[Frame]


@dataclass(frozen=True)
class RunFindingKind:
    code: Code
    finds: str
    remedies: str
    example: str
    """The example is a Python program that has this waste."""
    check: Callable[[Folder], Iterable[FoundInRun]]
    """The check yields the worst first. Each finding costs a parse, so it yields them one by one."""
