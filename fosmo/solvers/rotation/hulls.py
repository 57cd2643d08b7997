"""The closest points of the two classes' convex hulls, by Wolfe's (1976) minimum-norm method.

Their difference z is the normal of the hard-margin SVM, and ‖z‖ / 2 is that SVM's margin.
For any points of the two hulls, half their distance is an upper bound on the margin.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fosmo.solvers.arrays import Floats, Ints
from fosmo.solvers.rotation.feature_space import FeatureSpace

MIN_RELATIVE_DISTANCE = 1e-7  # Inner products cannot resolve a smaller fraction of the data's radius.
OPTIMALITY_TOL = 1e-11


@dataclass(frozen=True, eq=False)
class HullDistance:
    """A point of each hull, as weights on `rows` that sum to 1 in each class, and their difference z."""

    rows: Ints
    weights: Floats
    z: Floats
    distance: float

    @classmethod
    def from_weights(cls, space: FeatureSpace, rows: Ints, weights: Floats) -> HullDistance:
        z = space.combine_rows(rows, space.y[rows] * weights, centered=True)
        return cls(rows, weights, z, space.compute_norm(z))


def reduce_hull_distance(
    space: FeatureSpace, current: HullDistance, candidate_rows: Ints
) -> Iterator[HullDistance]:
    """Yield `current`, then strictly decreasing distances between the hulls of `candidate_rows`."""
    yield current
    while current.distance > MIN_RELATIVE_DISTANCE * space.radius:
        rows, weights = current.rows, current.weights
        is_positive, projections = space.y[rows] > 0, space.y * current.z[: space.row_count]
        ends = [weights[mask] @ projections[rows[mask]] for mask in (is_positive, ~is_positive)]
        violations = np.where(space.y[candidate_rows] > 0, *ends) - projections[candidate_rows]
        row = candidate_rows[violations.argmax()]
        if violations.max() <= OPTIMALITY_TOL * current.distance**2 or row in rows:
            return
        reduced = _minimize_on_active_set(space, np.append(rows, row), np.append(weights, 0))
        if not reduced.distance < current.distance:
            return
        yield (current := reduced)


def iterate_hull_distances(space: FeatureSpace) -> Iterator[HullDistance]:
    """Strictly decreasing distances between the hulls of the full classes."""
    initial = HullDistance.from_weights(space, np.array([rows[0] for rows in space.class_rows]), np.ones(2))
    return reduce_hull_distance(space, initial, np.arange(space.row_count))


def _minimize_on_active_set(space: FeatureSpace, rows: Ints, weights: Floats) -> HullDistance:
    """Wolfe's minor cycle: move toward the affine minimizer on `rows`, dropping each weight that hits 0."""
    y = space.y[rows]
    system = np.zeros((len(rows) + 2, len(rows) + 2))
    system[2:, 2:] = space.gram.compute_block(rows, rows) * np.outer(y, y) / space.radius**2
    system[:2, 2:] = y > 0, y < 0
    system[2:, :2] = system[:2, 2:].T
    while True:
        rhs = np.concatenate([[1.0, 1.0], np.zeros(len(rows))])
        try:
            target = np.linalg.solve(system, rhs)[2:]
        except np.linalg.LinAlgError:
            target = np.linalg.lstsq(system, rhs)[0][2:]
        if (target > 0).all():
            return HullDistance.from_weights(space, rows, target)
        ratios = np.where(target > 0, np.inf, weights / np.maximum(weights - target, np.finfo(float).tiny))
        is_active = np.arange(len(rows)) != ratios.argmin()
        rows, weights = rows[is_active], np.maximum(weights + ratios.min() * (target - weights), 0)[is_active]
        mask = np.concatenate([[True, True], is_active])
        system = system[mask][:, mask]
