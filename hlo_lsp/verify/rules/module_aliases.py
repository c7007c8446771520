"""Memory that a module's output may share with its inputs: `input_output_alias` and `buffer_donor`."""

from collections.abc import Iterator
from functools import lru_cache

from hlo_lsp.codes import Code
from hlo_lsp.ir.attributes import Alias, Aliases, Attributes, Donors, Signature
from hlo_lsp.ir.comparison import Ignore, contrast
from hlo_lsp.ir.shapes import Shape, ShapeIndex
from hlo_lsp.ir.sizes import unpadded_bytes
from hlo_lsp.module.graph import Node
from hlo_lsp.ops.checking import with_remark
from hlo_lsp.ops.options import Options
from hlo_lsp.syntax.outline import Part, outline
from hlo_lsp.syntax.statements import Statement
from hlo_lsp.text.wording import braced, count
from hlo_lsp.verify.violations import Violation

INVALID_ALIAS = Code(
    "invalid-module-alias",
    "`input_output_alias` pairs an array of the output with an array of a parameter, each at most once. "
    "With `must-alias` they have the same shape and layout.",
    "HloModule m, input_output_alias={{}: (1, {})}\nENTRY main {\n  a = f32[2] parameter(0)\n}",
)
INVALID_DONOR = Code(
    "invalid-donor",
    "`buffer_donor` names an array of a parameter that is not already aliased to an output.",
    "HloModule m, buffer_donor={(0, {1})}\nENTRY main {\n  a = f32[2] parameter(0)\n}",
)


def sharing_violations(
    header: Node, attributes: Attributes, shapes: Signature, options: Options
) -> Iterator[Violation]:
    """Yields the faults of the header's aliases and donors. `shapes` are those of the module's inputs and output."""
    aliases, donors = attributes.get("input_output_alias", Aliases), attributes.get("buffer_donor", Donors)
    # XLA keeps the first alias of each output, and drops the others unread.
    by_output: dict[ShapeIndex, tuple[int, Alias]] = {}
    for number, alias in enumerate(aliases.entries if aliases else ()):
        by_output.setdefault(alias.output, (number, alias))

    aliased: dict[tuple[int, ShapeIndex], ShapeIndex] = {}
    for number, alias in by_output.values():
        source, option = (alias.source, alias.source_index), None
        reason = _alias_fault(alias, shapes)
        if not reason and source in aliased:
            reason = f"{_parameter(*source)} is already aliased to {_output(aliased[source])}"
        if not reason and options.layout_sensitive and (reason := _size_fault(alias, shapes)):
            option = "layout_sensitive"
            reason = with_remark(reason, option)
        if reason:
            yield Violation(
                INVALID_ALIAS, reason, header, _items(header.statement, "input_output_alias")[number], option=option
            )
        aliased.setdefault(source, alias.output)

    for number, donor in enumerate(donors.entries if donors else ()):
        reason = _source_fault(*donor, shapes)
        if not reason and donor in aliased:
            reason = f"{_parameter(*donor)} cannot be donated, as it is aliased to {_output(aliased[donor])}"
        if reason:
            yield Violation(INVALID_DONOR, reason, header, _items(header.statement, "buffer_donor")[number])


@lru_cache(maxsize=2)
def _items(statement: Statement, attribute: str) -> list[Part]:
    """Returns where each item of the attribute stands.

    It is cached, as a header may list thousands of faulty aliases.
    """
    return [Part("span", span) for span in outline(statement).items(attribute)]


def _alias_fault(alias: Alias, shapes: Signature) -> str | None:
    if reason := _array_fault("the output", shapes.result, alias.output):
        return reason
    if reason := _source_fault(alias.source, alias.source_index, shapes):
        return reason
    output, source = _ends(alias, shapes)
    if alias.kind != "must-alias" or output is source:
        return None
    first, second, _ = contrast(output, source, Ignore.NOTHING)
    found = f"{_output(alias.output)} is {first} and {_parameter(alias.source, alias.source_index)} is {second}"
    return f"must-alias needs one shape and layout, but {found}"


def _size_fault(alias: Alias, shapes: Signature) -> str | None:
    output, source = _ends(alias, shapes)
    sizes = (None, None) if output is source else (unpadded_bytes(output), unpadded_bytes(source))
    if None in sizes or sizes[0] == sizes[1]:
        return None
    parameter = _parameter(alias.source, alias.source_index)
    found = f"{_output(alias.output)} is {output}, of {sizes[0]} bytes, and {parameter} is {source}, of {sizes[1]}"
    return f"aliased arrays need the same size, but {found}"


def _ends(alias: Alias, shapes: Signature) -> tuple[Shape, Shape]:
    output, source = shapes.result.at(alias.output), shapes.parameters[alias.source].at(alias.source_index)
    assert output and source
    return output, source


def _source_fault(number: int, index: ShapeIndex, shapes: Signature) -> str | None:
    if not 0 <= number < len(shapes.parameters):
        return f"there is no parameter {number}: the entry computation has {count(len(shapes.parameters), 'parameter')}"
    return _array_fault(f"parameter {number}", shapes.parameters[number], index)


def _array_fault(owner: str, shape: Shape, index: ShapeIndex) -> str | None:
    part = shape.at(index)
    if part is None:
        return f"{owner} is {shape}, which has no element {braced(index)}"
    where = f"element {braced(index)} of {owner}" if index else owner
    return None if part.is_array else f"only arrays can share memory, but {where} is {part}"


def _parameter(number: int, index: ShapeIndex) -> str:
    return f"parameter {number}" + (f" at {braced(index)}" if index else "")


def _output(index: ShapeIndex) -> str:
    return f"output {braced(index)}" if index else "the output"
