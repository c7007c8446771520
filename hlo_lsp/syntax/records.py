"""Values whose fields the grammar leaves open: metadata, layouts, windows, dimension labels and table rows."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from hlo_lsp.ir.attributes import Invalid, Opaque, Record, Word
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ir.windows import DimLabels, Window, WindowDimension
from hlo_lsp.text.wording import closest, count, did_you_mean, listing

METADATA_STRINGS = ("op_type", "op_name", "source_file", "deduplicated_name", "scheduling_name", "metadata_payload")
METADATA_NUMBERS = ("source_line", "source_end_line", "source_column", "source_end_column", "stack_frame_id")
WINDOW_FIELDS = ("size", "stride", "pad", "lhs_dilate", "rhs_dilate", "rhs_reversal")

_METADATA: dict[str, type] = {
    **dict.fromkeys(METADATA_STRINGS, str),
    **dict.fromkeys(METADATA_NUMBERS, int),
    "profile_type": tuple,
    "scheduler_cost_us": float,
    "scheduler_cost_source": str,
}
_DEBUG: dict[str, type] = {"log_mode": Word, "callback_id": object, "partitioned": bool, "op_id": object}
_WINDOW = dict.fromkeys(WINDOW_FIELDS, object)
_KINDS = {str: "a string", int: "an integer of 32 bits", float: "a number", tuple: "a list in braces"}
_SIZES = re.compile(r"-?\d{1,19}|\d{1,19}(?:x\d{1,19})+", re.A)
_PADS = re.compile(r"-?\d{1,19}_-?\d{1,19}(?:x-?\d{1,19}_-?\d{1,19})*", re.A)


def field_fault(fields: Sequence[tuple[str, object]], kinds: Mapping[str, type], owner: str) -> Invalid | None:
    """Returns the fault of the first field that is unknown, repeated or of the wrong kind."""
    uses = Counter(name for name, _ in fields)
    for name, value in fields:
        if name not in kinds:
            return Invalid(f"{owner} has no field {name[:100]}{did_you_mean(closest(name, kinds))}", is_unknown=True)
        if uses[name] > 1:
            return Invalid(f"{owner} gives {name} more than once")
        kind = kinds[name]
        too_wide = kind is int and isinstance(value, int) and not -(2**31) <= value < 2**31
        fits = kind in (object, type(value)) or (kind is float and type(value) is int)
        if too_wide or not fits:
            return Invalid(f"{name} in {owner} takes {_KINDS.get(kind, 'another kind of value')}")
    return None


def metadata_fault(record: Record) -> Invalid | None:
    if any(type(kind) is not int or not 0 <= kind <= 3 for kind in record.get("profile_type", tuple) or ()):
        return Invalid("profile_type in metadata lists numbers from 0 to 3", is_unknown=True)
    return field_fault(record.fields, _METADATA, "metadata")


def layout_fault(shapes: Iterable[Shape]) -> Invalid | None:
    """Returns the fault of the first field of a layout that XLA does not have."""
    fields = (leaf.layout.unknown for shape in shapes if not shape.is_readable for _, leaf in shape.leaves())
    name = next(filter(None, fields), "").partition("(")[0]
    return Invalid(f"a layout has no field {name[:100]}(...)", is_unknown=True) if name else None


def debug_fault(record: Record) -> Invalid | None:
    """Returns the first fault of an entry of a module's `debug_attributes`, whose fields may repeat."""
    owner = "an entry of debug_attributes"
    for name, value in record.fields:
        if fault := field_fault([(name, value)], _DEBUG, owner):
            return fault
        if name == "log_mode" and value not in (Word("default"), Word("fusion_debugger")):
            return Invalid("log_mode takes default or fusion_debugger", is_unknown=True)
        if name.endswith("_id") and type(value) is not int:
            return Invalid(f"{name} takes an integer")
    return None if record.fields else Invalid(f"{owner} needs at least one of {listing(_DEBUG, 'or')}")


def window(fields: Sequence[tuple[str, object]]) -> Window | Invalid:
    if fault := field_fault(fields, _WINDOW, "a window"):
        return fault
    given = {}
    for name, value in fields:
        text = value.text if isinstance(value, Opaque) else repr(value)
        if not (_PADS if name == "pad" else _SIZES).fullmatch(text):
            return Invalid(f"{name} in a window is written like {'1_1x0_2' if name == 'pad' else '3x3'}")
        given[name] = [[int(number) for number in part.split("_")] for part in text.split("x")]
    rank = len(given.get("size", ()))
    for name, parts in given.items():
        if len(parts) != rank:
            return Invalid(f"the window's size has {count(rank, 'dimension')}, but its {name} has {len(parts)}")
    defaults = {"stride": [1], "pad": [0, 0], "rhs_reversal": [0]}
    columns = [given.get(name, [defaults.get(name, [1])] * rank) for name in _WINDOW]
    return Window(
        tuple(
            WindowDimension(size[0], stride[0], pad[0], pad[1], base[0], dilation[0], reversal == [1])
            for size, stride, pad, base, dilation, reversal in zip(*columns, strict=True)
        )
    )


def dim_labels(text: str) -> DimLabels | Invalid:
    labels = dict(zip(("input", "kernel", "output"), re.split("_|->", text), strict=True))
    ranks = []
    for role, label in labels.items():
        named = label.replace("?", "")
        digits = sorted(filter(str.isdigit, named))
        if len(set(named)) < len(named):
            return Invalid(f"the {role}'s labels, {label[:100]}, name a dimension twice")
        if digits != [str(number) for number in range(len(digits))]:
            return Invalid(f"the {role}'s spatial labels must count up from 0, but are {listing(digits)}")
        ranks.append(len(digits))
    if len(set(ranks)) > 1:
        return Invalid(f"input, kernel and output need equally many spatial dimensions, but have {listing(ranks)}")
    return DimLabels(**labels)
