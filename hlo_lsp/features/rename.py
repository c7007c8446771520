"""Renames an instruction or a computation."""

import re
from collections.abc import Iterator

from hlo_lsp.document.region import Place
from hlo_lsp.features.common.mentions import Mention, Target, defining_node, mention_at
from hlo_lsp.features.navigation import references
from hlo_lsp.ir.elements import ELEMENT_TYPES
from hlo_lsp.module.graph import Instruction
from hlo_lsp.module.lookalikes import is_reserved
from hlo_lsp.syntax.parser import pattern
from hlo_lsp.text.positions import Range
from hlo_lsp.text.safety import printable
from hlo_lsp.text.wording import shorten

_IS_NAME = re.compile(pattern("NAME"), re.ASCII).fullmatch


class CannotRename(Exception):
    """Its message gives the user the reason."""


def prepare_rename(place: Place) -> tuple[Range, str]:
    """The name under the cursor, without its `%`: each mention keeps or lacks that as it did."""
    mention, _ = _subject(place)
    return place.region.range_of(mention.node, mention.bare_span), mention.bare_span.of(mention.node.statement.text)


def rename(place: Place, new_name: str) -> tuple[str, Iterator[Range]]:
    """The text to put in, and everywhere that it goes."""
    _, target = _subject(place)
    name = new_name.strip().removeprefix("%")
    if name != target.name and (reason := _why_illegal(name) or _why_taken(name, target, place)):
        raise CannotRename(reason)
    return name, (place.region.range_of(mention.node, mention.bare_span) for mention in references(place))


def _subject(place: Place) -> tuple[Mention, Target]:
    mention = mention_at(place)
    if mention is None:
        raise CannotRename("only instructions and computations can be renamed")
    if mention.target is None:
        raise CannotRename(f"{shorten(mention.span.of(mention.node.statement.text))} is not defined")
    return mention, mention.target


def _why_illegal(name: str) -> str | None:
    shown = f"'{printable(shorten(name))}'"
    if not _IS_NAME(f"%{name}"):
        return f"{shown} is not a valid name: start with a letter or _, and go on with letters, digits, _, . or -"
    if not _IS_NAME(name):  # After a %, a keyword passes for a name.
        return f"{shown} is reserved: it is a keyword"
    if is_reserved(name):
        return f"{shown} is reserved: it {'is an element type' if name in ELEMENT_TYPES else 'starts with __'}"
    return None


def _why_taken(name: str, target: Target, place: Place) -> str | None:
    """Instructions of different computations may share a name, and so may an instruction and a computation."""
    is_instruction = isinstance(target, Instruction)
    scope = place.node.computation
    holder = scope.named(name) if is_instruction else scope.module.computation_named(name)
    if not (node := holder and defining_node(holder)):
        return None
    line = place.region.range_of(node).start.line + 1
    return f"{holder} is taken by the {'instruction' if is_instruction else 'computation'} on line {line}"
