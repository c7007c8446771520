"""The outline of a document, and the search for a name."""

import heapq
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Literal, NamedTuple

from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.features.common.extents import computation_range, statement_range
from hlo_lsp.features.common.mentions import Target, is_named
from hlo_lsp.module.graph import Computation, Instruction
from hlo_lsp.syntax.statements import ModuleHeader
from hlo_lsp.text.positions import Range
from hlo_lsp.text.wording import count, shorten

SymbolKind = Literal["module", "computation", "instruction", "constant"]

MOST_MATCHES = 200
_MOST_SYMBOLS = 10_000
"""Editors ask after every edit. With more lines than this, the outline has only the computations."""


class Symbol(NamedTuple):
    name: str
    kind: SymbolKind
    detail: str
    range: Range
    name_range: Range
    container: str = ""
    children: Iterable["Symbol"] = ()


class Match(NamedTuple):
    rank: tuple[int, ...]
    """Lower is better."""
    symbol: Symbol


def document_symbols(document: Document) -> Iterator[Symbol]:
    """Lazy, and so are the children."""
    with_instructions = len(document.lines) <= _MOST_SYMBOLS
    outlines = (_region_symbols(region, with_instructions) for region in document.regions)
    return islice(chain.from_iterable(outlines), _MOST_SYMBOLS)


def _region_symbols(region: LiveRegion, with_instructions: bool) -> Iterator[Symbol]:
    module = region.module
    if (header := module.header()) and isinstance(header.statement, ModuleHeader) and header.statement.name:
        yield Symbol(header.statement.name, "module", "", statement_range(region, header), region.range_of(header))
    yield from _member_symbols(region, module.preamble)
    for computation in module.computations():
        if found := symbol(region, computation):
            yield found._replace(children=_member_symbols(region, computation)) if with_instructions else found


def _member_symbols(region: LiveRegion, computation: Computation) -> Iterator[Symbol]:
    return filter(None, (symbol(region, member) for member in computation.instructions()))


def symbol(region: LiveRegion, target: Target) -> Symbol | None:
    """None for what has no name."""
    if not is_named(target):
        return None
    if isinstance(target, Computation):
        if not (target.header and (whole := computation_range(region, target))):
            return None
        detail = ("ENTRY " if target.is_entry else "") + signature_text(target)
        return Symbol(target.name, "computation", detail.strip(), whole, region.range_of(target.header))
    opcode, computation = target.statement.opcode, target.computation
    return Symbol(
        target.name,
        "constant" if opcode == "constant" else "instruction",
        f"{target.shape or ''} {shorten(opcode)}".strip(),
        statement_range(region, target),
        region.range_of(target),
        computation.name if is_named(computation) else "",
    )


def signature_text(computation: Computation) -> str:
    """Cut short so that the result still shows. Empty where faults leave it unknown."""
    declaration = computation.declaration
    if not (signature := computation.signature or (declaration and declaration.signature)):
        return ""
    parameters = [str(shape) for shape in signature.parameters[:4]]
    if others := len(signature.parameters) - len(parameters):
        parameters.append(f"… {count(others, 'other')}")
    return f"({', '.join(parameters)}) -> {signature.result}"


def definitions(document: Document) -> Iterator[tuple[LiveRegion, Target]]:
    for region in document.regions:
        yield from ((region, computation) for computation in region.module.computations())
        for computation in region.module.all_computations():
            yield from ((region, member) for member in computation.instructions())


def search(candidates: Iterable[tuple[LiveRegion, Target]], query: str) -> list[Match]:
    """The names that hold the query's letters in order: exact ones first, then by start, by part, and scattered."""
    query = query.strip().removeprefix("%").lower()[:200]
    holds_letters = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, query))).match

    def rank(target: Target) -> tuple[int, ...]:
        name = target.name.lower()
        return name != query, not name.startswith(query), query not in name, isinstance(target, Instruction)

    matching = (pair for pair in candidates if holds_letters(pair[1].name.lower()) and is_named(pair[1]))
    best = heapq.nsmallest(MOST_MATCHES, matching, key=lambda pair: rank(pair[1]))
    return [Match(rank(target), found) for region, target in best if (found := symbol(region, target))]
