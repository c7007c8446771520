"""How two forms of one instruction differ, or two headers, in words."""

import json
import re
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from hlo_lsp.analysis.matching.forms import Form, is_elided, literal_values, meanings, written_value
from hlo_lsp.analysis.matching.network import Vertex
from hlo_lsp.ir.attributes import Signature
from hlo_lsp.ir.comparison import Ignore, first_difference
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.sharding_forms import form_fault
from hlo_lsp.ir.shardings import Sharding
from hlo_lsp.ir.tilings import leaf_shardings, same_sharding
from hlo_lsp.module.graph import Computation, Module
from hlo_lsp.ops.attributes import COMPUTATION_ATTRIBUTES, MODULE_ATTRIBUTES
from hlo_lsp.syntax.lookup import backend_config
from hlo_lsp.syntax.statements import ComputationEnd, Statement
from hlo_lsp.text.wording import braced, common_start, count, shorten

K = TypeVar("K")

_LONGEST = 80
_FINGERPRINT = re.compile(r'(?<=\{)\w*fingerprint\w*="\w*",?|,\w*fingerprint\w*="\w*"')
_ENTRY_LAYOUT = "entry_computation_layout"


class Aspect(NamedTuple):
    subject: str
    old: str
    new: str
    is_about_names: bool = False
    """An aspect about names reads differently in each layer that has the same change."""

    def __str__(self) -> str:
        if self.subject == "computation":
            other = "another that is also called " if self.old == self.new else ""
            return f"moved from {shorten(self.old)} to {other}{shorten(self.new)}"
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
    """Returns how they differ, apart from operands and callees."""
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
    aspects += [aspect for name in names for aspect in attribute_aspects(name, before, after)]
    if first.unreadable != second.unreadable and not aspects:
        aspects.append(Aspect("text that does not parse", _text(before), _text(after)))
    return aspects


def attribute_aspects(name: str, old: Statement | None, new: Statement | None) -> list[Aspect]:
    """Returns how an attribute differs, given that it does. For a JSON object, only the changed keys are given."""
    if name == "backend_config" and old and new:
        first, second = backend_config(old), backend_config(new)
        if isinstance(first, dict) and isinstance(second, dict):
            olds, news = dict(_settings(first)), dict(_settings(second))
            paths = _differing(olds, news)
            return [Aspect(f"{name} {shorten('.'.join(key))}", olds.get(key, ""), news.get(key, "")) for key in paths]
    before, after = (_FINGERPRINT.sub("", written_value(each, name)) if each else "" for each in (old, new))
    return [Aspect(name, before, after)]


def _settings(config: dict[str, object]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yields each value in nested objects, after the keys that lead to it."""
    pending: list[tuple[tuple[str, ...], object]] = [((key,), value) for key, value in reversed(config.items())]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict) and value:
            pending += (((*path, key), inner) for key, inner in reversed(value.items()))
        else:
            yield path, json.dumps(value, sort_keys=True, ensure_ascii=False)


def shape_aspect(old: Shape, new: Shape) -> Aspect:
    """Returns how the shapes differ; for a tuple, how its first differing element does."""
    is_layout = old.text(layouts=False) == new.text(layouts=False)
    index = first_difference(old, new, Ignore.NOTHING if is_layout else Ignore.LAYOUT) or ()
    first, second = old.at(index) or old, new.at(index) or new
    subject = ("layout" if is_layout else "shape") + (f" of element {braced(index)}" if index else "")
    if first.is_tuple and second.is_tuple and len(first.elements) != len(second.elements):
        return Aspect(subject, count(len(first.elements), "element"), count(len(second.elements), "element"))
    return Aspect(subject, first.text(layouts=is_layout), second.text(layouts=is_layout))


def _argument_aspects(old: Form, new: Form) -> Iterator[Aspect]:
    first, second = old.argument, new.argument
    if first == second or is_elided(old) or is_elided(new):
        return
    if not (isinstance(first, str) and isinstance(second, str)):
        yield Aspect("number", str(first), str(second))
    elif literal_values(first, old.shape) != literal_values(second, new.shape):
        yield Aspect("value", " ".join(first.split()), " ".join(second.split()))


def _has_same_sharding(old: Form, new: Form) -> bool:
    return is_same_sharding(old.attributes.get("sharding"), new.attributes.get("sharding"), new.shape)


def is_same_sharding(old: object, new: object, shape: Shape | None) -> bool:
    """Returns whether they split the shape alike. What is no well-formed sharding is the same only as itself."""
    if not (isinstance(old, Sharding) and isinstance(new, Sharding) and shape):
        return old == new
    is_malformed = any(map(form_fault, leaf_shardings(old, shape) + leaf_shardings(new, shape)))
    return old == new if is_malformed else same_sharding(old, new, shape)


def header_aspects(old: Module, new: Module) -> Iterator[Aspect]:
    """Yields how the headers differ. The entry's layout counts only where it adds to the parameters and the root."""
    first, second = _header_meanings(old), _header_meanings(new)
    headers = [header.statement if header else None for header in (old.header(), new.header())]
    for name in _differing(first, second):
        if name != _ENTRY_LAYOUT or signature_of(old) != signature_of(new):
            yield from attribute_aspects(name, *headers)


def computation_aspects(old: Computation, new: Computation) -> Iterator[Aspect]:
    """Yields how the attributes after the closing brace differ."""
    ends = [each.ends()[-1].statement if each.ends() else None for each in (old, new)]
    first, second = (
        meanings(end, end.attributes, COMPUTATION_ATTRIBUTES) if isinstance(end, ComputationEnd) else {} for end in ends
    )
    for name in _differing(first, second):
        yield from (each._replace(subject=f"{each.subject} of {new}") for each in attribute_aspects(name, *ends))


def signature_of(module: Module) -> Signature | None:
    entry = module.entry()
    return module.attributes().get(_ENTRY_LAYOUT, Signature) or (entry.signature if entry else None)


def _header_meanings(module: Module) -> dict[str, Hashable]:
    header, entry = module.header(), module.entry()
    found = meanings(header.statement, module.attributes(), MODULE_ATTRIBUTES) if header else {}
    if entry and found.get(_ENTRY_LAYOUT) == entry.signature:
        found.pop(_ENTRY_LAYOUT, None)
    return found


def _differing(old: Mapping[K, Hashable], new: Mapping[K, Hashable]) -> list[K]:
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def _text(statement: Statement) -> str:
    return " ".join(statement.text[statement.start : statement.end].split())
