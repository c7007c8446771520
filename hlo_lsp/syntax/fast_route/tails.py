"""What follows an instruction's operands, on the fast route.

Few tails repeat exactly, but most do once their metadata, callee and channel are taken out.
"""

from typing import NamedTuple

from hlo_lsp.ir.attributes import BULK, NO_ATTRIBUTES, Alias, Aliases, Attributes, Names
from hlo_lsp.ir.shardings import TiledSharding, TupleSharding
from hlo_lsp.ir.windows import SliceRange, Slices
from hlo_lsp.syntax.builder import stored
from hlo_lsp.syntax.fast_route.patterns import (
    CURLY,
    INDEX,
    NAME,
    NUMBER,
    NUMBERS,
    RAW_STRING,
    ROUND,
    SHAPE,
    STRING,
    ascii_pattern,
    list_of,
    numbers,
)
from hlo_lsp.syntax.fast_route.shapes import ELEMENTS, signature_of
from hlo_lsp.syntax.memo import Memo
from hlo_lsp.syntax.parser import pattern, read_piece
from hlo_lsp.syntax.records import METADATA_NUMBERS, METADATA_STRINGS
from hlo_lsp.syntax.statements import CalleeName
from hlo_lsp.text.names import BARE_NAME

_Pair = tuple[str, object]

# In XLA's own order, which also makes sure that no field is repeated.
_FIELDS = [
    *(f"{name}={STRING}" for name in METADATA_STRINGS[:3]),
    *(rf"{name}=-?\d{{1,9}}+" for name in METADATA_NUMBERS[:-1]),
    *(f"{name}={STRING}" for name in METADATA_STRINGS[3:]),
    r"stack_frame_id=\d{1,9}+",
    r"scheduler_cost_us=\d{1,9}+(?:\.\d++)?(?:e[-+]\d\d)?",
    f"scheduler_cost_source={STRING}",
]
_IN_ORDER = "".join(rf"(?:{field}(?: |(?=\}})))?+" for field in _FIELDS)
# The two that JAX usually writes are tried first.
_METADATA_FIELDS = rf'(?:op_name="[^"\\]*+"(?: stack_frame_id=\d{{1,9}}+|)|{_IN_ORDER})(?=\}})'
PLAIN_METADATA = ascii_pattern(rf", metadata=\{{{_METADATA_FIELDS}\}}")
_UP_TO_METADATA = rf'(?:[^{{"]++|(?<!, metadata=){CURLY}|{RAW_STRING})*+(?<=, metadata=)\{{'
_METADATA = ascii_pattern(rf"({_UP_TO_METADATA}){_METADATA_FIELDS}")
_VALUE = rf'(?:[^,"{{\[( /]++|{CURLY}|{RAW_STRING}|\[[^\]]*+\]|\([^()]*+\)| (?=\{{)|, (?=device_ids=))++'
_ATTRIBUTES = ascii_pattern(rf", ({BARE_NAME}={_VALUE})|.+")
_CALLEE = ascii_pattern(rf"{pattern('CALLEE_KEY')}{NAME}")
_NAME_LIST = ascii_pattern(rf"(?:{pattern('CALLEES_KEY')}|{pattern('PREDECESSORS_KEY')})\{{{NAME}(?:, {NAME})*+\}}")
_BACKEND_CONFIG = ascii_pattern(rf"backend_config=(?:{STRING}|{CURLY})")
PLAIN_BACKEND_CONFIG = ascii_pattern(rf", backend_config=(?:{STRING}|{CURLY})")
_CALLEE_NAME = ascii_pattern(rf", (?:to_apply|calls)=({NAME})(?=, |$)")
_CHANNEL = ascii_pattern(r", channel_id=([1-9]\d{0,8}+)(?=, |$)")

_INTEGERS = ascii_pattern(rf"{NUMBER}|\{{{NUMBERS}\}}")
_FLAGS = ascii_pattern(r"\{(?:true|false)(?:,true|,false)*+\}")
_ENTRY_LAYOUT = ascii_pattern(rf"\{{({ROUND})->({SHAPE})\}}")
_SHARDINGS = list_of(rf"{INDEX}(\{{[^{{}}]++\}})")
_RANGES = list_of(rf"\[({NUMBER}:{NUMBER}(?::{NUMBER})?)\]")
_ALIASES = list_of(rf"\{{({NUMBERS})\}}: \(({NUMBER}), \{{({NUMBERS})\}}, (may-alias|must-alias)\)")


