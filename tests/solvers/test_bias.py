"""b against the brute-force KKT interval. SVC's b can be at an endpoint, so only its w is used."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from fosmo.data import load_builtin
from fosmo.estimators import FOSMOClassifier

GAMMA = 0.5


def find_bias_interval(unbiased_values, y, bounds):
    """The values of b that minimise the weighted hinge loss. Its slope rises at each row's y − w·φ(x)."""
    breakpoints = y - unbiased_values
    order = breakpoints.argsort()
    slopes = (bounds[order].cumsum() - bounds[y > 0].sum()) / bounds.sum()
    return breakpoints[order][np.argmax(slopes > -1e-12)], breakpoints[order][np.argmax(slopes > 1e-12)]


def assert_matches_svc_with_central_bias(estimator: FOSMOClassifier, X, labels, sample_weight=None):
    estimator.set_params(gamma=GAMMA, tol=1e-6).fit(X, labels, sample_weight)
    values, _ = estimator.compute_binary_decision_values(X)
    assert estimator.stop_reason_ == "converged"
    weights = compute_sample_weight(estimator.class_weight, labels)
    weights = weights if sample_weight is None else weights * sample_weight
    for actual, pair in zip(values.T, combinations(estimator.classes_, 2), strict=True):
        rows = np.isin(labels, pair)
        y = np.where(labels[rows] == pair[1], 1, -1)
        svc = SVC(C=estimator.C, kernel=estimator.kernel, gamma=GAMMA, coef0=1, tol=1e-7)
        unbiased_values = svc.fit(X[rows], y, weights[rows]).decision_function(X[rows]) - svc.intercept_[0]
        expected = unbiased_values + np.mean(find_bias_interval(unbiased_values, y, weights[rows]))
        # SVC caches its kernel in float32, so its error grows with C.
        assert actual[rows] == pytest.approx(expected, abs=1e-3 + 2e-5 * estimator.C, rel=1e-3)


@pytest.mark.slow
@settings(max_examples=150)
@given(
    seed=st.integers(0, 10_000),
    kernel=st.sampled_from(["rbf", "linear", "poly"]),
    exponent=st.integers(-4, 4),
    weighting=st.sampled_from(["balanced", "equal classes", "random"]),
    has_duplicates=st.booleans(),
    class_count=st.integers(2, 4),
    method=st.sampled_from([{}, {}, {"rule": "moving", "mu": 0.7}]),
)
def test_decision_values_match_svc_at_bias_interval_midpoint(
    seed, kernel, exponent, weighting, has_duplicates, class_count, method
):
    assume(exponent <= 2 or not method)  # Pair steps alone reach their limit before this tol at a high C.
    rng = np.random.default_rng(seed)
    sizes = np.full(class_count, 12) if weighting == "equal classes" else rng.integers(4, 25, class_count)
    labels = np.repeat(np.arange(class_count), sizes)
    X = 0.3 * (rng.normal(size=(len(labels), 3)) + 2 * rng.normal(size=(class_count, 3))[labels])
    if has_duplicates:
        X[1::3] = X[::3][: len(X[1::3])]
    sample_weight = rng.uniform(0.2, 3, len(labels)) if weighting == "random" else None
    class_weight = "balanced" if weighting == "balanced" else None
    estimator = FOSMOClassifier(C=10.0**exponent, kernel=kernel, class_weight=class_weight, **method)
    assert_matches_svc_with_central_bias(estimator, X, labels, sample_weight)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(("name", "size"), [("iris", None), ("wine", None), ("imbalanced", 1500)])
def test_bias_is_central_at_low_penalty_with_balanced_weights(name, size, kernel):
    dataset = load_builtin(name, size)
    estimator = FOSMOClassifier(C=0.001, kernel=kernel, class_weight="balanced")
    assert_matches_svc_with_central_bias(
        estimator, minmax_scale(dataset.features), dataset.labels.to_numpy(str)
    )
