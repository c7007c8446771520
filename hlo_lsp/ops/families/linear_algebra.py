"""Opcodes that factor matrices and solve equations."""

from hlo_lsp.ir.comparison import same_size
from hlo_lsp.ir.elements import INEXACT
from hlo_lsp.ir.shapes import Shape
from hlo_lsp.ops import codes
from hlo_lsp.ops.attributes import BOOL, one_of, optional, required
from hlo_lsp.ops.costs import Cost, Job, bytes_of
from hlo_lsp.ops.families.common.factorizations import cholesky_flops, triangular_solve_flops
from hlo_lsp.ops.operation import Operand, Operation
from hlo_lsp.ops.registry import opcode
from hlo_lsp.ops.traits import Route, routes

_LOWER = optional(BOOL, "Whether the lower triangle is used, rather than the upper.")


def _square_matrices(op: Operation) -> Operand:
    a = op.array_operand(0)
    op.check_kind(a, INEXACT)
    if a.shape.rank < 2 or not same_size(*a.shape.dims[-2:]):
        message = f"{op.opcode} needs square matrices in the last two dimensions, but {a.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, a)
    return a


def _cholesky_cost(job: Job) -> Cost:
    """Returns the cost of a factorization that touches only one triangle."""
    half = bytes_of(job.result) // 2
    return Cost(cholesky_flops(job.result), reads={0: half}, writes=half)


@opcode("cholesky", "a", {"lower": _LOWER}, section="cholesky", infers_shape=True, cost=_cholesky_cost)
def cholesky(op: Operation) -> Shape:
    """Factors each positive definite matrix into a triangular matrix and its conjugate transpose."""
    return _square_matrices(op).shape


def _solve_cost(job: Job) -> Cost:
    a, b = job.operands
    return Cost(triangular_solve_flops(a, b), reads={0: bytes_of(a) // 2})


@opcode(
    "triangular-solve",
    "a, b",
    {
        "left_side": optional(BOOL, "Whether to solve a * x = b, rather than x * a = b."),
        "lower": _LOWER,
        "unit_diagonal": optional(BOOL, "Whether the diagonal of a is taken to be all ones."),
        "transpose_a": required(
            one_of("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"), "Whether a is transposed, or also conjugated, first."
        ),
    },
    section="triangularsolve",
    infers_shape=True,
    cost=_solve_cost,
    may_overwrite=routes(Route((), 1)),
)
def triangular_solve(op: Operation) -> Shape:
    """Solves a * x = b or x * a = b for x, where each matrix of a is triangular."""
    a, b = _square_matrices(op), op.array_operand(1)
    op.check_same_type(a, b, exactly=True)
    if a.shape.rank != b.shape.rank or a.shape.dims[:-2] != b.shape.dims[:-2]:
        message = f"triangular-solve needs matrices with the same batch dimensions, but {a.is_} and {b.is_}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, b, a)
    side, lines, dimension = ("left", "rows", -2) if op.flag("left_side") else ("right", "columns", -1)
    if not same_size(a.shape.dims[-1], b.shape.dims[dimension]):
        message = f"{a.is_} and stands on the {side}, so {b} needs {a.shape.dims[-1]} {lines}, but it is {b.shape}"
        op.fail(codes.OPERAND_SHAPE_MISMATCH, message, b, a)
    return b.shape
