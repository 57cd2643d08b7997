"""A memory-bounded cache of kernel matrix rows."""

from collections.abc import Callable

from fosmo.solvers.arrays import Floats
from fosmo.solvers.problem import Problem

MAX_KERNEL_BYTES = 512 << 20  # Per fit. It keeps a 50,000-row fit under 1 GB.
MAX_FULL_MATRIX_ROWS = 2000  # A full matrix of this size takes 32 MB, and about 30 ms to compute.


class RowCache(dict[int, Floats]):
    """`cache[i]` is row i of a square matrix, computed on first access. Eviction is first in, first out."""

    def __init__(self, compute_row: Callable[[int], Floats], row_count: int, max_bytes: int) -> None:
        self.compute_row = compute_row
        self.capacity = max(2, max_bytes // (8 * row_count))

    def __missing__(self, i: int) -> Floats:
        if len(self) >= self.capacity:
            del self[next(iter(self))]
        row = self[i] = self.compute_row(i)
        return row


KernelRows = RowCache | Floats


def build_kernel_rows(problem: Problem) -> KernelRows:
    """The full matrix for a small problem that uses sweeps, which read nearly every row; otherwise a cache.

    The full matrix is bit-identical to a batch's, because the paper's rule amplifies rounding differences.
    """
    if problem.method.uses_sweeps and len(problem.gram) <= MAX_FULL_MATRIX_ROWS:
        return problem.gram.compute_reproducible_matrix()
    return RowCache(problem.gram.compute_row, len(problem.gram), MAX_KERNEL_BYTES)
