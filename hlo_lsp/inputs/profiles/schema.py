"""The fields of XLA's `xplane.proto` and `hlo.proto` that are read, as classes of the protobuf library."""

from functools import cache
from typing import Any

# A field is a name, a number and a type; `*` makes it repeated. A map is its repeated entries.
_MESSAGES = {
    "Space": "planes 1 *Plane, errors 2 *string, warnings 3 *string",
    "Plane": "name 2 string, lines 3 *Line, event_kinds 4 *KindEntry, stat_names 5 *NameEntry, stats 6 *Stat",
    "Line": "name 2 string, timestamp_ns 3 int64, events 4 *Event",
    "Event": "kind 1 int64, offset_ps 2 int64, duration_ps 3 int64, stats 4 *Stat",
    "Stat": "name 1 int64, real 2 double, unsigned 3 uint64, signed 4 int64, text 5 string, data 6 bytes, ref 7 uint64",
    "KindEntry": "key 1 int64, value 2 Kind",
    "Kind": "name 2 string, stats 5 *Stat",
    "NameEntry": "key 1 int64, value 2 Name",
    "Name": "name 2 string",
    "Hlo": "module 1 Module",
    "Module": "computations 3 *Computation",
    "Computation": "instructions 2 *Instruction",
    "Instruction": "name 1 string, shape 3 Shape",
    "Shape": "element_type 2 int64, dimensions 3 *int64",
}


@cache
def _classes() -> dict[str, Any]:
    from google.protobuf import descriptor_pb2, message_factory

    field_class = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="xplane.proto", package="xplane")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, number, written in map(str.split, fields.split(",")):
            label = field_class.LABEL_REPEATED if written.startswith("*") else field_class.LABEL_OPTIONAL
            field, kind = message.field.add(name=name, number=int(number), label=label), written.lstrip("*")
            if kind in _MESSAGES:
                field.type, field.type_name = field_class.TYPE_MESSAGE, f".xplane.{kind}"
            else:
                field.type = getattr(field_class, f"TYPE_{kind.upper()}")
    return dict(message_factory.GetMessages([file]))


def message_class(name: str) -> Any:
    return _classes()[f"xplane.{name}"]


def parsed(message_name: str, data: bytes) -> Any:
    """Returns the message, or None where the data is no such message."""
    from google.protobuf.message import DecodeError

    try:
        return message_class(message_name).FromString(data)
    except DecodeError:
        return None
