"""Builds shapes and attribute values as Lark reduces: one method for each rule of the grammar."""

from typing import Any

from hlo_lsp.ir import attributes as values
from hlo_lsp.ir import devices, shapes, shardings, windows
from hlo_lsp.ir.elements import ELEMENT_TYPES, ElementKind, element_type
from hlo_lsp.ir.layouts import COMBINED, WHOLE, Layout
from hlo_lsp.syntax import records
from hlo_lsp.syntax.tokens import Lexeme, Malformed, integer_in, string_in

Children = list[Any]

_LAYOUT_DETAILS = {
    "D": "", "T": "tiles", "L": "tail_alignment", "#": "index_type", "*": "pointer_type", "E": "element_bits",
    "S": "memory_space", "SC": "splits", "P": "physical_shape", "M": "metadata_bytes",
}  # fmt: skip


class ShapeBuilder:
    def integer(self, children: Children) -> int:
        return integer_in(children[0])

    def items(self, children: Children) -> tuple[object, ...]:
        return tuple(children)

    def tuple_shape(self, children: Children) -> shapes.Shape:
        return shapes.tuple_of(children)

    def buffer_shape(self, children: Children) -> shapes.Shape:
        return shapes.buffer_of(children[0])

    def array_shape(self, children: Children) -> shapes.Shape:
        name, dimensions, details = children
        if any(size < 0 and size != shapes.UNBOUNDED for size, _ in dimensions):
            raise Malformed("this shape has a dimension of negative size", name)
        sizes, dynamic = zip(*dimensions, strict=True) if dimensions else ((), ())
        return shapes.array(element_type(name.text), sizes, dynamic, details and _layout(name, *details))

    def static_dimension(self, children: Children) -> tuple[int, bool]:
        return children[0], False

    def bounded_dimension(self, children: Children) -> tuple[int, bool]:
        return children[0], True

    def unbounded_dimension(self, _: Children) -> tuple[int, bool]:
        return shapes.UNBOUNDED, True

    def levels(self, _: Children) -> tuple[str, object]:
        return "D", None

    def tiles(self, children: Children) -> tuple[str, object]:
        return "T", tuple(children)

    def combined_size(self, _: Children) -> int:
        return COMBINED

    def whole_size(self, _: Children) -> int:
        return WHOLE

    def splits(self, children: Children) -> tuple[str, object]:
        return "SC", tuple(children)

    def physical_shape(self, children: Children) -> tuple[str, object]:
        return "P", children[0].text()

    def layout_number(self, children: Children) -> tuple[str, object]:
        return children[0].text, children[2]

    def layout_type(self, children: Children) -> tuple[str, object]:
        if children[2].text not in ELEMENT_TYPES or element_type(children[2].text).kind is not ElementKind.UNSIGNED:
            raise Malformed("expected an unsigned integer type", children[2])
        return children[0].text, children[2].text

    def unknown_detail(self, children: Children) -> tuple[str, object]:
        return "", children[0].text

    dimensions = layout = tile = split = items


def _layout(name: Lexeme, order: tuple[int, ...], *details: tuple[str, Any]) -> Layout:
    letters = [letter for letter, _ in details if letter]
    if letters != [letter for letter in _LAYOUT_DETAILS if letter in letters]:
        raise Malformed(f"a layout's details come once each, in the order {' '.join(_LAYOUT_DETAILS)}", name)
    known = {_LAYOUT_DETAILS[letter]: value for letter, value in details if letter not in ("", "D")}
    return Layout(order, unknown="".join(text for letter, text in details if not letter), **known)


