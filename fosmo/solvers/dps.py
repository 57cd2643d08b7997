"""Distance pairing sorting: the closest pairs of rows from opposite classes, each row used once."""

import math
from typing import Any

import numpy as np

from fosmo.solvers.arrays import Floats, Ints, Mask, iterate_blocks
from fosmo.solvers.checks import UnsolvableError
from fosmo.solvers.gram import Gram
from fosmo.solvers.kernels import Kernel
from fosmo.solvers.operand import Features
from fosmo.solvers.progress import NO_PROGRESS, ProgressContext

# A round keeps CANDIDATES_PER_PAIR distances for each remaining pair, within limits tuned by benchmark.
CANDIDATES_PER_PAIR, MIN_CANDIDATES, MAX_CANDIDATES = 40, 2000, 1_000_000
# Bounds the error of a distance from a matrix product, relative to the squared norms (450 epsilons).
PRODUCT_ROUNDING = 1e-13


def count_dps_pairs(ratio: float, minority_size: int) -> int:
    """r = ⌈λ·N₁⌉, rounded first because 0.55 × 100 exceeds 55 in floating point."""
    if not 0 < ratio <= 1:
        raise ValueError(f"The DPS ratio must be above 0 and at most 1; got {ratio}.")
    return max(1, math.ceil(round(ratio * minority_size, 10)))


def distance_pairs(
    X: Any, y: Any, ratio: float, kernel: Kernel | None = None, watch: ProgressContext = NO_PROGRESS
) -> Ints:
    """Row indices of the ⌈ratio·N₁⌉ closest pairs, shape (r, 2), closest first.

    N₁ is the size of the minority class, whose row comes first in each pair. Ties go to the lower
    row index. Distance is Euclidean, which has the same order as the linear and Gaussian kernels'
    distances; pass a polynomial `kernel` to use its distance.
    """
    X = np.asarray(X, float)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) != 2:
        raise ValueError(f"DPS pairs the rows of exactly two classes; got {len(classes)}.")
    if X.ndim != 2 or codes.shape != X.shape[:1] or not np.isfinite(X).all():
        raise ValueError("X must be a matrix of finite numbers, with one row for each label in y.")
    return find_dps_pairs(X, codes > 0, ratio, kernel, watch)


def find_dps_pairs(
    X: Features, is_positive: Mask, ratio: float, kernel: Kernel | None, progress: ProgressContext
) -> Ints:
    minority, majority = sorted((np.flatnonzero(~is_positive), np.flatnonzero(is_positive)), key=len)
    pair_count = count_dps_pairs(ratio, len(minority))
    if kernel and kernel.name == "poly":
        gram = Gram(kernel, X)
    else:
        gram = Gram(Kernel("linear"), X - X.mean(axis=0) if isinstance(X, np.ndarray) else X)
    is_paired = np.zeros(len(X), bool)
    pairs: list[tuple[int, int]] = []
    count = MIN_CANDIDATES
    while len(pairs) < pair_count:
        count = min(max(2 * count, CANDIDATES_PER_PAIR * (pair_count - len(pairs))), MAX_CANDIDATES)
        subtask = progress.create_indeterminate_subtask(len(pairs) / pair_count)
        minority, majority = minority[~is_paired[minority]], majority[~is_paired[majority]]
        candidates = _find_closest_pairs(X, gram, minority, majority, count, subtask)
        for start in range(0, len(candidates), 512):
            chunk = candidates[start : start + 512]
            for i, j in chunk[~is_paired[chunk].any(axis=1)].tolist():
                if not (is_paired[i] or is_paired[j]):
                    is_paired[i] = is_paired[j] = True
                    pairs.append((i, j))
            if len(pairs) >= pair_count:
                break
    return np.array(pairs[:pair_count])


def _find_closest_pairs(
    X: Any, gram: Gram, rows: Ints, columns: Ints, count: int, progress: ProgressContext
) -> Ints:
    """The `count` closest (i, j) in `rows` × `columns`, sorted by (distance, i, j), from one blocked pass.

    A matrix product finds the candidates. Their Euclidean distances are then recomputed from the
    differences, so that the product's rounding cannot break a tie.
    """
    is_euclidean = gram.kernel.name == "linear" and isinstance(X, np.ndarray)
    pairs = [np.empty((0, 2), int)]
    distances: list[Floats] = [np.empty(0)]
    limit = np.inf
    for block in iterate_blocks(len(rows), len(columns) // 8):
        progress.report_progress(0)
        if progress.is_expired:
            raise UnsolvableError("Time ran out while DPS was pairing the rows. Lower λ, or use fewer rows.")
        estimates = gram.compute_block(rows[block], columns)
        estimates *= -2
        estimates += gram.diagonal[columns]
        estimates += gram.diagonal[rows[block], None]
        slack = PRODUCT_ROUNDING * (np.abs(gram.diagonal[rows[block]]).max() + np.abs(gram.diagonal[columns]))
        threshold = limit
        if limit == np.inf and estimates.size > count:
            threshold = float(np.partition(estimates.ravel(), count)[count] + slack.max())
        indices = np.flatnonzero(estimates <= threshold + slack)
        candidates = np.column_stack([rows[block][indices // len(columns)], columns[indices % len(columns)]])
        exact = _compute_squared_distances(X, candidates) if is_euclidean else estimates.take(indices)
        pairs.append(candidates[exact < limit])
        distances.append(exact[exact < limit])
        if sum(map(len, distances)) > (count if limit == np.inf else 2 * count) or block.stop >= len(rows):
            merged = np.concatenate(distances)
            order = np.argsort(merged, kind="stable")[:count]
            pairs, distances = [np.concatenate(pairs)[order]], [merged[order]]
            limit = distances[0][-1] if len(order) == count else np.inf
            if is_euclidean and limit == 0:
                break
    return pairs[0]


def _compute_squared_distances(X: Floats, pairs: Ints) -> Floats:
    blocks = (pairs[block] for block in iterate_blocks(len(pairs), X.shape[1]))
    return np.concatenate([np.square(X[block[:, 0]] - X[block[:, 1]]).sum(axis=1) for block in blocks])
