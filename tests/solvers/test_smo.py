import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_moons

from fosmo.estimators import FOSMOClassifier
from fosmo.solvers import Kernel, Method, ProgressContext, StopReason, cache, solve_problems
from fosmo.solvers.smo.trace import replay_steps
from tests.samples import (
    assert_optimal,
    compute_dual_objective,
    compute_kernel_matrix,
    compute_violation,
    kernels,
    make_noisy_data,
    make_problem,
    make_random_problem,
    orders,
    seeds,
)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize(
    "method",
    [{}, {"shortcuts": False}, {"rule": "moving", "mu": 0.3}, {"rule": "moving", "mu": 1.7}],
    ids=str,
)
def test_convergent_solvers_reach_svc_optimum(method, kernel, weighted):
    X, y = make_noisy_data()
    C = 2 * np.random.default_rng(0).uniform(0.1, 3, len(y)) if weighted else 2.0
    problem = make_problem(X, y, C, Kernel(kernel, 1.5), tol=1e-6, **method)
    assert_optimal(problem, solve_problems([problem])[0])


def test_cache_eviction_does_not_change_solution(monkeypatch):
    problem = make_problem(*make_noisy_data(), rule="moving", mu=0.5)
    (expected,) = solve_problems([problem])
    monkeypatch.setattr(cache, "MAX_KERNEL_BYTES", 8 * 120 * 3)
    assert np.array_equal(solve_problems([problem])[0].beta, expected.beta)
    rows = cache.build_kernel_rows(problem)
    assert len([rows[i] for i in range(50)]) == 50 and list(rows) == [47, 48, 49]


@pytest.mark.parametrize(
    ("rule", "mu", "alpha"),
    [
        ("paper", 0.5, 0.75),
        ("paper", 1.5, 0.25),
        ("paper", 1, 0.5),
        ("moving", 0.5, 0.5),
        ("moving", 1.5, 0.5),
    ],
)
def test_two_points_match_closed_form(rule, mu, alpha):
    problem = make_problem(
        np.array([[1.0, 0], [-1, 0]]), np.array([1, 0]), 10, Kernel("linear"), rule=rule, mu=mu, tol=1e-9
    )
    (solution,) = solve_problems([problem])
    assert solution.beta == pytest.approx([alpha, -alpha], abs=1e-6)
    assert solution.stop_reason is (StopReason.CONVERGED if alpha == 0.5 else StopReason.STALLED)


@given(seeds, kernels, orders, st.sampled_from(["paper", "moving"]))
def test_every_step_preserves_constraints(seed, kernel, mu, rule):
    problem = make_random_problem(seed, kernel, mu=mu, rule=rule, record=True, max_sweeps=10)
    (solution,) = solve_problems([problem])
    K, beta, dual = compute_kernel_matrix(problem.gram.kernel, problem.gram.X), np.zeros(len(problem.y)), 0
    assert len(solution.pairs) == solution.steps > 0
    for frame in replay_steps(problem, solution, range(1, solution.steps + 1)):
        beta = frame.after.beta
        assert (problem.y * beta >= 0).all() and (problem.y * beta <= problem.bounds).all()
        assert abs(beta.sum()) < 1e-9
        if not problem.method.uses_sweeps:
            dual, previous_dual = compute_dual_objective(K, beta), dual
            assert dual >= previous_dual - 1e-9
    assert np.array_equal(beta, solution.beta)


@given(seeds, kernels, orders)
def test_gap_is_primal_minus_dual_and_convergence_implies_kkt(seed, kernel, mu):
    problem = make_random_problem(seed, kernel, mu=mu, max_sweeps=5)
    (solution,) = solve_problems([problem])
    K = compute_kernel_matrix(problem.gram.kernel, problem.gram.X)
    hinge = np.maximum(0, 1 - problem.y * (K @ solution.beta + solution.bias))
    primal = solution.beta @ K @ solution.beta / 2 + problem.bounds @ hinge
    assert solution.gap == pytest.approx(primal - compute_dual_objective(K, solution.beta), abs=1e-4)
    if solution.stop_reason is StopReason.CONVERGED:
        assert compute_violation(K, problem.y, problem.bounds, solution.beta) <= 2.001e-3