class ValueBuilder(ShapeBuilder):
    def first(self, children: Children) -> object:
        return children[0]

    def bulk(self, _: Children) -> values.Bulk:
        return values.BULK

    def string(self, children: Children) -> str:
        return string_in(children[0])

    def decimal(self, children: Children) -> float:
        return float(children[0].text)

    def word(self, children: Children) -> bool | values.Word:
        text = children[0].text
        return text == "true" if text in ("true", "false") else values.Word(text)

    def opaque(self, children: Children) -> values.Opaque:
        return values.Opaque(self.raw_braces(children))

    def raw_braces(self, children: Children) -> str:
        first, last = children[0], children[-1]
        return str(first.source[first.start : last.end])

    def field(self, children: Children) -> tuple[str, object]:
        return children[0].text[:-1], children[1]

    def record(self, children: Children) -> values.Record:
        return values.Record(tuple(children))

    def window(self, children: Children) -> object:
        return records.window(children)

    def dim_labels(self, children: Children) -> object:
        return records.dim_labels(children[0].text)

    def padding(self, children: Children) -> windows.Padding:
        amounts = ([integer_in(children[0], n) for n in part.split("_")] for part in children[0].text.split("x"))
        return windows.Padding(tuple(windows.PadAmounts(*numbers) for numbers in amounts))

    def slices(self, children: Children) -> windows.Slices:
        return windows.Slices(tuple(children))

    def slice_range(self, children: Children) -> windows.SliceRange:
        return windows.SliceRange(*children)

    def typed_array(self, children: Children) -> values.TypedLiteral:
        shape, data = children
        return values.TypedLiteral(((shape, data if isinstance(data, str) else data.text),))

    def typed_literal(self, children: Children) -> values.TypedLiteral:
        return values.TypedLiteral(tuple(array for child in children for array in child.arrays))

    def aliases(self, children: Children) -> values.Aliases:
        return values.Aliases(tuple(children))

    def alias(self, children: Children) -> values.Alias:
        output, source, index, kind = children
        if kind and kind.text not in ("may-alias", "must-alias"):
            raise Malformed("expected may-alias or must-alias", kind)
        return values.Alias(output, source, index, kind.text if kind else "")

    def donors(self, children: Children) -> values.Donors:
        return values.Donors(tuple(children))

    def entry_layout(self, children: Children) -> values.Signature:
        return values.Signature(tuple(children[:-1]), children[-1])

    def origin(self, children: Children) -> values.Origin:
        tree, call_hierarchy = children
        if call_hierarchy == "":  # The newer way to write [synthetic_call].
            return values.Origin(None)
        return values.Origin(() if tree is None else tuple(_leaf_indices(tree)))

    def synthetic_origin(self, _: Children) -> values.Origin:
        return values.Origin(None)

    def debug_entry(self, children: Children) -> values.Invalid | None:
        return next(filter(None, map(records.debug_fault, children[1:])), None)

    def debug_table(self, children: Children) -> values.Invalid | values.Bulk:
        return next(filter(None, children), values.BULK)

    braced = ShapeBuilder.items
    metadata = backend_config = first
    foreign_braces = opaque
    dense_data = raw_braces
    original_array = bulk


def _leaf_indices(tree: object) -> list[shapes.ShapeIndex]:
    if not isinstance(tree, tuple):
        return [()]
    return [(step, *index) for step, branch in enumerate(tree) for index in _leaf_indices(branch)]


