"""Verifies that a fit which converged in float32 satisfies KKT in float64.

Float32 kernel values take a quarter of the time. For each row, a fit tracks `E_uncertainty`, a bound on
the rounding error in E. Only the rows for which it could affect KKT are recomputed.
"""

import numpy as np

from fosmo.solvers.arrays import Floats, Indices, Mask
from fosmo.solvers.gram import Gram
from fosmo.solvers.smo.kkt import compute_bias_change_bounds
from fosmo.solvers.smo.state import SMOState

MAX_MEAN_CORRECTION = 1e-4  # A tenth of the default `tol`. A larger error in E affects the dual objective.


def bound_update_rounding(gram: Gram, rows: Indices, delta_beta: Floats, gaussian_sums: Floats) -> Floats:
    """The increase of `E_uncertainty` when β[rows] changes. `gaussian_sums` is K @ |delta_beta|."""
    bounds = gram.compute_rounding_bounds(True)
    if gram.is_gaussian:
        return bounds * gaussian_sums
    return bounds * np.sqrt(gram.diagonal) * (np.abs(delta_beta) @ np.sqrt(gram.diagonal[rows]))


def refine_uncertain_errors(state: SMOState, gram: Gram, E_uncertainty: Floats) -> None:
    """Recompute in float64 each E whose `E_uncertainty` could hide a KKT violation."""
    lower, upper = compute_bias_change_bounds(state)
    lower += E_uncertainty
    upper -= E_uncertainty
    may_violate = (lower > upper.min() + state.method.tol) | (upper < lower.max() - state.method.tol)
    # The dual objective sums E over all support vectors, so after a large correction all are recomputed.
    if _recompute_errors(state, gram, E_uncertainty, may_violate) > MAX_MEAN_CORRECTION:
        _recompute_errors(state, gram, E_uncertainty, state.alpha > 0)


def _recompute_errors(state: SMOState, gram: Gram, E_uncertainty: Floats, row_mask: Mask) -> float:
    """Recompute the inexact E in `row_mask`, and return the mean absolute correction."""
    if not len(rows := np.flatnonzero(row_mask & (E_uncertainty > 0))):
        return 0.0
    (support,) = state.alpha.nonzero()
    exact = gram.multiply_weights(state.beta[support], support, rows) - state.y[rows]
    correction = exact - state.E[rows]
    state.E[rows], E_uncertainty[rows] = exact, 0
    return float(np.abs(correction).sum()) / len(rows)
