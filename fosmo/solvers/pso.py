"""Particle swarm optimization (PSO). The defaults are those of the DPS-PSO paper.

They lie just outside PSO's stability region, so velocities are clamped and the bounds are reflecting.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fosmo.solvers.arrays import Floats
from fosmo.solvers.checks import require_integer, require_positive
from fosmo.solvers.progress import NO_PROGRESS, ProgressContext

MAX_VELOCITY = 0.25  # A fraction of the search range per iteration, and a conventional value.
MIN_HINGE_DECREASE = 0.01  # At an equal error rate, the hinge loss must fall this much to count as improving.
C_RANGE, SIGMA_RANGE = (0.1, 100.0), (0.01, 1000.0)  # The DPS-PSO paper's search ranges.

# Maps positions (particles, dimensions) to losses (particles, 2): the error rate, and a hinge loss for ties.
LossFunction = Callable[[Floats, ProgressContext], Floats]


@dataclass(frozen=True)
class PSOSettings:
    """PSO stops at an error of at most `target_error`, or after `patience` iterations without improvement."""

    particles: int = 20
    iterations: int = 200
    inertia: float = 0.8
    c1: float = 1.5
    c2: float = 1.7
    target_error: float = 1e-3
    patience: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        require_integer("n_particles", self.particles)
        require_integer("max_iter", self.iterations)
        require_integer("patience", self.patience)
        for name in ("inertia", "c1", "c2"):
            require_positive(name, getattr(self, name), allow_zero=True)


@dataclass(frozen=True, eq=False)
class PSOResult:
    """Each array has one row per iteration. `best_positions` and `best_errors` are the best so far."""

    positions: Floats
    errors: Floats
    best_positions: Floats
    best_errors: Floats
    stop_reason: str


def run_pso(
    compute_losses: LossFunction,
    bounds: Floats,
    settings: PSOSettings,
    progress: ProgressContext = NO_PROGRESS,
    initial_position: Floats | None = None,
) -> PSOResult:
    """`bounds` has a row (low, high) for each dimension. Particle 0 starts at `initial_position`."""
    rng = np.random.default_rng(settings.seed)
    low, high = bounds.T
    shape = settings.particles, len(bounds)
    v_max = MAX_VELOCITY * (high - low)
    x, v = rng.uniform(low, high, shape), rng.uniform(-v_max, v_max, shape)
    if initial_position is not None:
        x[0] = np.clip(initial_position, low, high)
    best_x, best_losses = x.copy(), np.full((len(x), 2), np.inf)
    reference_loss, stall_count = np.full(2, np.inf), 0  # The loss at the last improvement, and its age.
    history: list[tuple[Floats, Floats, Floats, float]] = []
    while True:
        subtask = progress.create_subtask(len(history), len(history) + settings.patience - stall_count)
        losses = compute_losses(x, subtask)
        decrease = best_losses - losses
        is_better = np.where(decrease[:, 0] == 0, decrease[:, 1], decrease[:, 0]) > 0
        best_x[is_better], best_losses[is_better] = x[is_better], losses[is_better]
        best_index = np.lexsort(best_losses.T[::-1])[0]
        error, hinge = best_losses[best_index]
        history.append((x, losses[:, 0], best_x[best_index].copy(), error))
        stall_count += 1
        if error < reference_loss[0] or hinge < reference_loss[1] - MIN_HINGE_DECREASE:
            reference_loss, stall_count = best_losses[best_index].copy(), 0
        stop_conditions = {
            "target reached": error <= settings.target_error,
            "stopped improving": stall_count >= settings.patience,
            "iteration limit": len(history) >= settings.iterations,
            "time limit": progress.is_expired,
        }
        if stop_reason := next((name for name, is_met in stop_conditions.items() if is_met), None):
            positions, errors, best_positions, best_errors = map(np.array, zip(*history, strict=True))
            return PSOResult(positions, errors, best_positions, best_errors, stop_reason)

        r1, r2 = rng.random((2, *shape))
        cognitive, social = settings.c1 * r1 * (best_x - x), settings.c2 * r2 * (best_x[best_index] - x)
        v = np.clip(settings.inertia * v + cognitive + social, -v_max, v_max)  # eq. 5
        x = x + v  # eq. 6
        clipped = np.clip(x, low, high)
        x, v = 2 * clipped - x, np.where(clipped == x, v, -v)
