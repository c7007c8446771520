"""Has XLA convert StableHLO and protos to HLO text."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.jaxlib import child
from hlo_lsp.inputs.jaxlib.formats import Format
from hlo_lsp.inputs.jaxlib.process import Complaint, Jaxlib, one_line

# XLA calls the MLIR text `-`. An operation without a location gets its line in there, which is no line of Python.
_LINE_OF_MLIR = re.compile(r', metadata=\{source_file="-"[\w =]*\}| source_file="-"(?: source_\w+=\d+)*')
# XLA prints this for StableHLO's `api_version = 0`, but its parser takes only the attribute's absence.
_NO_API_VERSION = ", api_version=API_VERSION_UNSPECIFIED"
# XLA converts no constant whose data lies elsewhere, so such a one passes as a custom call.
_RESOURCE = re.compile(
    rb"stablehlo\.constant dense_resource<[^>\n]*> :"
    rb'|"stablehlo\.constant"\(\) <?\{value = dense_resource<.*?\}>? : \(\) ->'
)
_RESOURCE_AS_CALL = b"stablehlo.custom_call @hlo_lsp.resource() : () ->"
_RESOURCE_IN_HLO = 'custom-call(), custom_call_target="hlo_lsp.resource"'
_UNBOUNDED = re.compile(r"(?m)^HloModule .*entry_computation_layout=.*[\[,]\?[\],].*")
POLYMORPHIC = "// hlo-lsp: allow-unbounded-dynamism"


class Convertible(NamedTuple):
    name: str
    """What messages call it."""
    data: bytes
    format: Format


def hlo_of_protos(protos: Sequence[bytes], settings: Settings | None = None) -> list[str]:
    return hlo_of([Convertible("a module's proto", proto, Format.PROTO) for proto in protos], settings)


def hlo_of(modules: Sequence[Convertible], settings: Settings | None = None) -> list[str]:
    """Returns the text of each module, from one child. Raises `NoAnswer` if any cannot be had."""
    if not modules:
        return []
    # No flag bears on a conversion, and XLA aborts on one that it does not know.
    environment = {name: value for name, value in os.environ.items() if name != "XLA_FLAGS"}
    with Jaxlib(f"converting {modules[0].name}", settings, environment) as jaxlib:
        return [_converted(module, jaxlib) for module in modules]


def _converted(module: Convertible, jaxlib: Jaxlib) -> str:
    try:
        if module.format is Format.PROTO:
            data = jaxlib.do(child.text_of_proto, _module_in(module.data))
        else:
            stablehlo = _RESOURCE.sub(_RESOURCE_AS_CALL, module.data.removeprefix(BOM_UTF8))
            data = jaxlib.do(child.text_of_stablehlo, stablehlo)
    except Complaint as complaint:
        words = one_line(re.sub(r"(?<!\S)-:(\d+):(\d+):", r"line \1, column \2:", str(complaint)))
        if b"jax.uses_shape_polymorphism" in module.data:
            words = f"it has symbolic dimensions, so lower the function with concrete shapes. XLA says: {words}"
        raise NoAnswer(f"XLA cannot convert {module.name}: {words}") from None
    text = _LINE_OF_MLIR.sub("", data.decode(errors="replace"))
    text = text.replace(_NO_API_VERSION, "").replace(_RESOURCE_IN_HLO, "constant({...})")
    return _UNBOUNDED.sub(rf"\g<0>\n{POLYMORPHIC}", text, count=1)


def _module_in(proto: bytes) -> bytes:
    """Returns the module of an `HloSnapshot` or an `HloProto`. Each has the next in its first field."""
    from google.protobuf.message import DecodeError
    from google.protobuf.wrappers_pb2 import BytesValue  # Any message, as far as its first field goes.

    with suppress(DecodeError):  # XLA will say so.
        for _ in range(2):
            # That is the tag of a first field, and no name starts with it.
            if (first := BytesValue.FromString(proto).value).startswith(b"\n"):
                proto = first
    return proto
