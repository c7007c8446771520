"""The FLOPs of factoring matrices and solving with them, by the leading terms of LAPACK Working Note 41.

An operation on complex numbers counts as one, as it does in a `dot`.
"""

import math

from hlo_lsp.ir.shapes import Shape


def cholesky_flops(matrices: Shape) -> int:
    return matrices.element_count * matrices.dims[-1] // 3


def lu_flops(matrices: Shape) -> int:
    return _elimination_flops(matrices, min(matrices.dims[-2:]))


def householder_flops(matrices: Shape, reflectors: int) -> int:
    """Returns the FLOPs of a QR factorization with that many reflectors, or of forming Q from them."""
    return 2 * _elimination_flops(matrices, reflectors)


def triangular_solve_flops(triangles: Shape, solutions: Shape) -> int:
    """Returns half the FLOPs of a product with the whole matrices."""
    return triangles.dims[-1] * solutions.element_count


def _elimination_flops(matrices: Shape, steps: int) -> int:
    """Returns a multiply-add for each element that is left at each step, where a step finishes a row and a column."""
    *batch, rows, columns = matrices.dims
    return math.prod(batch) * steps * (6 * rows * columns - 3 * steps * (rows + columns) + 2 * steps**2) // 3
