"""Synthetic two-dimensional datasets. Each generator takes `size`, `noise` and `seed`, and returns (X, y).

Moons, circles and blobs equal scikit-learn's for the same seed, which a test checks. They are reimplemented
because the static site has no scikit-learn.
"""

from typing import Any

import numpy as np

LabeledPoints = tuple[Any, Any]
FEATURE_NAMES = ["x₁", "x₂"]
LABEL_NAME = "class"
CLASS_NAMES = np.array(list("ABCD"))


def make_moons(size: int, noise: float, seed: int) -> LabeledPoints:
    upper, lower = (_sample_arc(np.pi, count, endpoint=True) for count in (size // 2, size - size // 2))
    return _shuffle_and_add_noise(upper, 1 - lower - [0, 0.5], noise, seed)


def make_circles(size: int, noise: float, seed: int) -> LabeledPoints:
    outer, inner = (_sample_arc(2 * np.pi, count, endpoint=False) for count in (size // 2, size - size // 2))
    return _shuffle_and_add_noise(outer, inner * 0.5, noise, seed)


def make_blobs(size: int, noise: float, seed: int) -> LabeledPoints:
    return _sample_gaussian_blobs([(-1, -0.6), (1, 0.6)], _split_count(size, 0.5), 3 * noise, seed)


def make_four_blobs(size: int, noise: float, seed: int) -> LabeledPoints:
    centers = [(-2, -1), (1.6, -1.5), (0, 0.4), (2, 1.8)]
    return _sample_gaussian_blobs(centers, np.bincount(np.arange(size) % 4).tolist(), 3 * noise, seed)


def make_xor(size: int, noise: float, seed: int) -> LabeledPoints:
    corners = [(1, 1), (1, -1), (-1, -1), (-1, 1)]
    X, corner = _sample_gaussian_blobs(corners, np.bincount(np.arange(size) % 4), 2 * noise, seed)
    return X, corner % 2


def make_spirals(size: int, noise: float, seed: int) -> LabeledPoints:
    rng = np.random.default_rng(seed)
    labels = np.arange(size) % 2
    radius = np.sqrt(rng.uniform(0.02, 1, size))
    angle = 3 * np.pi * radius + np.pi * labels
    arms = 3 * radius[:, None] * _compute_unit_vectors(angle)
    return arms + rng.normal(0, noise, (size, 2)), labels


def make_blobs_with_outliers(size: int, noise: float, seed: int) -> LabeledPoints:
    """Two blobs, with 5% of class 0 moved far beyond class 1."""
    X, labels = make_blobs(size, noise, seed)
    outlier_rows = np.flatnonzero(labels == 0)[: max(1, size // 40)]
    X[outlier_rows] = np.random.default_rng(seed).normal((3.5, -1.0), 0.6, (len(outlier_rows), 2))
    return X, labels


def make_imbalanced_blobs(size: int, noise: float, seed: int) -> LabeledPoints:
    return _sample_gaussian_blobs([(0, 0), (1.6, 1.2)], _split_count(size, 0.9), 3 * noise, seed)


def make_disc_in_ring(size: int, noise: float, seed: int) -> LabeledPoints:
    """An approximation of the fractional paper's data_test1.mat."""
    rng = np.random.default_rng(seed)
    labels = np.arange(size) % 2
    squared_radius = np.where(labels, rng.uniform(0, 0.8, size), rng.uniform(1.2, 4, size))
    angle = rng.uniform(0, 2 * np.pi, size)
    points = np.sqrt(squared_radius)[:, None] * _compute_unit_vectors(angle)
    return 3 + points + rng.normal(0, noise, (size, 2)), labels


def make_two_clouds(size: int, noise: float, seed: int) -> LabeledPoints:
    """An approximation of the fractional paper's data_test2.mat."""
    return _sample_gaussian_blobs([(2.2, 2.2), (3.8, 3.8)], _split_count(size, 0.5), 3 * noise, seed)


def make_three_points() -> LabeledPoints:
    """With the linear kernel and C ≥ 1 the SVM is α = (1, ½, ½), w = (1, 1), b = −1."""
    return np.array([[0.0, 0.0], [2.0, 0.0], [0.0, 2.0]]), np.array([0, 1, 1])


def _split_count(total: int, first_fraction: float) -> list[int]:
    return [round(total * first_fraction), total - round(total * first_fraction)]


def _sample_gaussian_blobs(centers: list[Any], sizes: Any, std: float, seed: int) -> LabeledPoints:
    rng = np.random.RandomState(seed)
    X = np.vstack([rng.normal(mean, std, (size, 2)) for mean, size in zip(centers, sizes, strict=True)])
    order = rng.permutation(len(X))
    return X[order], np.repeat(np.arange(len(centers)), sizes)[order]


def _compute_unit_vectors(angles: Any) -> Any:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _sample_arc(max_angle: float, count: int, endpoint: bool) -> Any:
    return _compute_unit_vectors(np.linspace(0, max_angle, count, endpoint=endpoint))


def _shuffle_and_add_noise(X_class_0: Any, X_class_1: Any, noise: float, seed: int) -> LabeledPoints:
    rng = np.random.RandomState(seed)
    order = rng.permutation(len(X_class_0) + len(X_class_1))
    X = np.vstack([X_class_0, X_class_1])[order]
    return X + rng.normal(0, noise, X.shape), (order >= len(X_class_0)).astype(int)