def test_paper_rule_follows_published_equations():
    """Replays a run's pairs through eqs. 18 to 32 as printed (with the corrected sign), in α."""
    X, labels = make_noisy_data(30)
    C, mu, y = 2.0, 0.7, 2.0 * labels - 1
    problem = make_problem(X, labels, C, mu=mu, record=True, max_sweeps=2)
    (solution,) = solve_problems([problem])
    K, alpha, b = compute_kernel_matrix(problem.gram.kernel, X), np.zeros(30), 0
    for i, j in solution.pairs:
        E = K @ (alpha * y) + b - y
        assert (y[i] * E[i] < -1e-3 and alpha[i] < C) or (y[i] * E[i] > 1e-3 and alpha[i] > 0)
        if y[i] != y[j]:
            L, H = max(0, alpha[j] - alpha[i]), min(C, alpha[j] - alpha[i] + C)
        else:
            L, H = max(0, alpha[j] + alpha[i] - C), min(C, alpha[j] + alpha[i])
        new2 = np.clip((2 - mu) * (alpha[j] + y[j] * (E[i] - E[j]) / (K[i, i] + K[j, j] - 2 * K[i, j])), L, H)
        new1 = alpha[i] + y[i] * y[j] * (alpha[j] - new2)
        b1, b2 = (
            b - E[k] - y[i] * (new1 - alpha[i]) * K[i, k] - y[j] * (new2 - alpha[j]) * K[j, k] for k in (i, j)
        )
        b = b1 if 1e-9 < new1 < C - 1e-9 else b2 if 1e-9 < new2 < C - 1e-9 else (b1 + b2) / 2
        alpha[[i, j]] = new1, new2
    assert solution.steps > 20
    assert alpha * y == pytest.approx(solution.beta, abs=1e-8) and b == pytest.approx(solution.bias)


def test_unconverged_run_records_recent_iterates():
    problem = make_problem(*make_noisy_data(), mu=1.5, max_sweeps=30)
    (long_run,), (short_run,) = (
        solve_problems([problem]),
        solve_problems([replace(problem, method=Method(1.5, max_sweeps=11))]),
    )
    assert long_run.stop_reason is StopReason.SWEEP_LIMIT and len(long_run.recent_iterates) == 20
    assert np.array_equal(long_run.recent_iterates[0][0], short_run.beta) and np.array_equal(
        long_run.recent_iterates[-1][0], long_run.beta
    )


@pytest.mark.parametrize("method", [{}, {"mu": 0.5}, {"mu": 0.5, "rule": "moving"}], ids=str)
@pytest.mark.parametrize("rows", [300, 1200])
def test_run_reports_progress_and_supports_cancellation_and_timeout(method, rows):
    problem, reports = make_problem(*make_noisy_data(rows, 20), 100, max_sweeps=5, **method), []
    solve_problems([problem], ProgressContext(reports.append))
    assert len(reports) > 1 and all(0 <= fraction <= 1 for fraction in reports)
    assert (
        solve_problems([problem], ProgressContext().with_timeout(-1))[0].stop_reason is StopReason.TIME_LIMIT
    )

    def cancel_task(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve_problems([problem], ProgressContext(cancel_task))


def test_order_changes_only_step_count_of_moving_rule():
    X, y = make_moons(300, noise=0.25, random_state=0)
    classical, slow = solve_problems(
        [make_problem(X, y, 100, Kernel(sigma=0.7), rule="moving", mu=mu, shortcuts=False) for mu in (1, 1.7)]
    )
    assert slow.steps > 1.5 * classical.steps and slow.dual == pytest.approx(classical.dual, rel=1e-5)


def test_order_from_linspace_is_rounded_to_one():
    assert np.linspace(0.1, 1.9, 19)[9] != 1 and Method(np.linspace(0.1, 1.9, 19)[9]).allows_shortcuts


def test_solvers_import_only_numpy():
    code = "import sys, fosmo.solvers; print({'scipy', 'sklearn', 'pandas', 'streamlit'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("parameters", [{"mu": 0.6}, {"mu": 1.4, "rule": "moving"}], ids=str)
def test_single_fit_uses_smo_and_never_calls_fast(parameters, classes):
    estimator, call_counts = FOSMOClassifier(max_sweeps=3, **parameters), Counter()

    def record_call(frame, event, _):
        if event == "call":
            call_counts[frame.f_globals.get("__name__", ""), frame.f_code.co_name] += 1

    sys.setprofile(record_call)
    try:
        estimator.fit(*make_noisy_data(150, 5, classes))
    finally:
        sys.setprofile(None)
    assert call_counts["fosmo.solvers.smo.step", "take_step"] == estimator.n_iter_ > 50
    assert [name for name in call_counts if name[0].startswith("fosmo.solvers.fast")] == []


@pytest.mark.parametrize("method", [{}, {"shortcuts": False}, {"mu": 1.3, "rule": "moving"}], ids=str)
def test_bounds_spanning_twenty_orders_of_magnitude_converge(method):
    """Boosting gives such weights."""
    X, y = make_noisy_data()
    problem = make_problem(X, y, np.where(np.arange(120) % 3, 1.0, 1e-20), **method)
    (solution,) = solve_problems([problem])
    assert solution.stop_reason is StopReason.CONVERGED and solution.steps < 1000
