"""Go to definition, references and highlights."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from hlo_lsp.document.region import Place
from hlo_lsp.features.common.mentions import (
    Mention,
    Target,
    defining_node,
    definition_of,
    mention_at,
    mentions,
    using_nodes,
)
from hlo_lsp.module.graph import Node, by_order
from hlo_lsp.text.positions import Range


def definition(place: Place) -> Range | None:
    mention = mention_at(place)
    node = mention and mention.target and defining_node(mention.target)
    return place.region.range_of(node) if node else None


_HIGHLIGHT_REACH = 30
"""Editors ask at every move of the cursor, so only this many users on either side of it are highlighted."""


def references(place: Place) -> Iterator[Mention]:
    """The definition, then every use in order."""
    target = target_at(place)
    return _mentions_of(target, using_nodes(target)) if target else iter(())


def highlights(place: Place) -> Iterator[Mention]:
    if not (target := target_at(place)):
        return iter(())
    users = using_nodes(target)
    middle = bisect_left(users, place.node.order, key=by_order)
    return _mentions_of(target, users[max(0, middle - _HIGHLIGHT_REACH) : middle + _HIGHLIGHT_REACH])


def target_at(place: Place) -> Target | None:
    mention = mention_at(place)
    return mention.target if mention else None


def _mentions_of(target: Target, users: Iterable[Node]) -> Iterator[Mention]:
    if definition := definition_of(target):
        yield definition
    for user in users:
        yield from (mention for mention in mentions(user) if mention.target is target and not mention.is_definition)
