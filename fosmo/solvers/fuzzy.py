"""Fuzzy memberships for one binary problem (Liu, Liang and Xue, 2008, eqs. 8 and 9)."""

import numpy as np

from fosmo.solvers.arrays import Floats
from fosmo.solvers.operand import Features, compute_centered_squared_norms

DEFAULT_DELTA = 1e-3  # The paper requires only that δ is small.


def compute_memberships(X: Features, y: Floats, delta: float = DEFAULT_DELTA) -> Floats:
    """s = 1 − ‖x − center‖ / (r + δ), with the mean and the radius of each row's class; y is ±1."""
    values = np.empty(len(y))
    for class_rows in np.flatnonzero(y < 0), np.flatnonzero(y > 0):
        distances = np.sqrt(compute_centered_squared_norms(X[class_rows]))
        # In this form a large radius cannot absorb a small δ, so s stays positive.
        values[class_rows] = (distances.max() - distances + delta) / (distances.max() + delta)
    return values
