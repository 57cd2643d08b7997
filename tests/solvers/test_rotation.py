from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.datasets import make_moons

from fosmo.data import load_builtin
from fosmo.solvers import Kernel
from fosmo.solvers.rotation import FeatureSpace, NotSeparable, run_perceptron_and_rotation
from fosmo.solvers.rotation.perceptron import INITIALIZATIONS, SELECTION_RULES, PerceptronSettings
from tests.samples import compute_kernel_matrix, make_svc, seeds


def make_separable_data(seed, rows, feature_count, gap=0.05):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, feature_count))
    normal = rng.normal(size=feature_count)
    y = np.resize([1.0, -1.0], rows)
    normal /= np.linalg.norm(normal)
    return X + np.outer(y * (np.abs(X @ normal) + gap) - X @ normal, normal) + rng.normal(
        size=feature_count
    ), y


def compute_svc_margin(kernel, X, y):
    fitted = make_svc(kernel, C=1e8, tol=1e-8).fit(X, y)
    beta = fitted.dual_coef_[0]
    return (beta @ compute_kernel_matrix(kernel, fitted.support_vectors_) @ beta) ** -0.5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("feature_count", [2, 10, 50])
def test_linear_margin_matches_hard_margin_svm(feature_count, seed):
    X, y = make_separable_data(seed, 200, feature_count)
    rotation = run_perceptron_and_rotation(
        FeatureSpace(Kernel("linear"), X, y), PerceptronSettings(SELECTION_RULES[seed])
    )
    assert rotation.converged and rotation.steps[-1].margin == pytest.approx(
        compute_svc_margin(Kernel("linear"), X, y), rel=1e-4
    )


@pytest.mark.parametrize("kernel", [Kernel(sigma=1), Kernel(sigma=0.3), Kernel("poly", 1, 4)], ids=str)
def test_kernel_margin_matches_hard_margin_svm(kernel):
    X, labels = make_moons(300, noise=0.1, random_state=0)
    rotation = run_perceptron_and_rotation(FeatureSpace(kernel, X, 2.0 * labels - 1), PerceptronSettings())
    assert rotation.steps[-1].margin == pytest.approx(compute_svc_margin(kernel, X, labels), rel=1e-4)


@given(
    seeds,
    st.integers(2, 40),
    st.integers(1, 6),
    st.sampled_from(["linear", "rbf"]),
    st.sampled_from(SELECTION_RULES),
    st.sampled_from(INITIALIZATIONS),
)
def test_stage_two_separates_with_nondecreasing_margin(seed, rows, feature_count, name, pick, start):
    (X, y), kernel = make_separable_data(seed, rows, feature_count), Kernel(name)
    rotation = run_perceptron_and_rotation(
        FeatureSpace(kernel, X, y), PerceptronSettings(pick, 0.5, start, seed, 500)
    )
    K, margins = compute_kernel_matrix(kernel, X), []
    for step in rotation.steps:
        values = X @ step.coordinates if name == "linear" else K @ step.coordinates
        length = np.sqrt(step.coordinates @ (step.coordinates if name == "linear" else values))
        margins.append((y * (values + step.bias)).min() / length)
    assert min(margins) > 0 and margins == pytest.approx([step.margin for step in rotation.steps])
    assert all(later >= earlier * (1 - 1e-9) for earlier, later in pairwise(margins))
    assert rotation.converged and all(step.upper_bound >= margins[-1] * (1 - 1e-9) for step in rotation.steps)


@given(seeds, st.integers(2, 14), st.integers(1, 4))
def test_separability_matches_linear_program(seed, rows, feature_count):
    """On a grid, hulls often touch without overlapping."""
    X, y = (
        np.random.default_rng(seed).integers(0, 4, (rows, feature_count)) / 10,
        np.resize([1.0, -1.0], rows),
    )
    feasible = linprog(
        np.zeros(feature_count + 1),
        -y[:, None] * np.column_stack([X, np.ones(rows)]),
        -np.ones(rows),
        bounds=(None, None),
    ).success
    try:
        actual = run_perceptron_and_rotation(
            FeatureSpace(Kernel("linear"), X, y), PerceptronSettings(max_updates=5)
        ).converged
    except NotSeparable:
        actual = False
    assert actual == feasible


def test_tiny_margin_is_not_reported_as_inseparable():
    X, y = np.array([[0, 0], [1, 1e-5], [2, 0], [1, 1], [1, -1.0]]), np.array([-1, 1, -1, 1, -1.0])
    rotation = run_perceptron_and_rotation(
        FeatureSpace(Kernel("linear"), X + 5, y), PerceptronSettings(max_updates=2000)
    )
    assert not rotation.perceptron.separated and rotation.steps[-1].margin == pytest.approx(5e-6, rel=1e-4)


def test_point_update_stalls_on_paper_example():
    iris = load_builtin("iris_pair")
    space = FeatureSpace(
        Kernel("linear"), iris.features.to_numpy(), np.where(iris.labels == "setosa", -1.0, 1.0)
    )
    rotation = run_perceptron_and_rotation(space, PerceptronSettings(seed=None))
    assert len(rotation.perceptron.rows) == pytest.approx(1560, rel=0.05)  # Rounding breaks exact ties.
    assert rotation.perceptron.margins[-1] < rotation.point_update_margin < 0.01
