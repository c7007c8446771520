"""Go to definition."""

from hlo_lsp.document.region import Place
from hlo_lsp.features.common.mentions import defining_node, mention_at
from hlo_lsp.text.positions import Range


def definition(place: Place) -> Range | None:
    mention = mention_at(place)
    node = mention and mention.target and defining_node(mention.target)
    return place.region.range_of(node) if node else None
