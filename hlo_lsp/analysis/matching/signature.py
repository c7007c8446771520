"""What a caller sees of the changes between two modules. It is what makes JAX compile a function again."""

from collections.abc import Iterator, Mapping

from hlo_lsp.analysis.matching.aspects import Aspect, is_same_sharding, shape_aspect, signature_of
from hlo_lsp.analysis.matching.changes import Difference
from hlo_lsp.analysis.matching.forms import written_value
from hlo_lsp.analysis.matching.specs import partition_spec
from hlo_lsp.analysis.provenance.sources import written_source
from hlo_lsp.analysis.provenance.wording import scope_text
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Computation, Instruction, Module, parameter_number


def signature_changes(
    difference: Difference, old_earlier: Module | None = None, new_earlier: Module | None = None
) -> list[str]:
    """Returns in words how the shapes, layouts and shardings of the entry's parameters and result have changed.

    The earlier modules are the two before optimizations, which still have the arguments' shardings and the axes' names.
    """
    old, new = difference.matching.old.module.entry(), difference.matching.new.module.entry()
    if not (old and new):
        return []
    given = _as_given(old, old_earlier) | _as_given(new, new_earlier)
    return [*_parameters(difference, old, new, given), *_result(old, new)]


def _as_given(entry: Computation, earlier: Module | None) -> dict[Instruction, Instruction]:
    """Returns each parameter's earlier form."""
    first = earlier.entry() if earlier else None
    if not first or len(first.parameters()) != len(entry.parameters()):
        return {}
    numbered = (sorted(each.parameters(), key=parameter_number) for each in (entry, first))
    return dict(zip(*numbered, strict=True))


def _parameters(
    difference: Difference, old: Computation, new: Computation, given: Mapping[Instruction, Instruction]
) -> Iterator[str]:
    olds, news = _stated_shapes(old), _stated_shapes(new)
    kept = set()
    for parameter in news:
        if (partner := difference.matching.partner(parameter)) and partner in olds:
            kept.add(partner)
            yield from _shapes(_argument(parameter), olds[partner], news[parameter])
            before, after = given.get(partner), given.get(parameter)
            is_given = before and after and any("sharding" in each.attributes for each in (before, after))
            pair = (before, after) if before and after and is_given else (partner, parameter)
            yield from _shardings(_argument(parameter), *pair)
        else:
            yield f"{_argument(parameter)} was added, as {parameter.shape}"
    yield from (f"{_argument(parameter)} was removed" for parameter in olds if parameter not in kept)


def _stated_shapes(entry: Computation) -> dict[Instruction, Shape | None]:
    """Returns each parameter's shape, with the header's layout rather than its own."""
    signature = signature_of(entry.module)
    stated = dict(enumerate(signature.parameters if signature else ()))
    return {parameter: stated.get(parameter_number(parameter)) or parameter.shape for parameter in entry.parameters()}


def _result(old: Computation, new: Computation) -> Iterator[str]:
    if (first := signature_of(old.module)) and (second := signature_of(new.module)):
        olds, news = first.result.elements, second.result.elements
        if olds and len(olds) == len(news):
            for number, pair in enumerate(zip(olds, news, strict=True)):
                yield from _shapes(f"result {number}", *pair)
        else:
            yield from _shapes("the result", first.result, second.result)
    if (old_root := old.root()) and (new_root := new.root()):
        yield from _shardings("the result", old_root, new_root)


def _argument(parameter: Instruction) -> str:
    source = written_source(parameter)
    name = scope_text(source.op_name, 100) if source and source.op_name else parameter
    return f"parameter {parameter_number(parameter)} ({name})"


def _shapes(subject: str, old: Shape | None, new: Shape | None) -> Iterator[str]:
    if old and new and old is not new:
        yield f"{subject}: {shape_aspect(old, new)}"


def _shardings(subject: str, old: Instruction, new: Instruction) -> Iterator[str]:
    if not is_same_sharding(old.attributes.values.get("sharding"), new.attributes.values.get("sharding"), new.shape):
        specs = [partition_spec(each) for each in (old, new)]
        if specs[0] == specs[1]:  # Then the meshes differ, which only the whole text shows.
            specs = [None, None]
        first, second = (
            spec or written_value(each.statement, "sharding") for spec, each in zip(specs, (old, new), strict=True)
        )
        yield f"{subject}: {Aspect('sharding', first, second)}"
