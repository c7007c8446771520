"""A GPU's kernel asks for more shared memory than a block of threads can have."""

import re
from typing import NamedTuple

from hlo_lsp.frameworks.framework import Framework
from hlo_lsp.inputs.messages.amounts import amount_after
from hlo_lsp.inputs.messages.kind import Conclusion, MessageKind
from hlo_lsp.text.wording import byte_size, sentences


class _Sizes(NamedTuple):
    requested: int | None
    available: int | None
    is_xlas_kernel: bool
    """XLA names the fusion where it has written the kernel itself."""


def _facts(text: str) -> _Sizes:
    return _Sizes(amount_after("requested:? ", text), amount_after("available:? ", text), "context: [Fusion" in text)


def _conclude(sizes: _Sizes, _: Framework) -> Conclusion:
    requested, available, is_xlas_kernel = sizes
    figures = (
        f": {byte_size(requested)}, where a block may have {byte_size(available)}" if requested and available else ""
    )
    lack = f"A kernel needs too much shared memory{figures}."
    cause = "That is on the GPU's chip and is not its main memory, so sharding and donation do not help."
    own = "If the kernel is written in Pallas or Triton, give it smaller blocks or fewer stages (num_stages)."
    xlas = "XLA wrote this kernel itself; if it is a product, XLA_FLAGS=--xla_gpu_enable_triton_gemm=false avoids it."
    return Conclusion([sentences(lack, cause, xlas if is_xlas_kernel else own)], is_settled=True)


SHARED_MEMORY = MessageKind(re.compile("Shared memory size limit exceeded"), _facts, _conclude, is_error=True)
