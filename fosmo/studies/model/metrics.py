"""The metric for a model search, and the confidence interval of a held-out score."""

import numpy as np
from scipy.stats import norm

from fosmo.estimators.scoring import Scorer
from fosmo.solvers.arrays import Ints, Mask
from fosmo.studies.overview import IMBALANCE_RATIO
from fosmo.studies.verdict import CONFIDENCE, Interval


def choose_metric(labels: Ints) -> str:
    """Use balanced accuracy for imbalanced labels, where accuracy rewards ignoring the minority class."""
    sizes = np.unique(labels, return_counts=True)[1]
    return "balanced_accuracy" if sizes.max() >= IMBALANCE_RATIO * sizes.min() else "accuracy"


def compute_score_interval(scorer: Scorer, is_correct: Mask) -> Interval:
    """Wilson's 95% interval. The intervals of several strata are combined in quadrature."""
    masks = [scorer.strata == stratum for stratum in range(len(scorer.stratum_sizes))]
    accuracies = np.array([is_correct[mask].mean() for mask in masks])
    sizes = np.array([_estimate_effective_size(is_correct[mask], scorer.group_codes[mask]) for mask in masks])
    correction = norm.ppf((1 + CONFIDENCE) / 2) ** 2 / sizes
    shifts = correction * (0.5 - accuracies) / (1 + correction)
    radii = np.sqrt(correction * accuracies * (1 - accuracies) + correction**2 / 4) / (1 + correction)
    below, above = np.linalg.norm([radii - shifts, radii + shifts], axis=1) / len(masks)
    return Interval(score := scorer.score(is_correct), score - below, score + above)


def _estimate_effective_size(is_correct: Mask, group_codes: Ints) -> float:
    """The number of independent rows that would give the same variance: the rows over the design effect."""
    residuals = is_correct - is_correct.mean()
    if not residuals.any():  # With no variance to compare, each group counts as one unit.
        return len(np.unique(group_codes))
    design_effect = np.square(np.bincount(group_codes, residuals)).sum() / np.square(residuals).sum()
    return len(is_correct) / max(float(design_effect), 1.0)
