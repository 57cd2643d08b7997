import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fosmo.solvers import Kernel, ProgressContext, TrainingSet, distance_pairs, dps
from tests.samples import compute_kernel_matrix, make_noisy_data, seeds


def pair_by_brute_force(distance, y, ratio):
    minority, majority = sorted((np.flatnonzero(y == label) for label in np.unique(y)), key=len)
    pairs, paired_rows = [], set()
    for _, i, j in sorted((distance(i, j), i, j) for i in minority for j in majority):
        if not paired_rows & {i, j}:
            pairs.append([i, j])
            paired_rows |= {i, j}
    return pairs[: math.ceil(round(ratio * len(minority), 10))]


@given(seeds, st.sampled_from([0.05, 0.2, 0.55, 1.0]), st.sampled_from([1, 3, 1000]), st.booleans())
def test_distance_pairs_matches_brute_force(seed, ratio, level_count, limit_memory):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(2, 220))
    y = np.concatenate([[0, 1], rng.integers(0, 2, rows - 2)])
    X = rng.integers(0, level_count, (rows, 3)) * 0.1 + 1e4 + y[:, None] * rng.integers(0, 2)
    with pytest.MonkeyPatch.context() as patch:
        if limit_memory:  # several blocks and several rounds, as on large data
            patch.setattr(dps, "MAX_CANDIDATES", 25)
            patch.setattr("fosmo.solvers.arrays.BLOCK_ELEMENTS", 1)
            patch.setattr("fosmo.solvers.arrays.MIN_BLOCK_ROWS", 7)
        actual = distance_pairs(X, y, ratio)
    assert actual.tolist() == pair_by_brute_force(lambda i, j: ((X[i] - X[j]) ** 2).sum(), y, ratio)


def test_polynomial_kernel_uses_kernel_distance():
    X, y = make_noisy_data(60)
    K = compute_kernel_matrix(Kernel("poly"), X)
    expected = pair_by_brute_force(lambda i, j: K[i, i] - 2 * K[i, j] + K[j, j], y, 0.8)
    assert (
        distance_pairs(X, y, 0.8, Kernel("poly")).tolist() == expected != distance_pairs(X, y, 0.8).tolist()
    )


def test_pair_count_is_robust_to_rounding():
    assert len(distance_pairs(np.arange(200.0)[:, None], np.arange(200) % 2, 0.55)) == 55


def test_pair_cache_handles_smaller_and_larger_ratios():
    X, y = make_noisy_data()
    data = TrainingSet(X, y)
    for ratio in (0.5, 0.1, 0.9):
        assert np.array_equal(data.get_dps_pairs((0, 1), ratio, Kernel()), distance_pairs(X, y, ratio))


@pytest.mark.parametrize(
    ("y", "ratio", "message"),
    [([0, 1, 2], 0.5, "two classes"), ([0, 1, 1], 0, "above 0"), ([0, 1, 1], 1.5, "at most 1")],
)
def test_invalid_input_raises_descriptive_error(y, ratio, message):
    with pytest.raises(ValueError, match=message):
        distance_pairs(np.eye(3), y, ratio)


def test_timeout_raises_and_caches_no_partial_result():
    data = TrainingSet(*make_noisy_data())
    with pytest.raises(ValueError, match="Time ran out while DPS"):
        data.get_dps_pairs((0, 1), 0.5, Kernel(), ProgressContext().with_timeout(-1))
    assert np.array_equal(data.get_dps_pairs((0, 1), 0.5, Kernel()), distance_pairs(data.X, data.labels, 0.5))
