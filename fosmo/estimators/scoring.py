"""Accuracy on held-out rows, and the significance rule by which one model replaces another."""

from typing import Any, NamedTuple

import numpy as np

from fosmo.data.sampling import encode_values
from fosmo.solvers.arrays import Mask

# The best score of many is biased upward, so its gain must exceed this many standard errors.
MIN_STANDARD_ERRORS = 1.0


class ScoreDifference(NamedTuple):
    """The paired difference between two scores on the same rows."""

    gain: float
    standard_error: float

    @property
    def is_significant(self) -> bool:
        return self.gain > MIN_STANDARD_ERRORS * self.standard_error + 1e-12


class Scorer:
    """Accuracy is the fraction of correct rows. Balanced accuracy is its mean over the classes.

    Rows that share an entry of `groups` are not independent, so standard errors count them as one unit.
    """

    def __init__(self, labels: Any, metric: str, groups: Any = None) -> None:
        self.strata = encode_values(labels) if metric == "balanced_accuracy" else np.zeros(len(labels), int)
        self.stratum_sizes = np.bincount(self.strata)
        self.weights = 1 / (len(self.stratum_sizes) * self.stratum_sizes[self.strata])
        self.group_codes = np.arange(len(labels)) if groups is None else encode_values(groups)

    def score(self, is_correct: Mask) -> float:
        return round(float(self.weights @ is_correct), 12)

    def compute_score_difference(self, is_correct: Mask, is_baseline_correct: Mask) -> ScoreDifference:
        """Only the rows on which the two models differ count."""
        row_differences = self.weights * (is_correct.astype(float) - is_baseline_correct)
        differences = np.bincount(self.group_codes, row_differences)
        return ScoreDifference(round(float(differences.sum()), 12), float(np.linalg.norm(differences)))
