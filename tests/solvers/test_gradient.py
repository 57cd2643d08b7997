"""The gradient rule, against SVC on the modified matrix, its primal, and its KKT conditions."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from fosmo.data import load_builtin
from fosmo.estimators import FOSMOClassifier
from fosmo.solvers import Kernel, Method, Settings, StopReason, TrainingSet, train_models

KERNELS = ["rbf", "linear", "poly"]


def compute_kernel_matrix(X, kernel):
    X = X - X.mean(axis=0) if kernel == "linear" else X
    return pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.5 / 1.5**2, degree=3, coef0=1)


def modify_diagonal(K, mu):
    return K + np.diag(K.diagonal() / (2 - mu) - K.diagonal())


def make_estimator(mu, **parameters):
    return FOSMOClassifier(mu, rule="gradient", **{"sigma": 1.5, "tol": 1e-6} | parameters)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("mu", [1.1, 1.5, 1.9])
@pytest.mark.parametrize("classes", [2, 3, 6])  # Six classes are solved as a batch.
def test_matches_svc_on_modified_matrix(kernel, mu, classes):
    X, y = make_classification(150, 6, n_informative=4, n_classes=classes, flip_y=0.05, random_state=classes)
    X, weights = X + 1, np.random.default_rng(0).uniform(0.3, 3, len(y))
    estimator, K = (
        make_estimator(mu, C=2, kernel=kernel).fit(X, y, weights),
        modify_diagonal(compute_kernel_matrix(X, kernel), mu),
    )
    objective, biases = 0, []
    for pair in combinations(range(classes), 2):
        rows = np.flatnonzero(np.isin(y, pair))
        svc = SVC(C=2, kernel="precomputed", tol=1e-8).fit(K[np.ix_(rows, rows)], y[rows], weights[rows])
        beta, support = svc.dual_coef_[0], rows[svc.support_]
        objective += np.abs(beta).sum() - beta @ K[np.ix_(support, support)] @ beta / 2
        biases.append(svc.intercept_[0])
    assert estimator.stop_reason_ == "converged" and estimator.dual_objective_ == pytest.approx(
        objective, rel=1e-6
    )
    centered_biases = estimator.intercept_ + (estimator.coef_ @ X.mean(axis=0) if kernel == "linear" else 0)
    assert centered_biases == pytest.approx(biases, abs=1e-3)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("mu", [1.05, 1.4, 1.8])
def test_smoothed_hinge_primal_equals_dual(kernel, mu):
    X, y = make_classification(80, 4, flip_y=0.2, random_state=1)
    model, K, C = make_estimator(mu, C=0.7, kernel=kernel).fit(X, y), compute_kernel_matrix(X, kernel), 0.7
    slack = np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0)
    eps = K.diagonal() * (mu - 1) / (2 - mu)
    loss = np.where(slack <= eps * C, slack**2 / (2 * eps), C * slack - eps * C**2 / 2)
    beta, support = model.dual_coef_[0], model.support_
    primal = beta @ K[np.ix_(support, support)] @ beta / 2 + loss.sum()
    assert primal == pytest.approx(model.dual_objective_, rel=1e-6) and model.duality_gap_ < 1e-4


@pytest.mark.parametrize("mu", [0.3, 1, 1.7])
def test_two_points_match_closed_form(mu):
    model = make_estimator(mu, C=10, kernel="linear").fit([[1, 0], [-1, 0]], [1, -1])
    assert np.abs(model.dual_coef_[0]) == pytest.approx([(2 - mu) / (3 - mu)] * 2)


@pytest.mark.parametrize(
    ("mu", "objective", "support", "correct_count"),
    [(1.2, 90.1344, 159, 207), (1.5, 44.5489, 193, 204), (1.8, 17.0953, 205, 189)],
)
def test_sonar_matches_reference_values(mu, objective, support, correct_count):
    sonar = load_builtin("sonar")
    X, y = minmax_scale(sonar.features), sonar.labels
    model = make_estimator(mu, C=2).fit(X, y)
    assert model.dual_objective_ == pytest.approx(objective, abs=1e-4)
    assert (len(model.support_), (model.predict(X) == y).sum()) == (support, correct_count)


@given(
    st.integers(0, 10_000),
    st.sampled_from(KERNELS),
    st.floats(0.01, 0.99),
    st.sampled_from([0.1, 1, 100]),
    st.sampled_from([1, 12]),  # Twelve problems are solved as a batch.
)
def test_order_below_one_converges_to_kkt_point(seed, kernel, mu, C, copies):
    rng = np.random.default_rng(seed)
    X, labels = rng.normal(size=(30, 2)).round(1), rng.permutation(30) % 2  # Some rows repeat.
    settings = Settings(C, Kernel(kernel, 1.5), Method(mu, "gradient"))
    model = train_models([(TrainingSet(X, labels), settings)] * copies)[-1]
    solution, y, K = (
        model.binary_models[0].solution,
        2 * labels - 1,
        modify_diagonal(compute_kernel_matrix(X, kernel), mu),
    )
    alpha, bias_candidates = y * solution.beta, y - K @ solution.beta
    can_increase, can_decrease = np.where(y > 0, alpha < C, alpha > 0), np.where(y > 0, alpha > 0, alpha < C)
    assert model.stop_reason is StopReason.CONVERGED and np.isnan(model.gap)
    assert bias_candidates[can_increase].max() - bias_candidates[can_decrease].min() < 1.01e-3
    assert abs(solution.beta.sum()) < 1e-9 and 0 <= alpha.min() <= alpha.max() <= C


def test_linear_model_is_invariant_to_translation_and_sparsity():
    X, y = make_classification(60, 4, random_state=2)
    expected = make_estimator(1.6, kernel="linear").fit(X, y).decision_function(X)
    for variant in (X + 3, X + 1e9, csr_array(X + 3)):
        actual = make_estimator(1.6, kernel="linear").fit(variant, y).decision_function(variant)
        assert actual == pytest.approx(expected, abs=1e-4)


def test_precomputed_kernel_is_regularized_without_mutating_input():
    X, y = make_classification(60, 4, random_state=2)
    K = compute_kernel_matrix(X, "rbf")
    actual = make_estimator(1.6, kernel="precomputed").fit(K, y).decision_function(K)
    assert actual == pytest.approx(make_estimator(1.6).fit(X, y).decision_function(X), abs=1e-4)
    assert (K.diagonal() == 1).all()
