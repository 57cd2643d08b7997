"""`smo/sweeps.py` for a batch. Each solution is bit-identical to the unbatched one."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from fosmo.solvers.arrays import Ints
from fosmo.solvers.fast.batch import Batch
from fosmo.solvers.fast.step import BatchStep, plan_steps, set_pair_biases, take_steps
from fosmo.solvers.problem import RECENT_SWEEPS, Iterate, Problem, Solution, StopReason
from fosmo.solvers.progress import ProgressContext
from fosmo.solvers.smo.kkt import violates_kkt
from fosmo.solvers.smo.run import build_solution, get_sweep_stop_reason
from fosmo.solvers.smo.sweeps import generate_visit_orders, is_significant_change, visit_rows

# All three were tuned on sweeps over μ.
MIN_VECTORIZED_PROBLEMS = 10  # Fewer problems are faster one at a time.
LOOKAHEAD = 12  # The number of visits scanned at once for the next KKT violation.
COMPACTION_FRACTION = 0.6  # Once only this fraction of the problems have visits left, the batch is compacted.


def solve_batch_by_sweeps(
    batch: Batch, problems: Sequence[Problem], progress: ProgressContext
) -> list[Solution]:
    # The visit order depends only on the seed and the row count, so problems share it.
    keys = [(problem.method.seed, len(problem.y)) for problem in problems]
    orders = {key: generate_visit_orders(*key) for key in keys}
    end_by_key = dict(zip(orders, np.cumsum([row_count for _, row_count in orders]), strict=True))
    ends = np.array([end_by_key[key] for key in keys])
    max_sweeps = np.array([problem.method.max_sweeps for problem in problems])
    iterates: list[deque[Iterate]] = [deque(maxlen=RECENT_SWEEPS) for _ in problems]
    reasons = [StopReason.TIME_LIMIT] * len(problems)
    active = np.arange(len(problems))
    for sweep in range(1, max_sweeps.max() + 1):
        steps_before = batch.steps.copy()
        _run_sweep(batch, active, np.concatenate([next(order) for order in orders.values()]), ends)
        progress.report_progress(sweep / max_sweeps.max())
        for k in active.tolist():
            iterates[k].append(((batch.y[k] * batch.alpha[k])[: batch.sizes[k]], batch.b.item(k)))
        is_stalled = batch.steps == steps_before
        is_finished = (is_stalled | (max_sweeps == sweep))[active]
        for k in active[is_finished].tolist():
            reasons[k] = get_sweep_stop_reason(batch.get_state(k), is_stalled.item(k))
        if not len(active := active[~is_finished]) or progress.is_expired:
            break
    return [build_solution(batch.get_state(k), reason, iterates[k]) for k, reason in enumerate(reasons)]


def _run_sweep(batch: Batch, active: Ints, visits: Ints, ends: Ints) -> None:
    """Problem k visits `visits[ends[k] - batch.sizes[k] : ends[k]]`."""
    cursors = ends - batch.sizes
    while len(active) >= MIN_VECTORIZED_PROBLEMS:
        subset = batch.select_problems(active)
        cursors[active] = _visit_rows_vectorized(subset, visits, cursors[active], ends[active])
        batch.update_problems(active, subset)
        active = active[cursors[active] < ends[active]]
    for k in active.tolist():
        visit_rows(state := batch.get_state(k), visits[cursors[k] : ends[k]])
        batch.b[k], batch.steps[k] = state.b, state.steps


def _visit_rows_vectorized(batch: Batch, visits: Ints, cursors: Ints, ends: Ints) -> Ints:
    """Visit rows until at most `COMPACTION_FRACTION` of the problems are unfinished. Returns the cursors."""
    problems, lookahead = np.arange(len(batch)), np.arange(LOOKAHEAD)[:, None]
    first_rows, random_rows = visits.T.copy()
    starts = problems * batch.width
    kernel_offsets = batch.offsets - starts
    free, distances = batch.free.astype(float), np.empty_like(batch.E)
    while np.count_nonzero(cursors < ends) > COMPACTION_FRACTION * len(batch):
        window = cursors + lookahead
        flat = first_rows.take(window, mode="clip") + starts
        E, E_min, E_max = batch.E.take(flat), batch.E_min.take(flat), batch.E_max.take(flat)
        violations = violates_kkt(E, E_min, E_max, batch.tol) & (window < ends)
        skipped = violations.argmax(axis=0)
        i, is_violating, cursors = flat[skipped, problems], violations[skipped, problems], cursors + skipped
        random_row = random_rows.take(cursors, mode="clip") + starts
        cursors += np.where(is_violating, 1, LOOKAHEAD)

        np.abs(np.subtract(batch.E, batch.E.take(i)[:, None], distances), distances)
        farthest = np.multiply(distances, free, distances).argmax(axis=1) + starts
        # Both candidates for row 2 are planned at once, and the first with a significant change is taken.
        K1 = batch.K.take(i + kernel_offsets, axis=0)
        candidates = plan_steps(batch, np.array([[i, i], [farthest, random_row]]), K1)
        is_valid = is_significant_change(candidates.old_alpha[1], candidates.new_alpha[1]) & is_violating
        is_valid[0] &= distances.take(farthest) > 0
        is_active, choice = is_valid[0] | is_valid[1], np.where(is_valid[0], problems, problems + len(batch))
        step = BatchStep._make(array.reshape(2, -1).take(choice, axis=1) for array in candidates)

        take_steps(batch, step, is_active, K1, batch.K.take(step.flat_indices[1] + kernel_offsets, axis=0))
        is_free = batch.E_min.take(step.flat_indices) == batch.E_max.take(step.flat_indices)
        free.put(step.flat_indices, is_free)
        set_pair_biases(batch, step.flat_indices, is_free, is_active)
    return cursors