class DeviceBuilder(ValueBuilder):
    def listed_groups(self, children: Children) -> devices.ListedGroups:
        return devices.ListedGroups(tuple(children))

    def iota_groups(self, children: Children) -> devices.IotaGroups:
        return devices.IotaGroups(*children)

    def mesh_groups(self, children: Children) -> devices.MeshGroups:
        return devices.MeshGroups(*children)

    def device_iota(self, children: Children) -> devices.DeviceIota:
        """Builds a device list. A permutation that is left out is empty, unless there is only one dimension."""
        dims, *transposition = children
        if transposition and len(dims) == 1:
            raise Malformed("a device list of one dimension takes no T(...)", transposition[0])
        if len(dims) == 1:
            return devices.DeviceIota(dims, (0,))
        return devices.DeviceIota(dims, transposition[1] if transposition else ())

    def mesh(self, children: Children) -> devices.Mesh:
        return devices.Mesh(children[0], children[1])

    def maximal_mesh(self, children: Children) -> devices.Mesh:
        return devices.Mesh((), (children[0],), is_maximal=True)

    def axis(self, children: Children) -> devices.Axis:
        return devices.Axis(children[0], (children[1], children[2]) if children[1:] else None)

    def tuple_sharding(self, children: Children) -> object:
        invalid = next((child for child in children if isinstance(child, values.Invalid)), None)
        return invalid or shardings.TupleSharding(tuple(children))

    def tiled_sharding(self, children: Children) -> object:
        fields = _merged(children)
        kinds = frozenset(part["kind"] for part in children if "kind" in part)
        fields.pop("kind", None)
        if not kinds and len({part["subgroups"] for part in children if part.get("subgroups")}) > 1:
            return values.Invalid("a sharding takes last_tile_dim_replicate or last_tile_dims, but not both")
        return fields.get("invalid") or shardings.TiledSharding(kinds, **fields)

    def sharding_kind(self, children: Children) -> dict[str, object]:
        return {"kind": children[0].text}

    def single_device(self, children: Children) -> dict[str, object]:
        return {"devices": (children[0],)}

    def tile_assignment(self, children: Children) -> dict[str, object]:
        return {"tiles": children[0], "devices": children[1]}

    def replicated_subgroup(self, _: Children) -> dict[str, object]:
        return {"subgroups": ("replicated",)}

    def subgroups(self, children: Children) -> dict[str, object]:
        return {"subgroups": tuple(kind.text for kind in children)}

    def shard_group(self, children: Children) -> dict[str, object]:
        return {"group": (children[0].text, children[1])}

    def sharding_metadata(self, children: Children) -> dict[str, object]:
        faults = [fault for record in children[1:] if (fault := records.metadata_fault(record))]
        return {"invalid": faults[0]} if faults else {}

    def named_sharding(self, children: Children) -> object:
        mesh, *parts = children
        if not (any(parts) or mesh.is_maximal):
            return values.Invalid("a mesh is followed by the axes of each dimension, or by replicated or manual")
        fields = _merged(parts)
        if mesh.is_maximal and fields and not any(fields.values()):
            return values.Invalid("a single device is followed by nothing but metadata")
        if fields.get("manual", ()) is None and not (mesh.axes or mesh.is_maximal):
            return values.Invalid("a manual sharding needs a mesh with at least one axis")
        every_axis = tuple(devices.Axis(name) for name, _ in mesh.axes)
        fields = {name: every_axis if value is None else value for name, value in fields.items()}
        return fields.get("invalid") or shardings.NamedSharding(mesh, **fields)

    def dimension_shardings(self, children: Children) -> dict[str, object]:
        return {"dimensions": tuple(children)}

    def dimension_sharding(self, children: Children) -> shardings.DimensionSharding:
        for child in children[:-1]:
            if isinstance(child, Lexeme):
                raise Malformed("'?' comes last among a dimension's axes", child)
        axes = tuple(child for child in children if isinstance(child, devices.Axis))
        return shardings.DimensionSharding(axes, len(axes) < len(children))

    def special_axes(self, children: Children) -> dict[str, object]:
        key, reduction, axes = children
        kind = key.text.rstrip("= \t\n")
        fields = {kind: () if kind == "replicated" and axes is None else axes}
        return fields | ({"reduction": reduction.text} if reduction else {})

    def domain_field(self, children: Children) -> tuple[str, object]:
        return self.field(children) if children[1:] else ("kind", children[0])

    def domain(self, children: Children) -> object:
        if sorted(name for name, _ in children) != ["entry", "exit", "kind"]:
            return values.Invalid("a domain has kind, entry and exit, once each")
        invalid = next((value for _, value in children if isinstance(value, values.Invalid)), None)
        return invalid or shardings.Domain(**dict(children))

    tiling_part = ValueBuilder.first


def _merged(parts: Children) -> dict[str, Any]:
    return {name: value for part in parts for name, value in part.items()}
