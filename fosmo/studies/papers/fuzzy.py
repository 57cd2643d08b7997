"""The three-way comparison of Liu, Liang and Xue, Application Research of Computers 25(7), 2008."""

from collections.abc import Mapping

import pandas as pd

from fosmo.data import BUILT_IN, load_builtin
from fosmo.estimators import FOSMOClassifier
from fosmo.formatting import format_percent, format_percentage_points
from fosmo.solvers import ProgressContext
from fosmo.solvers.progress import NO_PROGRESS
from fosmo.studies.cross_validation import CrossValidation
from fosmo.studies.noise import SCHEME_NAMES, TrainingNoise, score_schemes_under_noise
from fosmo.studies.papers.report import Report
from fosmo.studies.verdict import compute_corrected_interval

DATASET_NAMES = ("iris", "wine", "glass", "digits")
FOLD_COUNT = 5
SETUP_DESCRIPTION = (
    "The paper's abstract claims that fuzzy one-vs-all is more accurate than one-vs-one and one-vs-all. "
    "Our copy ends before its table, so there are no printed figures, and the data is our choice. "
    "Held-out accuracy in 5-fold cross-validation, with each set's preset C, σ and scaling, μ = 1 and δ = "
    "0.001."
)


def score_schemes(dataset_name: str, progress: ProgressContext = NO_PROGRESS) -> pd.DataFrame:
    preset = BUILT_IN[dataset_name].preset
    estimator = FOSMOClassifier(C=preset.C, sigma=preset.sigma)
    validation = CrossValidation(estimator, load_builtin(dataset_name), preset.scaling, FOLD_COUNT)
    return score_schemes_under_noise(validation.make_repeat_tasks(), TrainingNoise(), progress)


def build_report(results: Mapping[str, pd.DataFrame]) -> Report:
    table = pd.DataFrame(
        {"Data": BUILT_IN[name].title, **scores.mean().rename(SCHEME_NAMES).map(format_percent)}
        for name, scores in results.items()
    )
    win_count = 0
    for name, scores in results.items():
        size = len(load_builtin(name).labels) / FOLD_COUNT
        gains = (scores.fuzzy - scores[baseline] for baseline in ("ovo", "ovr"))
        win_count += all(
            compute_corrected_interval(gain, (FOLD_COUNT - 1) * size, size).low > 0 for gain in gains
        )
    means = pd.concat(results.values()).mean()
    status = "holds" if 2 * win_count > len(results) else "does not reproduce"
    finding = (
        f"The claim {status} here: fuzzy one-vs-all "
        f"clearly beats both others on {win_count} of {len(results)} sets. On average it differs by "
        f"{format_percentage_points(means.fuzzy - means.ovo)} points from one-vs-one and by "
        f"{format_percentage_points(means.fuzzy - means.ovr)} from one-vs-all."
    )
    return Report("Fuzzy one-vs-all", SETUP_DESCRIPTION, table, finding)
