"""Checks a literal's text against its shape without building its values: it may be many megabytes.

Each element is reduced to an `x`, and that skeleton is compared with the one that the shape calls for.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hlo_lsp.ir.elements import INEXACT, ElementKind, ElementType
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.text.wording import count, shorten

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.S)
_ELEMENT = re.compile(r"-?nan\(0x\w*\)|[^\s,{}()]+")
_INTEGER = re.compile(r"-?\d{1,40}", re.A)
_DECIMAL = re.compile(r"-?(?:\d+\.?\d*|(?<=-)\.\d+)(?:[eE][-+]?\d+)?", re.A)
_SPECIAL = re.compile(r"-?(?:inf|nan(?:\(0x([0-9a-fA-F]+)\))?)")
_BAD_PAIR = re.compile(r"(?<!nan)\((?:[^(),]*+|[^(),]*+,[^(),]*+,[^()]*+)\)")
_QUIET_NAN = 2**51
"""This is the payload of a plain `nan`, as XLA reads it."""
_SEPARATORS = str.maketrans("", "", ", \t\n")
_PLAIN = re.compile(r"[-+.e0-9,{}() \n]*+")
_BLANKS = str.maketrans(",{}()", "     ")
_MARKS = str.maketrans("123456789,\n", "000000000  ")
_FILLERS = str.maketrans("", "", "-+.e0 ")
_SATURATING = ("f4e2m1fn", "f6e3m2fn", "f6e2m3fn")
_BLOCK = 1 << 15


class _Summary(NamedTuple):
    skeleton: str
    fault: str | None


_summaries: dict[tuple[int, ElementType], _Summary] = {}


def literal_fault(literal: str, shape: Shape) -> str | None:
    """Returns why the literal does not fit the shape, or None where it does."""
    text = (_COMMENT.sub(" ", literal) if "/" in literal else literal).strip()
    if "[" in text:
        return "the literal repeats its shape, as old dumps did; today only the values are written"
    if shape.is_tuple:
        return _tuple_fault(text, shape)
    if not shape.is_array or shape.is_unbounded:
        return f"there is no literal of shape {shape}"
    if text.startswith(",") or text.endswith(","):
        return "a comma stands only between the values of a literal"
    if shape.element_type.is_complex and (pair := _BAD_PAIR.search(text)):
        return f"the elements of {shape} are pairs such as (1, 0), but one is {shorten(pair[0], 30)}"
    summaries = [_summary(block, shape.element_type) for block in _blocks(text)]
    skeleton = "".join(summary.skeleton for summary in summaries)
    return _nesting_fault(skeleton, shape) or next((summary.fault for summary in summaries if summary.fault), None)


def _tuple_fault(text: str, shape: Shape) -> str | None:
    if not (text.startswith("(") and text.endswith(")")):
        return f"a literal of the tuple shape {shape} stands in round brackets"
    items, start, depth = [], 1, 0
    for mark in re.finditer(r"[(){},]", text):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if (mark[0], depth) == (",", 1) or not depth:
            items.append(text[start : mark.start()])
            start = mark.end()
    if not text[1:-1].strip():
        return None
    if len(items) != len(shape.elements):
        return f"{shape} has {count(len(shape.elements), 'element')}, but the literal has {len(items)}"
    return next(filter(None, map(literal_fault, items, shape.elements)), None)


def _blocks(text: str) -> Iterator[str]:
    """Cuts where the content says, not at fixed offsets, so that an edit leaves the other blocks as they were."""
    start = 0
    while len(text) - start > 2 * _BLOCK:
        cut = text.find("7,", start + _BLOCK, start + 2 * _BLOCK) + 1 or text.find(",", start + _BLOCK)
        if cut < 0:
            break
        yield text[start:cut]
        start = cut
    yield text[start:]


def _summary(block: str, element_type: ElementType) -> _Summary:
    key = (hash(block), element_type)
    if summary := _summaries.get(key):
        return summary
    summary = _plain_summary(block, element_type) or _close_summary(block, element_type)
    if len(block) >= _BLOCK:
        if len(_summaries) > 4096:
            _summaries.clear()
        _summaries[key] = summary
    return summary


def _plain_summary(block: str, element_type: ElementType) -> _Summary | None:
    """Sums up a block of plain numbers, of which only the extremes need a close look. Any other block gives None."""
    is_inexact = element_type.kind in INEXACT
    # Python reads more than XLA does: no number may start with a point or a plus sign.
    marked = f" {block} ".translate(_MARKS)
    if not _PLAIN.fullmatch(block) or marked.count(".") != marked.count("0.") or block.count("+") != block.count("e+"):
        return None
    try:
        values = list(map(float if is_inexact else int, block.translate(_BLANKS).split()))
    except ValueError:
        return None
    extremes = (min(values), max(values)) if values else ()
    if any(_element_fault(repr(value), element_type) or abs(value) >= 2**63 for value in extremes):
        return None
    for bracket in "{}()":
        marked = marked.replace(bracket, f" {bracket}")
    ends = marked.replace(". ", "x").replace("0 ", "x")
    return _Summary(ends.translate(_FILLERS), None)


def _close_summary(block: str, element_type: ElementType) -> _Summary:
    elements = dict.fromkeys(_ELEMENT.findall(block))
    faults = (_element_fault(element, element_type) for element in elements if element != "...")
    skeleton = ".".join(_ELEMENT.sub("x", part) for part in block.split("...")).translate(_SEPARATORS)
    return _Summary(skeleton, next(filter(None, faults), None))


def _element_fault(text: str, element_type: ElementType) -> str | None:
    shown, kind = shorten(text, 30), element_type.kind
    if kind in (ElementKind.FLOAT, ElementKind.COMPLEX):
        return _float_fault(text, element_type.component, rounds=kind is ElementKind.FLOAT)
    if kind is ElementKind.PRED and text in ("true", "false"):
        return None
    if not _INTEGER.fullmatch(text):
        wanted = "true or false" if kind is ElementKind.PRED else "integers"
        return f"{shown} is no value of {element_type}, which takes {wanted}"
    low, high = -(2**63), 2**64 - 1
    if kind is ElementKind.SIGNED and element_type.bits < 64:
        low, high = -(2 ** (element_type.bits - 1)), 2 ** (element_type.bits - 1) - 1
    elif kind is ElementKind.UNSIGNED and element_type.bits < 64:
        low, high = 0, 2**element_type.bits - 1
    value = int(text) - 2**64 * (2**63 <= int(text) < 2**64)  # XLA reads every integer as an s64.
    return None if low <= value <= high else f"{shown} is outside the range of {element_type}, {low} to {high}"


def _float_fault(text: str, element_type: ElementType, *, rounds: bool) -> str | None:
    shown = shorten(text, 30)
    if special := _SPECIAL.fullmatch(text):
        has_payloads = not element_type.name.endswith(("fn", "fnuz", "fnu"))
        payload = int(special[1], 16) if special[1] else _QUIET_NAN
        fits = payload == _QUIET_NAN or (has_payloads and 0 < payload < 2**element_type.mantissa_bits)
        return None if fits else f"the payload of {shown} does not fit {element_type}"
    if not _DECIMAL.fullmatch(text):
        return f"{shown} is no value of {element_type}, which takes numbers, inf and nan"
    if _INTEGER.fullmatch(text) and not -(2**63) <= int(text) < 2**64:
        return f"{shown} does not fit in 64 bits; write it with an exponent"
    value, largest = float(text), element_type.largest
    if element_type.name == "f8e8m0fnu" and value <= 0:
        return f"{shown} is outside the range of {element_type}, which holds only positive powers of two"
    if element_type.name == "f8e5m3fnu" and value < 0:
        return f"{shown} is outside the range of {element_type}, which has no sign"
    # Values up to half a step past the largest still round to it.
    half_step = rounds * 2.0 ** (int(largest).bit_length() - element_type.mantissa_bits - 2)
    overflows = abs(value) > largest and abs(value) >= largest + half_step + (element_type.name == "f8e4m3fn") * 1e-9
    if abs(value) == float("inf") or (overflows and element_type.name not in _SATURATING):
        return f"{shown} is outside the range of {element_type}, whose largest value is {largest:g}"
    return None


def _nesting_fault(skeleton: str, shape: Shape) -> str | None:
    element = "(xx)" if shape.element_type.is_complex else "x"
    expected = element
    for size in reversed(shape.dims):
        expected = "{" + expected * min(size, len(skeleton) // len(expected) + 1) + "}"
    if skeleton == expected:
        return None
    if shape.rank and skeleton.startswith("{") and skeleton.endswith(".}"):
        written = skeleton[:-1].replace(".", "")
        if expected.startswith(written) or (set(written[1:]) == {"x"} and len(written) <= shape.element_count + 1):
            return None
        return f"the values before '...' are not the start of a literal of {shape}"
    if skeleton == element == "x" and shape.element_count:
        return None  # XLA lets one bare value stand for an array of any size.
    elements = skeleton.replace(element, "e")
    if stray := re.search(r"[^e{}]", elements):
        if stray[0] == ".":
            return "'...' stands for all of an array's data, as in {...}"
        form = "pairs such as (1, 0)" if shape.element_type.is_complex else "plain values, without round brackets"
        return f"the elements of {shape} are {form}"
    return _counting_fault(elements, shape) or f"the literal is not one value of shape {shape}"


def _counting_fault(skeleton: str, shape: Shape) -> str | None:
    seen: list[int] = []
    for run in re.findall(r"[{}]|e+", skeleton):
        if run == "}" and seen:
            size, found = shape.dims[len(seen) - 1], seen.pop()
            if found != size:
                items = count(found, "item")
                return f"dimension {len(seen)} of {shape} has size {size}, but the literal has {items} there"
        elif (depth := len(seen) + (run == "{")) > shape.rank or (run[0] == "e" and depth < shape.rank):
            return f"{shape} needs {count(shape.rank, 'level')} of braces, but the literal has {depth}"
        else:
            if seen:
                seen[-1] += len(run)
            if run == "{":
                seen.append(0)
    return None
