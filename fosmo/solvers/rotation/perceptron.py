"""Stage 1: Rosenblatt's perceptron. While a row is misclassified, w ← w + ηyφ(x) and b ← b + ηy."""

from dataclasses import dataclass

import numpy as np

from fosmo.solvers.arrays import Floats, Ints
from fosmo.solvers.checks import require_choice, require_integer, require_positive
from fosmo.solvers.progress import ProgressContext
from fosmo.solvers.rotation.feature_space import FeatureSpace

SELECTION_RULES = ("any", "nearest", "farthest")
INITIALIZATIONS = ("zero", "random")
HYPERPLANE_TOL = 1e-12  # Relative to the scale of f, a row this close to the hyperplane counts as on it.


@dataclass(frozen=True)
class PerceptronSettings:
    """`pick` selects among the misclassified rows: the next in a seeded order, or by distance."""

    pick: str = "any"
    learning_rate: float = 1.0
    start: str = "zero"
    seed: int | None = 0  # None disables shuffling.
    max_updates: int = 20_000

    def __post_init__(self) -> None:
        require_choice("pick", self.pick, SELECTION_RULES)
        require_choice("start", self.start, INITIALIZATIONS)
        require_positive("learning_rate", self.learning_rate)
        require_integer("max_updates", self.max_updates)


@dataclass(frozen=True, eq=False)
class PerceptronRun:
    """`rows` are the corrected rows in order; `margins` has the margin before each update and at the end."""

    start: Floats
    learning_rate: float
    rows: Ints
    margins: Floats
    separated: bool

    def compute_hyperplane_after(self, space: FeatureSpace, update_count: int) -> tuple[Floats, float]:
        """The normal and the bias after `update_count` updates."""
        rows, counts = np.unique(self.rows[:update_count], return_counts=True)
        weights = self.learning_rate * counts * space.y[rows]
        return self.start + space.combine_rows(rows, weights), float(weights.sum())


def run_perceptron(
    space: FeatureSpace, settings: PerceptronSettings, progress: ProgressContext
) -> PerceptronRun:
    rng = np.random.default_rng(settings.seed or 0)
    y, n, rate = space.y, space.row_count, settings.learning_rate
    order = np.arange(n) if settings.seed is None else rng.permutation(n)
    start = space.build_normal(rng.normal(size=space.dimension) * (settings.start == "random"))
    w, bias = start.copy(), 0.0
    index = 0
    rows: list[int] = []
    margins: list[float] = []
    while True:
        signed_values, norm = (y * (w[:n] + bias))[order], space.compute_norm(w)
        worst = int(signed_values.argmin())
        margins.append(signed_values[worst] / norm if norm else np.nan)
        is_error = signed_values <= HYPERPLANE_TOL * (norm * space.radius + abs(bias))
        if not is_error[worst] or len(rows) == settings.max_updates or progress.is_expired:
            return PerceptronRun(start, rate, np.array(rows, int), np.array(margins), not is_error[worst])
        if settings.pick == "farthest":
            index = worst
        elif settings.pick == "nearest":
            index = int(np.where(is_error, signed_values, -np.inf).argmax())
        else:
            index += int(is_error[index:].argmax())
            index = index if is_error[index] else int(is_error.argmax())
        rows.append(row := int(order[index]))
        w += rate * y[row] * space.embed_row(row)
        bias += rate * y[row]
        index = (index + 1) % n
        progress.report_progress(len(rows) / settings.max_updates)
