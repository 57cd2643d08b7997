"""The Karush–Kuhn–Tucker (KKT) conditions, which hold only at the optimum.

A row with α < C must not be inside the margin, so y·f(x) ≥ 1. A row with α > 0 must not be outside
it, so y·f(x) ≤ 1. A row with 0 < α < C is called *free*. It must satisfy both, so it is on the margin.

The functions reduce over the last axis, so they also accept a batch with one problem per line.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fosmo.solvers.arrays import Floats, Mask

UNBOUNDED = 1e30  # Unlike infinity it can be multiplied by zero, and it fits in float32.


@dataclass(eq=False)
class RowState:
    """SMO's variables, with one element per training row."""

    y: Floats  # The label, +1 or −1.
    C: Floats  # The upper bound of α.
    alpha: Floats  # The Lagrange multiplier α, which is the row's weight in the model.
    E: Floats  # The error f(x) − y (eq. 20).
    E_min: Floats  # The row satisfies KKT if E_min ≤ E ≤ E_max.
    E_max: Floats

    @property
    def free(self) -> Mask:
        return self.E_min == self.E_max


def compute_error_bounds(y: Any, C: Any, alpha: Any) -> tuple[Any, Any]:
    """The minimum and the maximum error that KKT allows, for scalars or arrays.

             α = 0     free      α = C
    y = +1   E ≥ 0     E = 0     E ≤ 0
    y = −1   E ≤ 0     E = 0     E ≥ 0
    """
    alpha_at_max_f = C * (y > 0)  # Only at this α may the error be negative. True counts as 1.
    return -UNBOUNDED * (alpha == alpha_at_max_f), UNBOUNDED * (alpha == C - alpha_at_max_f)


def violates_kkt(E: Any, E_min: Any, E_max: Any, tol: Any) -> Any:
    return (E_min - tol > E) | (E_max + tol < E)


def compute_bias_change_bounds(state: RowState) -> tuple[Floats, Floats]:
    """For each row, the minimum and the maximum change of b under which it satisfies KKT."""
    return state.E_min - state.E, state.E_max - state.E


def compute_kkt_violation(state: RowState) -> Any:
    """The gap between the rows' bounds on b. If it is at most 0, some b satisfies KKT for all rows."""
    lower, upper = compute_bias_change_bounds(state)
    return lower.max(axis=-1) - upper.min(axis=-1)


def estimate_progress(violation: float, tol: float) -> float:
    """The fraction done. The KKT `violation` starts at 2, and decays about geometrically to `tol`."""
    return 1.0 if violation <= tol else math.log(2 / violation, 2 / tol) if violation < 2 else 0.0


def compute_bias_change(state: RowState) -> Any:
    """The change of b that zeroes the free rows' mean error, or with no free row the KKT midpoint."""
    is_free = state.free
    free_count = is_free.sum(axis=-1)
    change = -np.vecdot(state.E, is_free) / np.maximum(free_count, 1)
    if free_count.all():
        return change
    lower, upper = compute_bias_change_bounds(state)
    return np.where(free_count, change, (lower.max(axis=-1) + upper.min(axis=-1)) / 2)


def compute_dual_and_gap(state: RowState) -> tuple[Any, Any]:
    """The dual objective, and the duality gap: primal minus dual, which is 0 only at the optimum."""
    excess = state.y * state.E  # y·f(x) − 1
    alpha_sum, excess_sum = state.alpha.sum(axis=-1), np.vecdot(state.alpha, excess)  # They add up to ‖w‖².
    gap = excess_sum + np.vecdot(state.C, np.maximum(-excess, 0))
    # The dual is Σα − ‖w‖² / 2. A gap below the threshold is rounding error.
    return (alpha_sum - excess_sum) / 2, np.where(gap > 1e-11 * alpha_sum, gap, 0.0)
