from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fosmo.data import load_builtin
from fosmo.estimators import FOSMOClassifier
from fosmo.estimators.search import PSOSearch
from fosmo.solvers.pso import PSOSettings
from fosmo.studies import grid_scores
from fosmo.studies.cross_validation import CrossValidation
from fosmo.studies.dps_selection import score_dps_ratios_on_fold
from fosmo.studies.tuning import TUNING_METHODS, run_tuning_method
from tests.samples import make_noisy_data


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
def test_grid_scores_agree_with_grid_search(classes):
    X, y = make_noisy_data(200, classes=classes)
    C = [0.1, 1, 10, 100]
    sigma = np.array([0.3, 1, 3, 10])
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    actual = grid_scores(FOSMOClassifier(), 7 * X, y, C, sigma, folds).sort_values(["C", "sigma", "fold"])
    grid = {"svc__C": C, "svc__gamma": 0.5 / sigma**2}
    svc_results = (
        GridSearchCV(make_pipeline(StandardScaler(), SVC(break_ties=True)), grid, cv=folds)
        .fit(7 * X, y)
        .cv_results_
    )
    expected = np.array([svc_results[f"split{k}_test_score"] for k in range(5)]).T.ravel()
    assert actual.converged.all() and np.abs(actual.test_accuracy - expected).max() * 40 <= 1.001


@pytest.mark.slow
@pytest.mark.parametrize("method", TUNING_METHODS)
def test_test_rows_do_not_affect_the_selected_settings(method):
    dataset, search = load_builtin("moons", 150), PSOSearch(PSOSettings(5, 3))
    study = CrossValidation(FOSMOClassifier(dps_ratio=0.3), dataset)
    before = study.make_repeat_tasks()[0]
    features = dataset.features.copy()
    features.iloc[before.fold.test_rows] = 3 - 5 * features.iloc[before.fold.test_rows]
    after = replace(study, dataset=replace(dataset, features=features)).make_repeat_tasks()[0]
    first, second = (
        run_tuning_method(method, task.fold, task.settings, search, budget=10) for task in (before, after)
    )
    assert first.settings == second.settings and first.accuracy > second.accuracy


def test_dps_keeps_more_support_vectors_than_chance_on_clean_data():
    table = score_dps_ratios_on_fold(
        CrossValidation(FOSMOClassifier(), load_builtin("circles")).make_repeat_tasks()[0]
    ).set_index(["kind", "ratio"])
    assert table.kept["dps"].is_monotonic_increasing and table.kept["dps", 1.0] == 1
    assert table.kept["dps", 0.3] > 0.8 > 0.5 > table.kept["random", 0.3]
