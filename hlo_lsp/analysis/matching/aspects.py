"""How two forms of one instruction differ, or two headers, in words."""

from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from hlo_lsp.analysis.matching.forms import Form, literal_values, meanings
from hlo_lsp.analysis.matching.network import Vertex
from hlo_lsp.ir.attributes import Signature
from hlo_lsp.ir.comparison import Ignore, first_difference
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sharding_forms import form_fault
from hlo_lsp.ir.shardings import Sharding
from hlo_lsp.ir.tilings import leaf_shardings, same_sharding
from hlo_lsp.module.graph import Module
from hlo_lsp.syntax.lookup import value_span
from hlo_lsp.syntax.statements import Statement
from hlo_lsp.text.wording import braced, common_start, count, shorten

_LONGEST = 80
_ENTRY_LAYOUT = "entry_computation_layout"


class Aspect(NamedTuple):
    subject: str
    old: str
    new: str
    is_about_names: bool = False
    """Like changes in other layers will have other names here."""

    def __str__(self) -> str:
        if self.is_about_names and self.old == self.new:
            return f"{self.subject} changed to another that is also called {shorten(self.new)}"
        old, new = _from_first_difference(self.old or "none", self.new or "none")
        return f"{self.subject} changed from {old} to {new}"


def _from_first_difference(old: str, new: str) -> tuple[str, str]:
    same = len(common_start(old, new))
    if max(len(old), len(new)) > _LONGEST and same > _LONGEST // 2:
        old, new = (f"…{text[same - _LONGEST // 3 :]}" for text in (old, new))
    return shorten(old, _LONGEST), shorten(new, _LONGEST)


def own_aspects(old: Vertex, new: Vertex) -> list[Aspect]:
    """Apart from operands and callees."""
    first, second = old.marks.form, new.marks.form
    if first == second and old.marks.label == new.marks.label:
        return []
    before, after = old.instruction.statement, new.instruction.statement
    aspects = []
    if first.opcode != second.opcode:
        aspects.append(Aspect("opcode", first.opcode, second.opcode))
    if first.shape and second.shape and first.shape is not second.shape:
        aspects.append(shape_aspect(first.shape, second.shape))
    # The parameters of a fusion are known by what is passed for them.
    if first.opcode == second.opcode and (first.opcode == "constant" or not old.home.is_inline):
        aspects += _argument_aspects(first, second)
    names = _differing(first.attributes, second.attributes)
    if "sharding" in names and _has_same_sharding(first, second):
        names.remove("sharding")
    aspects += [Aspect(name, _written(before, name), _written(after, name)) for name in names]
    if first.unreadable != second.unreadable and not aspects:
        aspects.append(Aspect("text that does not parse", _text(before), _text(after)))
    return aspects


def shape_aspect(old: Shape, new: Shape) -> Aspect:
    """Of a tuple, the first element that differs."""
    is_layout = old.text(layouts=False) == new.text(layouts=False)
    index = first_difference(old, new, Ignore.NOTHING if is_layout else Ignore.LAYOUT) or ()
    first, second = old.at(index) or old, new.at(index) or new
    subject = ("layout" if is_layout else "shape") + (f" of element {braced(index)}" if index else "")
    if first.is_tuple and second.is_tuple and len(first.elements) != len(second.elements):
        return Aspect(subject, count(len(first.elements), "element"), count(len(second.elements), "element"))
    return Aspect(subject, first.text(layouts=is_layout), second.text(layouts=is_layout))


def _argument_aspects(old: Form, new: Form) -> Iterator[Aspect]:
    first, second = old.argument, new.argument
    if first == second:
        return
    if not (isinstance(first, str) and isinstance(second, str)):
        yield Aspect("number", str(first), str(second))
    elif literal_values(first, old.shape) != literal_values(second, new.shape):
        yield Aspect("value", " ".join(first.split()), " ".join(second.split()))


def _has_same_sharding(old: Form, new: Form) -> bool:
    first, second = old.attributes.get("sharding"), new.attributes.get("sharding")
    if not (isinstance(first, Sharding) and isinstance(second, Sharding) and (shape := new.shape)):
        return False
    is_malformed = any(map(form_fault, leaf_shardings(first, shape) + leaf_shardings(second, shape)))
    return not is_malformed and same_sharding(first, second, shape)


def header_aspects(old: Module, new: Module) -> Iterator[Aspect]:
    """The entry's layout counts only where it says something that the parameters and the root do not."""
    first, second = _header_meanings(old), _header_meanings(new)
    for name in _differing(first, second):
        if name != _ENTRY_LAYOUT or signature_of(old) != signature_of(new):
            yield Aspect(name, _in_header(old, name), _in_header(new, name))


def signature_of(module: Module) -> Signature | None:
    entry = module.entry()
    return module.attributes().get(_ENTRY_LAYOUT, Signature) or (entry.signature if entry else None)


def _header_meanings(module: Module) -> dict[str, Hashable]:
    header, entry = module.header(), module.entry()
    found = meanings(header.statement, module.attributes()) if header else {}
    if entry and found.get(_ENTRY_LAYOUT) == entry.signature:
        found.pop(_ENTRY_LAYOUT, None)
    return found


def _in_header(module: Module, name: str) -> str:
    header = module.header()
    return _written(header.statement, name) if header else ""


def _differing(old: Mapping[str, Hashable], new: Mapping[str, Hashable]) -> list[str]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def _written(statement: Statement, name: str) -> str:
    span = value_span(statement, name)
    return " ".join(span.of(statement.text).split()) if span else ""


def _text(statement: Statement) -> str:
    return " ".join(statement.text[statement.start : statement.end].split())
