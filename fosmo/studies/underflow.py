"""Detects a σ so small, relative to the feature scale, that the Gaussian kernel underflows to zero."""

import numpy as np

from fosmo.solvers import Kernel
from fosmo.solvers.arrays import Floats

# A smaller kernel value is negligible relative to b, which is accurate only to the solver's tolerance.
MIN_KERNEL_VALUE = 1e-12
# A few isolated rows are normal. From this fraction on, they dominate the accuracy.
MIN_UNDERFLOW_FRACTION = 0.25
SAMPLE_SIZE = 200


def compute_neighbor_distances(X: Floats) -> Floats:
    """Return the nearest-neighbor distance for an evenly spaced sample of the rows."""
    X = X - X.mean(axis=0)
    squared_norms = np.square(X).sum(axis=1)
    rows = range(0, len(X), max(1, len(X) // SAMPLE_SIZE))
    batches = np.array_split(rows, -(-len(rows) // 20))
    squared_distances = (squared_norms[batch, None] + squared_norms - 2 * X[batch] @ X.T for batch in batches)
    nearest = np.concatenate([np.partition(block, 1)[:, 1] for block in squared_distances])
    return np.sqrt(np.maximum(nearest, 0))


def describe_underflow(distances: Floats, kernel: Kernel) -> str | None:
    fraction = np.mean(kernel.gamma * distances**2 > -np.log(MIN_KERNEL_VALUE))
    if kernel.name != "rbf" or fraction < MIN_UNDERFLOW_FRACTION:
        return None
    return (
        f"The Gaussian kernel has underflowed: σ is so small that for {fraction:.0%} of the rows it rounds "
        "to zero even at the nearest other row. There f(x) is just b, so rounding can decide the class, "
        "and two correct solvers can disagree. Raise σ, or scale the features."
    )