class Tail(NamedTuple):
    attributes: Attributes
    callees: tuple[CalleeName, ...]
    predecessors: tuple[str, ...]


@Memo
def tail_of(text: str) -> Tail | None:
    metadata = _METADATA.match(text)
    return _bare_tail[metadata[1] + text[metadata.end() :]] if metadata else _with_channel(text)


def _with_channel(text: str) -> Tail | None:
    if (channel := _CHANNEL.match(text)) and channel[1] != "1":
        tail = _with_callee(f", channel_id=1{text[channel.end() :]}")
        if tail and not tail.attributes.repeated:
            return Tail(tail.attributes.on_channel(int(channel[1])), tail.callees, tail.predecessors)
    return _with_callee(text)


_bare_tail = Memo(_with_channel)


def _with_callee(text: str) -> Tail | None:
    if (callee := _CALLEE_NAME.search(text)) and "=_" not in text and "=%_" not in text:
        tail = _exact_tail[f"{text[: callee.start(1)]}_{text[callee.end(1) :]}"]
        # What was taken out may have been part of a string.
        if tail and len(tail.callees) == 1 and tail.callees[0].name == "_":
            named = CalleeName(tail.callees[0].attribute, callee[1].removeprefix("%"))
            return Tail(tail.attributes, (named,), tail.predecessors)
    return _exact_tail[text]


@Memo
def _exact_tail(text: str) -> Tail | None:
    pairs: list[_Pair | None] = []
    callees: list[CalleeName] = []
    predecessors: list[str] = []
    for piece in _ATTRIBUTES.findall(text.rstrip(" \t")):
        name, _, value = piece.partition("=")
        if _CALLEE.fullmatch(piece) or _NAME_LIST.fullmatch(piece):
            names = value.strip("{}").replace("%", "").split(", ")
            if name == "control-predecessors":
                predecessors += names
            else:
                callees += (CalleeName(name, callee) for callee in names)
            pairs.append((name, Names(len(names))))
        else:
            pairs.append((name, BULK) if _BACKEND_CONFIG.fullmatch(piece) else _attribute[piece])
    if None in pairs:
        return None
    return Tail(Attributes(filter(None, pairs)) if pairs else NO_ATTRIBUTES, tuple(callees), tuple(predecessors))


@Memo
def _attribute(text: str) -> _Pair | None:
    name, _, value = text.partition("=")
    if (plain := _plain_value(name, value)) is not None:
        return name, plain
    pair = read_piece(text, "attribute")
    # Names belong to the statement, which only Lark's route then gives them to.
    if pair is None or pair[0].type == "CALLEE_KEY":
        return None
    return None if isinstance((kept := stored(*pair))[1], Names) else kept


def _plain_value(name: str, value: str) -> object | None:
    """Reads only numbers, which seldom repeat, and the lists that are as long as a module has parameters."""
    if _INTEGERS.fullmatch(value) and value != "0" and _attribute[f"{name}=0"]:
        return int(value) if value.isdigit() else numbers(value[1:-1])
    if _FLAGS.fullmatch(value) and _attribute[f"{name}=0"]:
        return tuple(flag == "true" for flag in value[1:-1].split(","))
    if name == "sharding" and value[:2] + value[-2:] == "{{}}":
        pairs = [_attribute[f"sharding={leaf}"] for leaf in _SHARDINGS.findall(value[1:-1])]
        leaves = tuple(pair[1] for pair in pairs if pair and isinstance(pair[1], TiledSharding))
        return TupleSharding(leaves) if len(leaves) == len(pairs) else None
    if name == "slice" and value[:1] + value[-1:] == "{}" and all(ranges := _RANGES.findall(value[1:-1])):
        return Slices(tuple(SliceRange(*map(int, bounds.split(":"))) for bounds in ranges))
    if name == "entry_computation_layout" and (found := _ENTRY_LAYOUT.fullmatch(value)):
        return signature_of(ELEMENTS.findall(found[1][1:-1]), found[2])
    if name == "input_output_alias" and value[:2] + value[-2:] == "{  }":
        aliases = _ALIASES.findall(value[2:-2])
        if all(kind for *_, kind in aliases):
            return Aliases(tuple(Alias(numbers(out), int(n), numbers(index), kind) for out, n, index, kind in aliases))
    return None
