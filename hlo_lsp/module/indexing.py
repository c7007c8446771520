"""Puts nodes into a module's indexes, and takes them out."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, TypeVar, cast

from hlo_lsp.module.graph import Computation, Instruction, Module, Node, by_order, in_order
from hlo_lsp.syntax.statements import (
    Anonymous,
    ComputationEnd,
    ComputationHeader,
    Elision,
    ModuleHeader,
    TableRow,
    TableTitle,
)

Ordered = TypeVar("Ordered", bound=Node | Computation)


def add(nodes: Iterable[Node], computation: Computation, reused: Mapping[Node, Computation]) -> None:
    """Indexes a run of nodes that starts within `computation`. A header in `reused` keeps an existing computation."""
    enclosing: list[Computation] = []
    for kind, run in groupby(nodes, type):
        if kind is Instruction:
            _add_instructions(cast(Iterable[Instruction], run), computation)
            continue
        for node in run:
            statement = node.statement
            if isinstance(statement, ComputationHeader):
                if isinstance(statement.name, Anonymous):
                    enclosing.append(computation)
                computation = reused.get(node) or Computation(computation.module)
                computation._header, computation._name = node, statement.name
            node.computation = computation
            for index, item in _indexes_of(node):
                _insert(index, item)
            if isinstance(statement, ComputationEnd) and statement.is_inline:
                computation = enclosing.pop()


def _add_instructions(run: Iterable[Instruction], computation: Computation) -> None:
    """Indexes a run of instructions at once. Every line of a dump passes here, so the common case is written out."""
    module, names, nodes = computation.module, computation._names, list(run)
    by_opcode, place = module._by_opcode, bisect_left(computation._members, nodes[0].order, key=by_order)
    computation._members[place:place] = nodes
    for node in nodes:
        node.computation, statement = computation, node.statement
        if (alike := by_opcode.get(statement.opcode)) and alike[-1].order < node.order:
            alike.append(node)
        else:
            _insert(by_opcode.setdefault(statement.opcode, []), node)
        if names.setdefault(statement.name, node) is not node:
            names[statement.name], second = in_order((node, names[statement.name]))
            _insert(computation._duplicates, second)
        if statement.shape and statement.shape.has_buffer:
            _insert(module._with_buffers, node)
        if statement.opcode == "parameter":
            _insert(computation._parameters, node)
        if statement.is_root:
            _insert(computation._roots, node)
        if statement.fault:
            _insert(computation._flaws, node)
        if statement.callees:
            for _, name in statement.callees:
                module._calls.setdefault(name, []).append(node)
    if computation._mentions is not None:
        for node in nodes:
            for name in node.statement.operands + node.statement.predecessors:
                computation._mentions.setdefault(name, []).append(node)


def remove(node: Node) -> None:
    computation = node.computation
    if isinstance(node, Instruction):
        _remove_instruction(node, computation, computation.module)
        return
    for index, item in _indexes_of(node):
        _delete(index, item)
    if computation._header is node:
        if not computation.module._named[computation._name]:
            del computation.module._named[computation._name]
        computation._header = None


def _remove_instruction(node: Instruction, computation: Computation, module: Module) -> None:
    statement, alike = node.statement, module._by_opcode[node.statement.opcode]
    for group in (computation._members, computation._parameters, computation._roots, computation._duplicates):
        _delete(group, node)
    _delete(computation._flaws, node)
    _delete(module._with_buffers, node)
    _delete(alike, node)
    if not alike:
        del module._by_opcode[statement.opcode]
    if computation._names[statement.name] is node:
        del computation._names[statement.name]
        if successor := next((other for other in computation._duplicates if other.name == statement.name), None):
            computation._names[statement.name] = successor
            _delete(computation._duplicates, successor)
    if computation._mentions is not None:
        for name in statement.operands + statement.predecessors:
            _unlist(computation._mentions, name, node)
    for _, name in statement.callees:
        _unlist(module._calls, name, node)


def _indexes_of(node: Node) -> Iterator[tuple[list[Any], Node | Computation]]:
    """Yields the ordered lists that a node other than an instruction belongs in, each with what it puts there."""
    statement, computation = node.statement, node.computation
    module = computation.module
    if isinstance(statement, ComputationHeader):
        yield module._members, computation
        yield module._named.setdefault(statement.name, []), computation
        if statement.is_entry:
            yield module._entries, computation
    elif isinstance(statement, ComputationEnd):
        yield computation._ends, node
    elif isinstance(statement, ModuleHeader):
        yield module._headers, node
    elif isinstance(statement, (TableTitle, TableRow)):
        yield module._table_nodes, node
        if isinstance(statement, TableTitle):
            yield module._table_titles, node
    elif isinstance(statement, Elision):
        yield module._elisions, node
    if statement.fault or isinstance(statement, Elision):
        yield computation._flaws, node


def _insert(ordered: list[Ordered], item: Ordered) -> None:
    if ordered and ordered[-1].order > item.order:
        insort(ordered, item, key=by_order)
    else:
        ordered.append(item)


def _delete(ordered: list[Ordered], item: Ordered) -> None:
    place = bisect_left(ordered, item.order, key=by_order)
    if place < len(ordered) and ordered[place] is item:
        del ordered[place]


def _unlist(index: dict[str, list[Instruction]], name: str, node: Instruction) -> None:
    nodes = index[name]
    if nodes[-1] is node:
        nodes.pop()
    else:
        nodes.remove(node)
    if not nodes:
        del index[name]
