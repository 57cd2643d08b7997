"""The feature space of a hyperplane's normal w, which lets one algorithm handle every kernel."""

import numpy as np

from fosmo.solvers.arrays import Floats, Ints
from fosmo.solvers.gram import Gram
from fosmo.solvers.kernels import Kernel


class FeatureSpace:
    """Rows with labels y of ±1.

    A *normal* is one array: w·φ(x) for each row, then w's coordinates. Those are w itself for the
    linear kernel, and otherwise the c of w = Σ cᵢφ(xᵢ). Sums of normals are normals.
    """

    def __init__(self, kernel: Kernel, X: Floats, y: Floats) -> None:
        self.kernel, self.X, self.y, self.row_count = kernel, X, y, len(X)
        self.is_linear = kernel.name == "linear"
        self.dimension = X.shape[1] if self.is_linear else len(X)
        # Hull distances are translation-invariant, and more accurate on centered rows.
        self.gram = Gram(kernel, X - X.mean(axis=0) if self.is_linear else X)
        self.radius = float(np.sqrt(self.gram.diagonal.max()))
        self.class_rows = np.flatnonzero(y > 0), np.flatnonzero(y < 0)

    def build_normal(self, coordinates: Floats) -> Floats:
        if self.is_linear:
            return np.concatenate([self.X @ coordinates, coordinates])
        support = np.flatnonzero(coordinates)
        return np.concatenate([self.gram.multiply_weights(coordinates[support], support), coordinates])

    def embed_row(self, row: int) -> Floats:
        """The normal φ(x) of one row."""
        if self.is_linear:
            return self.build_normal(self.X[row])
        normal = np.zeros(2 * self.row_count)
        normal[: self.row_count], normal[self.row_count + row] = self.gram.compute_row(row), 1
        return normal

    def combine_rows(self, rows: Ints, weights: Floats, centered: bool = False) -> Floats:
        """The normal Σ weightᵢ φ(xᵢ). `centered` is valid only if `weights` sum to zero."""
        if self.is_linear:
            return self.build_normal(weights @ (self.gram.X if centered else self.X)[rows])
        return self.build_normal(np.bincount(rows, weights, self.row_count).astype(float))

    def dot(self, w: Floats, v: Floats) -> float:
        return float(w[self.row_count :] @ (v[self.row_count :] if self.is_linear else v[: self.row_count]))

    def compute_norm(self, w: Floats) -> float:
        return max(self.dot(w, w), 0) ** 0.5

    def find_nearest_rows(self, w: Floats) -> Ints:
        """The positive row with the minimum w·φ(x), and the negative row with the maximum."""
        positive, negative = self.class_rows
        return np.array([positive[w[positive].argmin()], negative[w[negative].argmax()]])

    def compute_class_distances(self, w: Floats, bias: float) -> Floats:
        """d₁ and d₂: the signed distances from the hyperplane to the nearest row of each class."""
        return (w[self.find_nearest_rows(w)] + bias) * [1, -1] / (self.compute_norm(w) or np.nan)

    def compute_midpoint_bias(self, w: Floats) -> float:
        """The bias at which d₁ = d₂."""
        return -float(w[self.find_nearest_rows(w)].mean())

    def compute_margin(self, w: Floats) -> float:
        """The margin of direction w at its optimal bias."""
        return float(self.compute_class_distances(w, self.compute_midpoint_bias(w)).min())

    def build_kernel_expansion(self, coordinates: Floats) -> tuple[Floats, Floats]:
        """Vectors and weights such that w·φ(x) = Σ weight K(vector, x)."""
        if self.is_linear:
            return coordinates[None], np.ones(1)
        return self.X[coordinates != 0], coordinates[coordinates != 0]
