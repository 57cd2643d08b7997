from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fosmo.data import load_builtin
from fosmo.estimators import FOSMOClassifier
from fosmo.plots.geometry.projection import make_projection
from fosmo.plots.geometry.steps import MAX_FRAMES, record_step_trace
from fosmo.solvers import solve_problems
from fosmo.solvers.smo.trace import replay_steps
from fosmo.studies import holdout
from tests.samples import compute_dual_objective, compute_kernel_matrix, make_random_problem, orders, seeds


@given(seeds, orders, st.sampled_from(["paper", "moving"]))
def test_each_frame_follows_from_previous_frame(seed, mu, rule):
    problem = make_random_problem(seed, mu=mu, rule=rule, record=True, max_sweeps=3)
    (solution,), K = solve_problems([problem]), compute_kernel_matrix(problem.gram.kernel, problem.gram.X)
    frames = list(replay_steps(problem, solution, range(min(solution.steps, 40) + 1)))
    for previous_frame, frame in pairwise(frames):
        before, step, after = frame.before, frame.step, frame.after
        (E1, E2), old_alpha = before.E[[step.i, step.j]], before.alpha[step.j]
        assert np.array_equal(before.alpha, previous_frame.after.alpha) and before.b == previous_frame.after.b
        assert pytest.approx(K @ after.beta + after.b - problem.y, abs=1e-9) == after.E
        assert list(after.alpha[[step.i, step.j]]) == [step.new1, step.new2]
        if step.eta > 1e-6:
            assert step.g == pytest.approx(problem.y[step.j] * (E1 - E2) / step.eta, abs=1e-9)
            expected = (2 - mu) * (old_alpha + step.g) if rule == "paper" else old_alpha + (2 - mu) * step.g
            assert step.new2 == pytest.approx(np.clip(expected, step.L, step.H), abs=1e-9)
            gain = step.eta * (step.new2 - old_alpha) * (step.g - (step.new2 - old_alpha) / 2)
            assert gain == pytest.approx(
                compute_dual_objective(K, after.beta) - compute_dual_objective(K, before.beta), abs=1e-9
            )


@pytest.mark.parametrize(
    ("parameters", "tolerance"),
    [({"mu": 0.5}, 0), ({"mu": 1.7, "rule": "moving"}, 0), ({"tol": 1e-8}, 1e-5)],
    ids=str,
)
def test_last_frame_matches_fitted_model(parameters, tolerance):
    fold, estimator = holdout(load_builtin("moons", 120), 0), FOSMOClassifier(C=10, **parameters)
    run = record_step_trace(make_projection(fold), estimator.build_settings(fold.train.X))
    estimator.fit(fold.train.X, fold.train.labels)
    last = run.frames[-1].after
    assert len(run.frames) <= MAX_FRAMES < last.steps
    assert np.abs(last.beta[estimator.support_] - estimator.dual_coef_[0]).max() <= tolerance
    assert (
        np.count_nonzero(last.beta) == len(estimator.support_)
        and abs(last.b - estimator.intercept_[0]) <= tolerance
    )
