"""Test problems, and reference implementations that share no code with the solvers."""

import numpy as np
import pytest
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from fosmo.solvers import Gram, Kernel, Method, Problem, Solution, StopReason
from fosmo.solvers.fast.batch import Batch, BatchEntry
from fosmo.solvers.smo.state import SMOState

seeds = st.integers(0, 2**31 - 1)
orders = st.sampled_from([0.1, 0.5, 0.9, 1.0, 1.1, 1.5, 1.9])
kernels = st.sampled_from(["rbf", "linear", "poly"])


def make_noisy_data(row_count=120, feature_count=4, classes=2, seed=0):
    X, y = make_classification(
        row_count,
        feature_count,
        n_informative=feature_count,
        n_redundant=0,
        n_classes=classes,
        n_clusters_per_class=1,
        flip_y=0.1,
        random_state=seed,
    )
    return scale(X), y


def make_random_problem(seed, kernel="rbf", row_count=None, /, **method) -> Problem:
    """Unequal bounds, and points on a coarse grid so that duplicates and ties occur."""
    rng = np.random.default_rng(seed)
    row_count = row_count or int(rng.integers(2, 25))
    X, y = rng.integers(-4, 5, (row_count, 2)) / 2, rng.choice([-1.0, 1.0], row_count)
    y[:2] = -1, 1
    bounds = rng.choice([0.3, 1, 7], row_count)
    return Problem(Gram(Kernel(kernel), X), y, bounds, Method(**method))


def compute_kernel_matrix(kernel, A, B=None):
    return pairwise_kernels(
        A, B, kernel.name, filter_params=True, gamma=kernel.gamma, degree=kernel.degree, coef0=kernel.coef0
    )


def compute_dual_objective(K, beta):
    return np.abs(beta).sum() - beta @ K @ beta / 2


def compute_violation(K, y, bounds, beta):
    errors, signed_bounds = K @ beta - y, y * bounds
    return (
        errors[beta > np.minimum(signed_bounds, 0)].max() - errors[beta < np.maximum(signed_bounds, 0)].min()
    )


def make_svc(kernel, C=1.0, tol=1e-9):
    return SVC(
        C=C,
        kernel=kernel.name,
        gamma=kernel.gamma,
        degree=kernel.degree,
        coef0=kernel.coef0,
        tol=tol,
        break_ties=True,
    )


def compute_svc_dual(kernel, X, y, bounds, tol=1e-9):
    fitted = make_svc(kernel, tol=tol).fit(X, y, bounds)
    return compute_dual_objective(
        compute_kernel_matrix(kernel, fitted.support_vectors_), fitted.dual_coef_[0]
    )


def make_problem(X, y, C=1.0, kernel=None, **method) -> Problem:
    return Problem(
        Gram(kernel or Kernel(sigma=1.5), X), 2.0 * y - 1, np.broadcast_to(C, len(y)) * 1.0, Method(**method)
    )


def make_batch(problems):
    return Batch([BatchEntry(SMOState.from_problem(problem), problem.gram) for problem in problems])


def assert_optimal(problem: Problem, solution: Solution, rel=1e-5, reference_tol=1e-9):
    kernel, X = problem.gram.kernel, problem.gram.X
    K = compute_kernel_matrix(kernel, X)
    assert solution.stop_reason is StopReason.CONVERGED
    assert compute_violation(K, problem.y, problem.bounds, solution.beta) <= problem.method.tol * 1.001
    assert abs(solution.beta.sum()) < 1e-9 * problem.bounds.max()
    assert (problem.y * solution.beta >= 0).all() and (np.abs(solution.beta) <= problem.bounds).all()
    assert compute_dual_objective(K, solution.beta) == pytest.approx(
        compute_svc_dual(kernel, X, problem.y, problem.bounds, reference_tol), rel=rel
    )
    assert solution.dual == pytest.approx(compute_dual_objective(K, solution.beta), rel=1e-5)


def make_reviews(row_count=60):
    """Short texts in which one class uses more of the first words, and the other more of the last."""
    rng, y = np.random.default_rng(0), np.arange(row_count) % 2
    words = np.array(["good", "fine", "warm", "film", "plot", "cast", "slow", "dull", "poor"])
    return [" ".join(rng.choice(words[3 * label : 6 + 3 * label], 3)) for label in y], y
