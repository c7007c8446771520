"""What a caller sees of the changes between two modules. It is what makes JAX compile a function again."""

from collections.abc import Iterator

from hlo_lsp.analysis.matching.aspects import Aspect, is_same_sharding, shape_aspect, signature_of
from hlo_lsp.analysis.matching.changes import Difference
from hlo_lsp.analysis.matching.forms import written_value
from hlo_lsp.analysis.sources import written_source
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.module.graph import Computation, Instruction, parameter_number
from hlo_lsp.text.wording import shorten


def signature_changes(difference: Difference) -> list[str]:
    """In words: the shapes, layouts and shardings of the entry's parameters, and then of its result."""
    old, new = difference.matching.old.module.entry(), difference.matching.new.module.entry()
    return [*_parameters(difference, old, new), *_result(old, new)] if old and new else []


def _parameters(difference: Difference, old: Computation, new: Computation) -> Iterator[str]:
    olds, news = _stated_shapes(old), _stated_shapes(new)
    kept = set()
    for parameter in news:
        if (partner := difference.matching.partner(parameter)) and partner in olds:
            kept.add(partner)
            yield from _shapes(_argument(parameter), olds[partner], news[parameter])
            yield from _shardings(_argument(parameter), partner, parameter)
        else:
            yield f"{_argument(parameter)} was added, as {parameter.shape}"
    yield from (f"{_argument(parameter)} was removed" for parameter in olds if parameter not in kept)


def _stated_shapes(entry: Computation) -> dict[Instruction, Shape | None]:
    """The header's layout comes before the parameter's own."""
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
    name = shorten(source.op_name) if source and source.op_name else parameter
    return f"parameter {parameter_number(parameter)} ({name})"


def _shapes(subject: str, old: Shape | None, new: Shape | None) -> Iterator[str]:
    if old and new and old is not new:
        yield f"{subject}: {shape_aspect(old, new)}"


def _shardings(subject: str, old: Instruction, new: Instruction) -> Iterator[str]:
    if not is_same_sharding(old.attributes.values.get("sharding"), new.attributes.values.get("sharding"), new.shape):
        aspect = Aspect("sharding", written_value(old.statement, "sharding"), written_value(new.statement, "sharding"))
        yield f"{subject}: {aspect}"
