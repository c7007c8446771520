"""Mosaic, which compiles Pallas's kernels for a TPU, has refused an operation."""

import re
from typing import NamedTuple

from hlo_lsp.analysis.provenance.sources import Frame, Source
from hlo_lsp.analysis.provenance.wording import frame_text
from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind
from hlo_lsp.text.wording import sentences, shorten

_FRAME = re.compile(r'(?:"([^"/]*)"\()?"([^"]+)":(\d{1,9}):\d')
_OPERATION = re.compile(r"MLIR operation involved:\s+(?:%\S+ = )?(.+)")
_NAME_AND_TYPES = re.compile(r'"?([\w.]+)"?.*? : (.*)')


class _Refusal(NamedTuple):
    frame: Frame | None
    operation: str


def _facts(text: str) -> _Refusal:
    location = text.partition("at location:")[2].partition("\n")[0]
    stack = tuple(Frame(file, int(line), function) for function, file, line in _FRAME.findall(location))
    operation = found[1] if (found := _OPERATION.search(text)) else ""
    parts = _NAME_AND_TYPES.match(operation)
    return _Refusal(Source("", stack).frame, f"{parts[1]} {parts[2]}" if parts else operation)


def _conclude(refusal: _Refusal, _: Framework) -> Conclusion:
    where = f", at {frame_text(refusal.frame)}" if refusal.frame else ""
    operation = f"Mosaic cannot compile {shorten(refusal.operation, 300)}." if refusal.operation else ""
    cause = f"The fault is inside a Pallas kernel{where}, so XLA's passes and dumps do not show it."
    return Conclusion([sentences(cause, operation)], is_settled=True)


MOSAIC = MessageKind(re.compile("Mosaic failed to compile"), _facts, _conclude, is_error=True)
