"""Has XLA's CPU compiler compile HLO text. jaxlib takes only StableHLO, so the text is translated to that and back."""

import math
import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hlo_lsp.analysis.devices import devices_of
from hlo_lsp.document.document import Document
from hlo_lsp.document.region import LiveRegion
from hlo_lsp.document.settings import Settings
from hlo_lsp.errors import NoAnswer
from hlo_lsp.inputs.jaxlib import child
from hlo_lsp.inputs.jaxlib.process import Complaint, Crash, Jaxlib, ending, one_line
from hlo_lsp.ir.shardings import NamedSharding, TiledSharding, TupleSharding
from hlo_lsp.module.graph import instructions_in

_OWN_TOOL = "hlo-lsp reduce FILE -- COMMAND shrinks it with a tool of your own, such as hlo-opt"
_NOT_XLAS_DOING = [-getattr(signal, name) for name in ("SIGKILL", "SIGTERM", "SIGINT") if hasattr(signal, name)]
_UNOPTIMIZED = 'take the dump named *before_optimizations.txt, or lowered.as_text("hlo")'


class Refusal(NamedTuple):
    message: str
    is_parsers: bool = False


class Untranslatable(NoAnswer):
    """The way through StableHLO has failed, which says nothing of what XLA would make of the module."""

    def __init__(self, reason: object) -> None:
        super().__init__(
            "jaxlib compiles only StableHLO, and this module does not survive the translation. That is no verdict of "
            f"XLA's on the module; {_OWN_TOOL}. The translation says: {one_line(reason)}"
        )


def require_compilable(region: LiveRegion) -> None:
    """Raises `NoAnswer` where one CPU's verdict on the module would mislead."""
    module, target = region.module, region.target.name
    name = module.name or "this module"
    shardings = (each.attributes.values.get("sharding") for each in instructions_in(module))
    if module.is_scheduled:
        raise NoAnswer(f"{name} is already optimized, and cannot be compiled again; {_UNOPTIMIZED}. {_OWN_TOOL}")
    if devices_of(module).number > 1 or any(map(_is_spread, shardings)):
        raise NoAnswer(
            f"{name} is for several devices, and only one CPU is compiled for; lower the function without its "
            f"shardings. {_OWN_TOOL}"
        )
    if target not in ("generic", "cpu"):
        raise NoAnswer(
            f"{name} is for the target {target}, and only the CPU is compiled for; lower the function with "
            f"JAX_PLATFORMS=cpu. {_OWN_TOOL}"
        )


def require_faithful(refusal: Refusal, original: LiveRegion, compiled: LiveRegion) -> None:
    """Raises `NoAnswer` where the refusal may be the translation's doing."""
    if errors := [error for error in compiled.errors() if not error.is_unknown]:
        raise Untranslatable(errors[0].message)
    if made := original.module.with_opcode("fusion", "bitcast"):
        raise NoAnswer(
            f"this module is partly optimized, as the {made[0].opcode} {made[0]} shows, and the translation through "
            f"StableHLO does not keep such instructions as they are. So this is no verdict of XLA's on it: "
            f"{one_line(refusal.message).rstrip('.')}. To compile it, {_UNOPTIMIZED}. {_OWN_TOOL}"
        )


def _is_spread(sharding: object) -> bool:
    match sharding:
        case TupleSharding(leaves):
            return any(map(_is_spread, leaves))
        case NamedSharding(mesh):
            return any(size > 1 for _, size in mesh.axes)
    return isinstance(sharding, TiledSharding) and math.prod(sharding.tiles) > 1


class Compiler:
    def __init__(self, jaxlib: Jaxlib) -> None:
        self._jaxlib = jaxlib
        try:
            self.version = jaxlib.do(child.start_compiler, b"").decode()
        except Complaint as complaint:
            flags = ", perhaps because of XLA_FLAGS" if os.environ.get("XLA_FLAGS") else ""
            raise NoAnswer(f"XLA's CPU compiler does not start{flags}: {one_line(complaint)}") from None

    def compile(self, text: str, dump: Path | None = None, deadline: float = math.inf) -> str | Refusal:
        """Returns the optimized module, or why there is none. Raises `Untranslatable` and `TimeoutError`."""
        try:
            stablehlo = self._stablehlo(text, deadline)
        except Complaint as complaint:
            return _refusal(complaint)._replace(is_parsers=True)
        try:
            folder = str(dump.absolute()) if dump else ""
            return self._jaxlib.do(child.compile_stablehlo, stablehlo, folder, deadline=deadline).decode()
        except Complaint as complaint:
            refusal = _refusal(complaint)
        self._translate(child.text_of_stablehlo, stablehlo, deadline)  # The way back may be what has failed.
        return refusal

    def as_compiled(self, text: str) -> LiveRegion:
        """Returns the module that XLA's passes start from. Its instructions have other names than in the text."""
        try:
            translated = self._translate(child.text_of_stablehlo, self._stablehlo(text, math.inf), math.inf)
        except Complaint as complaint:
            raise Untranslatable(complaint) from None
        return Document(translated.decode(errors="replace")).regions[0]

    def _stablehlo(self, text: str, deadline: float) -> bytes:
        """Raises `Complaint` only for XLA's parser."""
        proto = self._jaxlib.do(child.proto_of_text, text.encode(errors="replace"), deadline=deadline)
        return self._translate(child.stablehlo_of_proto, proto, deadline)

    def _translate(self, task: child.Task, data: bytes, deadline: float) -> bytes:
        try:
            return self._jaxlib.do(task, data, deadline=deadline)
        except Complaint as complaint:
            raise Untranslatable(complaint) from None


@contextmanager
def cpu_compiler(settings: Settings | None) -> Iterator[Compiler]:
    """Starts the compiler, which heeds `XLA_FLAGS` but for those that dump."""
    with Jaxlib("compiling", settings, os.environ) as jaxlib:
        yield Compiler(jaxlib)


def _refusal(complaint: Complaint) -> Refusal:
    if not isinstance(complaint, Crash):
        # A first line that only announces the cause, as the parser's does, would make all causes look alike.
        return Refusal(re.sub(r"\A(.*:) *\n\s*", r"\1 ", str(complaint).strip()))
    if complaint.status in _NOT_XLAS_DOING:
        raise NoAnswer(f"the compiler {ending(complaint.status)} from outside, as when the machine's memory runs out")
    return Refusal(f"XLA crashed, and {ending(complaint.status)}: {complaint.last_words or 'it gave no reason'}")
