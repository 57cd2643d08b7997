"""The vectorized solvers against the scalar reference implementation."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fosmo.solvers import Kernel, Problem, ProgressContext, StopReason, solve_problems
from fosmo.solvers.fast.batch import group_by_size
from fosmo.solvers.fast.second_order import solve_batch_second_order
from fosmo.solvers.fast.step import plan_steps, set_pair_biases, take_steps
from fosmo.solvers.fast.sweeps import solve_batch_by_sweeps
from fosmo.solvers.smo.run import run_smo
from fosmo.solvers.smo.state import SMOState
from fosmo.solvers.smo.step import compute_pair_bias, plan_step, take_step
from tests.samples import (
    assert_optimal,
    compute_kernel_matrix,
    compute_violation,
    kernels,
    make_batch,
    make_noisy_data,
    make_problem,
    make_random_problem,
    seeds,
)


def compute_solver_matrix(problem: Problem):
    return (
        problem.gram.compute_reproducible_matrix()
        if problem.method.uses_sweeps
        else problem.gram.compute_matrix()
    )


@given(seeds, kernels, st.sampled_from(["paper", "moving"]))
def test_scalar_and_vectorized_steps_are_bit_identical(seed, kernel, rule):
    rng = np.random.default_rng(seed)
    problems = [make_random_problem(seed + k, kernel, mu=0.1 + 0.3 * k, rule=rule) for k in range(7)]
    states = [SMOState.from_problem(problem, compute_solver_matrix(problem)) for problem in problems]
    batch = make_batch(problems)
    for _ in range(40):
        pairs = np.array([rng.choice(len(state.y), 2, replace=False) for state in states]).T
        flat_indices, is_active = pairs + np.arange(7) * batch.width, rng.random(7) < 0.8
        K1, K2 = batch.K[pairs + batch.offsets]
        take_steps(batch, plan_steps(batch, flat_indices, K1), is_active, K1, K2)
        set_pair_biases(batch, flat_indices, batch.free.take(flat_indices), is_active)
        for k in np.flatnonzero(is_active):
            take_step(states[k], step := plan_step(states[k], *pairs[:, k]))
            states[k].set_bias(compute_pair_bias(states[k], step))
    assert batch.alpha.any()
    for k, scalar in enumerate(states):
        batched = batch.get_state(k)
        assert (scalar.b, scalar.steps) == (batched.b, batched.steps)
        for name in ("alpha", "E", "E_min", "E_max"):
            assert np.array_equal(getattr(scalar, name), getattr(batched, name))


@pytest.mark.slow
@given(seeds, kernels)
def test_paper_rule_is_bit_identical_when_batched(seed, kernel):
    problems = [
        make_random_problem(seed + k, kernel, mu=0.09 * (k + 1), seed=k % 3, max_sweeps=3 + k)
        for k in range(20)
    ]
    for scalar, batched in zip(
        map(run_smo, problems),
        solve_batch_by_sweeps(make_batch(problems), problems, ProgressContext()),
        strict=True,
    ):
        assert np.array_equal(scalar.beta, batched.beta)
        assert (scalar.bias, scalar.steps, scalar.stop_reason) == (
            batched.bias,
            batched.steps,
            batched.stop_reason,
        )
        assert [b for _, b in scalar.recent_iterates] == [b for _, b in batched.recent_iterates]


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_moving_rule_takes_the_same_steps_when_batched(kernel):
    problems = [
        make_problem(*make_noisy_data(40 + k, seed=k), 1, Kernel(kernel, 1.5), rule="moving", mu=0.5 + k / 13)
        for k in range(12)
    ]
    batched, scalar = (
        solve_batch_second_order(make_batch(problems), problems, ProgressContext()),
        [run_smo(problem) for problem in problems],
    )
    assert [solution.dual for solution in batched] == pytest.approx(
        [solution.dual for solution in scalar], rel=1e-5
    )
    # Rounding can break a tie between two partners differently, after which the paths diverge.
    assert np.mean([a.steps == b.steps for a, b in zip(batched, scalar, strict=True)]) > 0.7


@pytest.mark.parametrize(
    "method", [{}, {"rule": "moving", "mu": 1.4}, {"rule": "gradient", "mu": 1 + 1e-9}], ids=str
)
@pytest.mark.parametrize("sigma", [0.1, 0.01, 0.001])
def test_batch_converges_on_duplicate_rows_with_narrow_gaussian(sigma, method):
    """Rounding puts the kernel value of two equal rows slightly above 1, so their η is negative."""
    X, y = np.tile(make_noisy_data(30, 3)[0], (2, 1)), make_noisy_data(60)[1]
    problems = [
        replace(make_problem(X, y, 0.5 + k, Kernel(sigma=sigma), **method), step_limit=5000)
        for k in range(12)
    ]
    assert {solution.stop_reason for solution in solve_problems(problems)} == {StopReason.CONVERGED}


@given(st.lists(st.integers(1, 50)), st.integers(1, 5), st.integers(0, 3000))
def test_group_by_size_partitions_indices_within_limits(sizes, capacity, max_padding):
    groups = list(group_by_size(sizes, lambda size: capacity, max_padding))
    assert sorted(k for group in groups for k in group) == list(range(len(sizes)))
    for group in groups:
        assert (
            len(group) <= capacity and sum(sizes[group[0]] ** 2 - sizes[k] ** 2 for k in group) <= max_padding
        )


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("method", [{}, {"rule": "moving", "mu": 1.4}], ids=str)
def test_batch_of_unequal_problems_converges(kernel, method):
    problems = [make_random_problem(k, kernel, 20 + 3 * k, tol=1e-5, **method) for k in range(14)]
    for problem, solution in zip(problems, solve_problems(problems), strict=True):
        assert_optimal(problem, solution, reference_tol=1e-6)


def test_batch_with_mixed_precision_reaches_tight_tolerance():
    """Some are already in float64 while others are still in float32."""
    problems = [
        make_problem(*make_noisy_data(850, 8, seed=k), 0.03 * 2**k, Kernel(sigma=2), tol=1e-8)
        for k in range(10)
    ]
    for problem, solution in zip(problems, solve_problems(problems), strict=True):
        assert_optimal(problem, solution, reference_tol=1e-5)


@given(seeds, st.sampled_from([1e-3, 1e-6]))
def test_batch_satisfies_kkt_in_float64_for_any_sigma_and_penalty(seed, tol):
    rng = np.random.default_rng(seed)
    problems = [
        make_problem(
            *make_noisy_data(rows, 3, seed=seed),
            10 ** rng.uniform(-2, 3),
            Kernel(sigma=10 ** rng.uniform(-2, 2)),
            tol=tol,
        )
        for rows in rng.integers(60, 130, 7)
    ]
    for problem, solution in zip(problems, solve_problems(problems), strict=True):
        K = compute_kernel_matrix(problem.gram.kernel, problem.gram.X)
        assert solution.stop_reason is StopReason.CONVERGED
        assert compute_violation(K, problem.y, problem.bounds, solution.beta) <= tol * 1.001
