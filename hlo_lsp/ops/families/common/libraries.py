"""What custom calls cost: libraries by their configuration, kernels by their own estimate, and markers nothing."""

import math
import re
from typing import Any

from hlo_lsp.ir.dimension_numbers import Factor
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ops.costs import MULTIPLY_ADD, Cost, Job, content_bytes, free
from hlo_lsp.ops.families.common.factorizations import (
    cholesky_flops,
    householder_flops,
    lu_flops,
    triangular_solve_flops,
)
from hlo_lsp.ops.families.common.products import convolution_flops, dot_flops, ragged_dot_flops

_IS_MARKER = re.compile(
    r"Sharding|SPMDFullToShardShape|SPMDShardToFullShape|xla\.sdy\.(?!ManualComputation)\w+|LayoutConstraint"
    r"|annotate_device_placement|__xla_internal_call_marker_\w+|AllocateBuffer|CreateBuffer|Pin|Unpin"
    r"|ConcatBitcast|AssumeGatherIndicesInBound|NopReturnToken"
)
_MOVES_DATA = re.compile(r"MoveTo(?:Host|Device)|__cudnn\$convReorderFilter\w*|(?:cu|hip)_lu_pivots_to_permutation")
_SOLVER = re.compile(
    r"(?:(?:lapack|blas)_[sdcz]|(?:cu|hip)(?:solver|blas)_|__cu(?:solver|blas)\$)"
    r"(potrf|cholesky|getrf|geqrf|orgqr|ungqr|trsm|triangularSolve)(?:_batched)?(?:_ffi)?"
)
_LIBRARIES = ("__cublas", "__cudnn", "__onednn")
_ESTIMATED = re.compile(r"(flops|transcendentals|bytes_accessed)(?:\\+(?:x?22)?|[\"'])*\s*[=:]\s*[\"']?(\d{1,30})")


def custom_call_cost(job: Job) -> Cost | None:
    target = job.attributes.get("custom_call_target", str) or ""
    if _IS_MARKER.fullmatch(target):
        return free(job)
    if _MOVES_DATA.fullmatch(target):
        return Cost()
    if solver := _SOLVER.fullmatch(target):
        return Cost(_solver_flops(solver[1], job), writes=_without_workspace(job.result))
    if target.startswith(_LIBRARIES):
        return Cost(_library_flops(target, job), writes=_without_workspace(job.result))
    return _own_estimate(job)


def _solver_flops(routine: str, job: Job) -> int:
    """Returns the FLOPs of one of LAPACK's direct routines. Those that iterate, as for eigenvalues, have no count."""
    matrices = job.first_result
    if routine in ("potrf", "cholesky"):
        return cholesky_flops(matrices)
    if routine == "getrf":
        return lu_flops(matrices)
    if routine == "geqrf":
        return householder_flops(matrices, min(matrices.dims[-2:]))
    if routine in ("orgqr", "ungqr"):
        return householder_flops(matrices, job.operands[-1].dims[-1])
    # Older versions of JAX pass sizes and flags as scalars before the matrices.
    triangles, *_ = (operand for operand in job.operands if not operand.is_scalar)
    return triangular_solve_flops(triangles, matrices)


def _library_flops(target: str, job: Job) -> int | None:
    """Returns the FLOPs of the products, without any scaling, bias or activation that the library adds."""
    config, result = job.backend_config, job.first_result
    first, second, *_ = *job.operands, job.result
    routine = target.partition("$")[2]
    if routine == "lt$groupedMatmul":
        if (numbers := _field(config, "ragged_dot_dimension_numbers")) is None:
            return None
        batch, contracting, group = (_numbers(numbers, f"rhs_{role}") for role in ("batch", "contracting", "group"))
        return ragged_dot_flops(first, second, Factor(batch, contracting, group=group))
    if routine.startswith(("gemm", "lt$matmul")):
        numbers = _field(config, "dot_dimension_numbers")
        return dot_flops(first, _numbers(numbers, "lhs_contracting"), result) if numbers else None
    if routine in ("matmul", "blockScaledDot"):
        return dot_flops(first, [-2 if _field(config, "transpose_a") else -1], result)
    if routine == "convBackwardInput":
        return convolution_flops(result, second, first, job.attributes)
    if routine == "convBackwardFilter":
        return convolution_flops(first, result, second, job.attributes)
    if routine.startswith("conv"):
        return convolution_flops(first, second, result, job.attributes)
    return _attention_flops(job, is_backward="Backward" in routine) if routine.startswith("fmha") else None


def _attention_flops(job: Job, is_backward: bool) -> int | None:
    """Returns the FLOPs as if nothing were masked. The backward pass doubles each product, and repeats the first."""
    scores = _field(_field(job.backend_config, "intermediate_tensor_shape"), "dimensions")
    if not scores:
        return None
    output = job.operands[4] if is_backward else job.first_result
    key_width, value_width = job.operands[0].dims[-1], output.dims[-1]
    width = 3 * key_width + 2 * value_width if is_backward else key_width + value_width
    return MULTIPLY_ADD * math.prod(map(int, scores)) * width


def _without_workspace(result: Shape) -> int:
    """Returns the result's bytes without the library's scratch memory, which is a last element of bytes."""
    *outputs, last = result.elements or (result,)
    is_workspace = outputs and last.rank == 1 and str(last.element_type) in ("u8", "s8")
    return content_bytes(result) - (content_bytes(last) if is_workspace else 0)


def _own_estimate(job: Job) -> Cost | None:
    """Returns a Pallas kernel's `cost_estimate`, which is JSON for a TPU, and inside MLIR's attributes for a GPU."""
    config = job.backend_config
    estimate = _field(config, "cost_estimate") or str(config).partition("cost_estimate_json")[2]
    found = {name: int(number) for name, number in _ESTIMATED.findall(str(estimate))}
    if "flops" not in found or "bytes_accessed" not in found:
        return None
    return Cost(found["flops"], found.get("transcendentals", 0), bytes=found["bytes_accessed"])


def _numbers(config: Any, role: str) -> tuple[int, ...]:
    return tuple(map(int, _field(config, f"{role}_dimensions") or ()))


def _field(config: Any, name: str) -> Any:
    """Returns the field at any depth, and in either spelling of protobuf's JSON: versions of XLA differ in both."""
    spellings = (name, re.sub(r"_(.)", lambda letter: letter[1].upper(), name))
    records = [config]
    for record in records:
        if isinstance(record, dict):
            if key := next((key for key in spellings if key in record), None):
                return record[key]
            records += record.values()
    return None
