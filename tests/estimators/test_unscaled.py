"""Features that are far from zero or huge give the correct model, or an error that names the column."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import make_moons
from sklearn.svm import SVC

from fosmo.data import Dataset
from fosmo.estimators import FOSMOClassifier
from fosmo.plots.geometry.projection import make_projection
from fosmo.plots.geometry.steps import record_step_trace
from fosmo.publish.model_export import build_coefficient_table
from fosmo.solvers import train_models
from fosmo.studies import grid_scores, holdout, order_sweep
from tests.samples import make_noisy_data

OFFSET = 1.7e9
CONVERGENT_METHODS = [{}, {"rule": "moving", "mu": 0.7}]


def make_moon_data(rows=200):
    return make_moons(rows, noise=0.25, random_state=0)


@pytest.mark.parametrize(
    "data",
    [make_moon_data(), make_moon_data(1000), make_noisy_data(classes=3), make_noisy_data(30, 20)],
    ids=lambda data: str(data[0].shape),
)
@pytest.mark.parametrize("method", CONVERGENT_METHODS, ids=str)
def test_translating_features_changes_only_bias(method, data):
    X, y = data
    estimator = FOSMOClassifier(kernel="linear", tol=1e-5, **method).fit(X + OFFSET, y)
    unshifted = FOSMOClassifier(kernel="linear", tol=1e-5).fit(X, y)
    assert estimator.stop_reason_ == "converged" and estimator.dual_objective_ == pytest.approx(
        unshifted.dual_objective_, 1e-4
    )
    reference = SVC(kernel="linear", tol=1e-6, break_ties=True).fit(X, y)
    assert estimator.decision_function(X + OFFSET) == pytest.approx(reference.decision_function(X), abs=2e-3)
    assert (X + OFFSET) @ estimator.coef_.T + estimator.intercept_ == pytest.approx(
        X @ unshifted.coef_.T + unshifted.intercept_, abs=2e-3
    )


def test_paper_rule_and_batches_center_features():
    X, y = make_moon_data()
    unshifted, shifted = (
        order_sweep(
            FOSMOClassifier(kernel="linear", max_sweeps=1), X + shift, y, [0.5, 0.9, 1.2], scaling=None
        )
        for shift in (0, OFFSET)
    )
    assert shifted.dual_objective.median() == pytest.approx(unshifted.dual_objective.median(), rel=1e-3)
    assert shifted.test_accuracy.mean() == pytest.approx(unshifted.test_accuracy.mean(), abs=0.02)


def test_surface_trace_and_export_match_model_on_offset_features():
    X, y = make_moon_data(60)
    fold = holdout(Dataset(pd.DataFrame(X + OFFSET, columns=["a", "b"]), pd.Series(y.astype(str))), 0, None)
    scene, settings = make_projection(fold), FOSMOClassifier(kernel="linear", tol=1e-6).build_settings(X)
    (model,), run = train_models([(fold.train, settings)]), record_step_trace(scene, settings)
    grid = np.stack(np.meshgrid(scene.plane.xs, scene.plane.ys), axis=-1)
    reference = SVC(kernel="linear", tol=1e-6).fit(X, y)
    expected = (grid - OFFSET) @ reference.coef_[0] + reference.intercept_
    *w, b = build_coefficient_table(fold, model).iloc[:, 1]
    for actual in scene.compute_surface(model)[1], run.compute_decision_values(run.frames[-1]), grid @ w + b:
        assert actual == pytest.approx(expected, abs=1e-3)


def make_timestamp_data(spread):
    X, y = make_moon_data()
    return pd.DataFrame(X, columns=["a", "b"]).assign(
        time=OFFSET + spread * np.random.default_rng(0).random(200)
    ), y


def test_timestamps_spanning_one_day_converge():
    X, y = make_timestamp_data(86_400)
    fitted = FOSMOClassifier(kernel="linear").fit(X, y)
    # At a spread of 100 the large column is already effectively unregularized.
    rescaled = X.assign(time=(X.time - OFFSET) / 864)
    reference = SVC(kernel="linear", tol=1e-5).fit(rescaled, y)
    assert fitted.stop_reason_ == "converged"
    assert fitted.decision_function(X) == pytest.approx(reference.decision_function(rescaled), abs=0.02)


@pytest.mark.parametrize("method", [*CONVERGENT_METHODS, {"mu": 0.7}], ids=str)
def test_timestamps_spanning_years_raise_with_column_name(method):
    with pytest.raises(ValueError, match="“time” is too large"):
        FOSMOClassifier(kernel="linear", **method).fit(*make_timestamp_data(1e8))


def test_error_names_column_for_arrays_sparse_input_and_studies():
    X, y = make_timestamp_data(1e8)
    for rows in X.to_numpy(), csr_array(X.to_numpy()):
        with pytest.raises(ValueError, match=r"Column 2 \(counting from 0\) is too large"):
            FOSMOClassifier(kernel="linear").fit(rows, y)
    with pytest.raises(ValueError, match="“time” is too large"):
        grid_scores(FOSMOClassifier(kernel="linear"), X, y, [1], [1], cv=2, scaling=None)


@pytest.mark.parametrize("method", CONVERGENT_METHODS, ids=str)
def test_huge_separable_features_are_accepted(method):
    X, y = make_moon_data()
    X = (X + 3 * y[:, None]) * 1e9
    assert FOSMOClassifier(kernel="linear", **method).fit(X, y).score(X, y) == 1


def test_gaussian_on_sparse_timestamps_raises_if_rounding_dominates():
    X, y = make_timestamp_data(7)
    with pytest.raises(ValueError, match="Column 2"):
        FOSMOClassifier(gamma=0.2).fit(csr_array(X.to_numpy()), y)
