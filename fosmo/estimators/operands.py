"""Implementations of `KernelOperand` for sparse rows and for custom kernels."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_array
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from fosmo.solvers.arrays import Floats, Indices, Ints, iterate_blocks

SYMMETRY_TOL = 1e-4  # Relative to a kernel matrix's largest value. It allows for float32.


@dataclass(frozen=True, eq=False)
class SparseRows:
    matrix: Any
    squared_norms: Floats

    @classmethod
    def from_matrix(cls, X: Any) -> Self:
        matrix = csr_array(X, copy=True)
        matrix.sum_duplicates()
        return cls(matrix, row_norms(matrix, squared=True))

    @property
    def size(self) -> int:
        return 2 * self.matrix.nnz

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def __len__(self) -> int:
        return len(self.squared_norms)

    def __getitem__(self, rows: Indices) -> Self:
        is_all = isinstance(rows, slice) and rows == slice(None)
        return self if is_all else type(self)(self.matrix[rows], self.squared_norms[rows])

    def dot(self, other: Self) -> Floats:
        if len(self) < len(other):  # The second factor is converted, so it should be the smaller.
            return other.dot(self).T
        return safe_sparse_dot(self.matrix, other.matrix.T, dense_output=True)

    def compute_centered_squared_norms(self) -> Floats:
        mean = self.matrix.mean(axis=0)
        return np.maximum(self.squared_norms - 2 * (self.matrix @ mean) + mean @ mean, 0)

    def compute_column_mean_squares(self) -> Floats:
        return self.matrix.power(2).mean(axis=0)

    def compute_column_ranges(self) -> tuple[Floats, Floats]:
        columns = self.matrix.tocsc()
        return columns.min(axis=0).toarray(), columns.max(axis=0).toarray()

    def var(self) -> float:
        return float(self.squared_norms.mean() / self.shape[1] - self.matrix.mean() ** 2)


@dataclass(frozen=True, eq=False)
class PrecomputedKernel:
    """The rows `indices` of a kernel matrix that has one column per training row."""

    matrix: Floats
    indices: Ints
    squared_norms: Floats

    @classmethod
    def from_matrix(cls, values: Any, row_count: int, training_count: int) -> Self:
        dense = values.toarray() if issparse(values) else values
        matrix = check_array(dense, dtype=float, input_name="kernel")
        if matrix.shape != (row_count, training_count):
            raise ValueError(
                f"The kernel needs a row for each of the {row_count} rows of X, and a column for each of the "
                f"{training_count} training rows, but its shape is {matrix.shape}."
            )
        return cls(matrix, np.arange(row_count), np.zeros(row_count))

    def validate_for_training(self) -> Self:
        K = self.matrix
        tol = SYMMETRY_TOL * max(K.max(), -K.min())
        if any(np.abs(K[rows] - K.T[rows]).max() > tol for rows in iterate_blocks(*K.shape)):
            raise ValueError("The kernel among the training rows must be symmetric, so that Kᵢⱼ = Kⱼᵢ.")
        return replace(self, squared_norms=K.diagonal().copy())

    def drop_matrix(self) -> Self:
        """The support vectors need only their indices, because prediction inputs supply the values."""
        return replace(self, matrix=np.empty((0, 0)))

    @property
    def size(self) -> int:
        return len(self)

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, rows: Indices) -> Self:
        return replace(self, indices=self.indices[rows], squared_norms=self.squared_norms[rows])

    def dot(self, other: Self) -> Floats:
        return self.matrix[np.ix_(self.indices, other.indices)]

    def compute_centered_squared_norms(self) -> Floats:
        means = [self[rows].dot(self).mean(axis=1) for rows in iterate_blocks(len(self), len(self))]
        mean_products = np.concatenate(means)
        return np.maximum(self.squared_norms - 2 * mean_products + mean_products.mean(), 0)

    def compute_column_mean_squares(self) -> Floats:
        return np.empty(0)

    def compute_column_ranges(self) -> tuple[Floats, Floats]:
        return np.empty(0), np.empty(0)
