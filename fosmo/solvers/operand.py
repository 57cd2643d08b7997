"""The interface for sparse rows and custom kernels. It keeps the solvers independent of SciPy."""

from typing import Protocol, Self

import numpy as np

from fosmo.solvers.arrays import Floats, Indices


class KernelOperand(Protocol):
    """Rows that are accessible only through inner products. The functions below document the methods."""

    @property
    def squared_norms(self) -> Floats: ...

    @property
    def size(self) -> int:
        """The number of stored elements."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: Indices) -> Self: ...

    def dot(self, other: Self) -> Floats:
        """A new matrix of inner products, with shape (len(self), len(other))."""

    def compute_centered_squared_norms(self) -> Floats: ...
    def compute_column_mean_squares(self) -> Floats: ...
    def compute_column_ranges(self) -> tuple[Floats, Floats]: ...


Features = Floats | KernelOperand


def compute_squared_norms(X: Features) -> Floats:
    return np.einsum("ij,ij->i", X, X) if isinstance(X, np.ndarray) else X.squared_norms


def compute_centered_squared_norms(X: Features) -> Floats:
    """Each row's squared distance from the mean row."""
    if isinstance(X, np.ndarray):
        return compute_squared_norms(X - X.mean(axis=0))
    return X.compute_centered_squared_norms()


def compute_column_mean_squares(X: Features) -> Floats:
    """Empty for a custom kernel."""
    if isinstance(X, np.ndarray):
        return np.einsum("ij,ij->j", X, X) / len(X)
    return X.compute_column_mean_squares()


def compute_column_ranges(X: Features) -> tuple[Floats, Floats]:
    """The minimum and the maximum of each feature. Both are empty for a custom kernel."""
    return (X.min(axis=0), X.max(axis=0)) if isinstance(X, np.ndarray) else X.compute_column_ranges()
