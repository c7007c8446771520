"""How a kind of message is declared, and what is concluded from one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.frameworks.remedies import Remedy
from hlo_lsp.inputs.messages.buffers import ReportedBuffer

Facts = TypeVar("Facts")


class Warned(NamedTuple):
    """A waste that XLA itself warns of. It becomes a finding with that code."""

    code: str
    about: ReportedBuffer
    fact: str
    """The fact is a sentence without its full stop."""
    remedy: Remedy
    bytes: int = 0
    is_minor: bool = False
    """A minor one is left out where the dumps can tell what matters more."""


class Conclusion(NamedTuple):
    paragraphs: Sequence[str] = ()
    warnings: Sequence[Warned] = ()
    names_the_pass: bool = False
    is_settled: bool = False
    """The message alone tells the cause and the remedy, so no dump has anything to add."""


@dataclass(frozen=True)
class MessageKind(Generic[Facts]):
    pattern: re.Pattern[str]
    facts: Callable[[str], Facts]
    """The function reads a text in which the pattern is found."""
    conclude: Callable[[Facts, Framework], Conclusion]
    is_error: bool = False
    """An error is looked for only in what ended the program, and a warning in all that was logged."""
    unless: Sequence["MessageKind[Any]"] = ()
    """A message of these kinds may have its words too, and means something else."""

    def facts_in(self, text: str) -> Facts | None:
        text = text.replace("\N{NO-BREAK SPACE}", " ")  # A web page may have put those into a message.
        is_it = self.pattern.search(text) and not any(other.pattern.search(text) for other in self.unless)
        return self.facts(text) if is_it else None
