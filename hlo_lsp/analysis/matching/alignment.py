"""Prints two modules so that a text diff shows only what has really changed.

The old one takes the names and the order of the new one. Metadata, signatures and operands' shapes are left out.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from hlo_lsp.analysis.matching.aspects import header_aspects, own_aspects
from hlo_lsp.analysis.matching.matching import Matching
from hlo_lsp.analysis.matching.network import Body, Network, Vertex
from hlo_lsp.cancellation import checkpoint
from hlo_lsp.module.flow import is_nested
from hlo_lsp.module.graph import Computation, Instruction, Node
from hlo_lsp.syntax.lookup import value_span
from hlo_lsp.syntax.outline import outline
from hlo_lsp.syntax.printer import INDENT, print_statement
from hlo_lsp.syntax.statements import Anonymous, InstructionStatement
from hlo_lsp.text.names import BARE_NAME
from hlo_lsp.text.positions import Span

T = TypeVar("T")
Names = Mapping[Instruction | Computation | None, str]

_LEFT_OUT = ("metadata", "origin", "origin_recovery_table")
_STRING_OR_NAME = re.compile(rf'"(?:[^"\\]|\\.)*+"|%({BARE_NAME})')
_IRREGULAR = re.compile(r"[\n\t/]|  |origin=|metadata=")


def side_by_side(matching: Matching) -> tuple[str, str]:
    old, new, pairs = matching.old, matching.new, matching.pairs
    names = dict(_old_names(matching))
    new_lines = {vertex: _line(vertex.instruction, {}) for vertex in new.vertices}

    def old_line(vertex: Vertex) -> str:
        partner = pairs.vertices.get(vertex)
        is_alike = partner and _is_alike(vertex, partner, matching)
        return new_lines[partner] if partner and is_alike else _line(vertex.instruction, names)

    def old_vertices(body: Body) -> list[Vertex]:
        partners = {each: other for each in body.vertices if (other := pairs.vertices.get(each))}
        places = {each: other.number for each, other in partners.items() if other.home is pairs.bodies.get(body)}
        return _reordered(body.vertices, places, lambda vertex: vertex.operands)

    places = {body: other.computation.order for body in old.bodies.values() if (other := pairs.bodies.get(body))}
    old_bodies = _reordered(_bodies(old), places, lambda body: [b for each in body.vertices for b in each.bodies])
    new_header = _header(new)
    old_header = _header(old, new) if any(header_aspects(old.module, new.module)) else new_header
    old_blocks = [_block(body, names, old_vertices(body), old_line) for body in old_bodies]
    new_blocks = [_block(body, {}, body.vertices, new_lines.__getitem__) for body in _bodies(new)]
    return _joined(old_header, old_blocks), _joined(new_header, new_blocks)


def _old_names(matching: Matching) -> Iterator[tuple[Instruction | Computation | None, str]]:
    """Yields the name to print for each old node.

    One without a partner keeps its own, unless the new module took it.
    """
    pairs, new = matching.pairs, matching.new
    taken = {vertex.instruction.name for vertex in new.vertices} | {computation.name for computation in new.bodies}

    def own(name: str) -> str:
        while name in taken:
            name += ".old"
        return name

    for computation, body in matching.old.bodies.items():
        other = pairs.bodies.get(body)
        is_named = other and not isinstance(other.computation.name, Anonymous)
        yield computation, other.computation.name if other and is_named else own(computation.name)
        used: set[str] = set()
        for vertex in body.vertices:
            partner = pairs.vertices.get(vertex)
            name = partner.instruction.name if partner else None
            if name is None or isinstance(name, Anonymous) or name in used:
                name = own(vertex.instruction.name)
            used.add(name)
            yield vertex.instruction, name


def _is_alike(old: Vertex, new: Vertex, matching: Matching) -> bool:
    """Tells whether the new line says the same, however it is spelt."""
    first, second, pairs = old.instruction.statement, new.instruction.statement, matching.pairs
    if own_aspects(old, new) or first.predecessors or second.predecessors or first.fault or second.fault:
        return False
    is_defined = len(first.operands) == len(old.operands) and len(second.operands) == len(new.operands)
    has_operands = is_defined and list(map(pairs.vertices.get, old.operands)) == new.operands
    has_callees = len(first.callees) == len(old.bodies) and list(map(pairs.bodies.get, old.bodies)) == list(new.bodies)
    return has_operands and has_callees and (old.opcode != "parameter" or first.argument == second.argument)


def _reordered(items: Sequence[T], places: Mapping[T, int], needs: Callable[[T], Iterable[T]]) -> list[T]:
    """Returns the items by their places, each after what it needs.

    One without a place goes before the next with one.
    """
    keys, place = {}, max(places.values(), default=0) + 1
    for item in reversed(items):
        keys[item] = place = places.get(item, place)
    for item in items:
        if item not in places:  # Or it would drag what it needs up with it.
            keys[item] = max([keys[item], *(keys[need] for need in needs(item) if need in keys)])
    ordered: dict[T, None] = {}
    entered: set[T] = set()
    pending = sorted(items, key=keys.__getitem__)[::-1]
    while pending:
        if (item := pending[-1]) in entered:
            ordered[pending.pop()] = None
        else:
            entered.add(item)
            pending += sorted((n for n in needs(item) if n in keys and n not in entered), key=keys.__getitem__)[::-1]
    return list(ordered)


def _bodies(network: Network) -> list[Body]:
    """Returns the bodies to print, in order. An inline computation is printed within its caller instead."""
    printed = (b for c, b in network.bodies.items() if c.header is None or not isinstance(c.name, Anonymous))
    return sorted(printed, key=lambda body: body.computation.order)


def _header(network: Network, named_like: Network | None = None) -> str:
    header, other = network.module.header(), named_like and named_like.module.header()
    if header is None:
        return ""
    span, name = outline(header.statement).name, getattr(other.statement, "name", "") if other else ""
    return _printed(header, {span: name} if span and name else {})


def _block(body: Body, names: Names, vertices: Sequence[Vertex], line: Callable[[Vertex], str]) -> str:
    checkpoint()
    computation = body.computation
    members = (vertex for vertex in vertices if not is_nested(vertex.instruction))
    lines = [INDENT + ("ROOT " if each is body.root and computation.header else "") + line(each) for each in members]
    lines += (INDENT + _printed(flaw, {}) for flaw in computation.flaws() if not isinstance(flaw, Instruction))
    if computation.header is None:
        return "\n".join(lines)
    start = ("ENTRY " if computation.is_entry else "") + f"%{names.get(computation, computation.name)} {{"
    return "\n".join([start, *lines, _printed(computation.ends()[0], {}) if computation.is_closed else "}"])


def _line(instruction: Instruction, names: Names) -> str:
    """Returns the instruction's text without `ROOT`, and with a `%` before each name. A nested one has no text."""
    if is_nested(instruction):
        return ""
    statement, computation = instruction.statement, instruction.computation
    if (line := _as_xla_prints(statement)) is not None:  # The printer would take ten times as long.
        callees = {callee.name for callee in statement.callees}

        def renamed(found: re.Match[str]) -> str:
            find = computation.module.computation_named if found[1] in callees else computation.named
            return f"%{names.get(find(found[1]), found[1])}" if found[1] else found[0]

        return _STRING_OR_NAME.sub(renamed, line) if names else line
    spans, replacing = outline(statement), dict[Span, str]()

    def rename(span: Span, find: Callable[[str], Instruction | Computation | None]) -> None:
        if found := find(written := span.of(statement.text).removeprefix("%")):
            replacing[span] = f"%{names.get(found, written)}"

    for span in filter(
        None, (spans.name, *(each.name for each in spans.operands), *spans.items("control-predecessors"))
    ):
        rename(span, computation.named)
    for span in (span for key in {callee.attribute for callee in statement.callees} for span in spans.items(key)):
        rename(span, computation.module.computation_named)
    replacing |= {operand.shape: "" for operand in spans.operands if operand.shape and operand.name}
    return _printed(instruction, replacing).removeprefix("ROOT ")


def _as_xla_prints(statement: InstructionStatement) -> str | None:
    """Returns the text without `ROOT` and metadata, or None unless it is on one line with a `%` before each name."""
    text, start, end = statement.text, statement.start, statement.end
    metadata = value_span(statement, "metadata")
    line = text[start : metadata.start - len(", metadata=")] + text[metadata.end : end] if metadata else text[start:end]
    names = 1 + len(statement.operands) + len(statement.callees) + len(statement.predecessors)
    is_odd = statement.fault or statement.operand_shapes or _IRREGULAR.search(line) or line.count("%") != names
    is_clear = {callee.name for callee in statement.callees}.isdisjoint((statement.name, *statement.operands))
    return line.removeprefix("ROOT ") if is_clear and not is_odd else None


def _printed(node: Node, replacing: Mapping[Span, str]) -> str:
    return print_statement(node.statement, indent=INDENT, replacing=replacing, without=_LEFT_OUT, comments=False)


def _joined(header: str, blocks: list[str]) -> str:
    return "\n\n".join(filter(None, [header, *blocks])) + "\n"
