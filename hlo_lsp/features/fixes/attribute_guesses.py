"""Finds values for a missing or wrong attribute, by trying likely ones on the opcode's own rule."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice, permutations

from hlo_lsp.features.common.candidates import computations_above
from hlo_lsp.features.common.local_style import spelling
from hlo_lsp.ir.attributes import Attributes, Names
from hlo_lsp.module.graph import Instruction
from hlo_lsp.module.inference import operation_of
from hlo_lsp.ops import attributes as kinds
from hlo_lsp.ops.checking import check_operation
from hlo_lsp.ops.operation import Operation
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.parser import read_piece

_MOST_TRIALS = 64
_MOST_VALUES = 6


def likely_values(instruction: Instruction, name: str, kind: kinds.AttributeType, options: Options) -> list[str]:
    """Those that leave the instruction without a fault, or else one to start from."""
    op = operation_of(instruction, options)
    trials = _callees(op, instruction, name) if kind is kinds.COMPUTATION else _values(op, name, kind)
    tried = dict(islice(trials, _MOST_TRIALS))
    return _passing(tried) or [next(iter(tried), kind.example)]


def better_dimensions(instruction: Instruction, options: Options) -> list[str]:
    """Other values of `dimensions`, for an instruction that has a fault with its own."""
    op = operation_of(instruction, options)
    trials = dict(islice(_values(op, "dimensions", kinds.INT_LIST), _MOST_TRIALS)) if check_operation(op).faults else {}
    return _passing(trials)


def _passing(trials: dict[str, Operation]) -> list[str]:
    return list(islice((text for text, trial in trials.items() if not check_operation(trial).faults), _MOST_VALUES))


def _callees(op: Operation, instruction: Instruction, name: str) -> Iterator[tuple[str, Operation]]:
    given = _given(op, name, Names(1))
    for callee in computations_above(instruction):
        if callee.header and callee.signature:
            signatures = [*op.signatures, (name, callee.name, callee.signature)]
            yield spelling(callee.header), replace(given, signatures=signatures)


def _values(op: Operation, name: str, kind: kinds.AttributeType) -> Iterator[tuple[str, Operation]]:
    for text in _texts(op, kind):
        if pair := read_piece(f"{name}={text}", "attribute"):
            yield text, _given(op, name, pair[1])


def _given(op: Operation, name: str, value: object) -> Operation:
    return replace(op, attributes=Attributes({**op.attributes.values, name: value}.items()))


def _texts(op: Operation, kind: kinds.AttributeType) -> Iterator[str]:
    first = next(iter(op.operand_shapes), None)
    sizes = op.declared.dims if op.declared else ()
    dimensions = range(max(len(sizes), first.rank if first else 0))
    if kind is kinds.SLICES:
        yield "{" + ", ".join(f"[0:{size}]" for size in sizes) + "}"
    elif kind is kinds.PADDING and first:
        yield "x".join(f"0_{new - old}" for old, new in zip(first.dims, sizes, strict=False))
    yield kind.example
    if kind.choices and not kind.example.startswith("{"):
        yield from kind.choices
    elif kind in (kinds.INT, kinds.INT32):
        if first and first.is_tuple:
            yield from (str(index) for index, element in enumerate(first.elements) if element.dims == sizes)
        yield from map(str, dimensions)
    elif kind is kinds.INT_LIST:
        yield _braced(sizes)
        for length in range(len(dimensions) + 1):
            yield from map(_braced, combinations(dimensions, length))
        yield from map(_braced, permutations(dimensions))


def _braced(numbers: tuple[int, ...]) -> str:
    return "{" + ",".join(map(str, numbers)) + "}"
