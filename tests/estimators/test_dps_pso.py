import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from fosmo.data import load_builtin
from fosmo.estimators import DPSPSOClassifier, FOSMOClassifier
from fosmo.solvers import distance_pairs
from fosmo.solvers.pso import MAX_VELOCITY, PSOSettings, run_pso
from tests.samples import make_noisy_data


def compute_cv_accuracy(estimator, dataset, seed=0):
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    return cross_val_score(
        make_pipeline(StandardScaler(), estimator), dataset.features, dataset.labels, cv=folds
    ).mean()


@pytest.mark.slow
@parametrize_with_checks([DPSPSOClassifier(n_particles=4, max_iter=1, cv=2)])
def test_passes_sklearn_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
def test_paper_method_is_accurate_on_breast_cancer():
    assert (
        np.mean(
            [
                compute_cv_accuracy(DPSPSOClassifier(0.2, random_state=seed), load_builtin("cancer"), seed)
                for seed in range(3)
            ]
        )
        >= 0.96
    )


@pytest.mark.slow
def test_auto_increases_ratio_for_overlapping_classes():
    circles = load_builtin("circles", 300, 0.35)
    untuned = compute_cv_accuracy(SVC(), circles)
    assert (
        compute_cv_accuracy(DPSPSOClassifier(0.2, 10, 4), circles)
        < untuned - 0.02
        < compute_cv_accuracy(DPSPSOClassifier("auto", 10, 4), circles)
    )


def test_best_score_matches_svc_on_dps_holdout():
    X, y = make_noisy_data(300)
    fitted = DPSPSOClassifier(0.3, max_iter=5).fit(X, y)
    best, is_selected = fitted.best_params_, np.isin(np.arange(300), distance_pairs(X, y, 0.3))
    reference = SVC(C=best["C"], gamma=0.5 / best["sigma"] ** 2).fit(X[is_selected], y[is_selected])
    assert fitted.best_score_ == pytest.approx(reference.score(X[~is_selected], y[~is_selected]), abs=0.005)
    assert (
        fitted.history_.error.min() == pytest.approx(1 - fitted.best_score_)
        and len(fitted.history_) == 20 * fitted.n_iter_
    )
    assert np.array_equal(fitted.predict(X), FOSMOClassifier(**best).fit(X, y).predict(X))


def test_tune_order_works_with_multiple_classes():
    iris = load_builtin("iris")
    fitted = DPSPSOClassifier(0.3, 6, 2, tune_order=True, sigma_range=(0.5, 5)).fit(
        iris.features, iris.labels
    )
    assert fitted.history_.mu.nunique() > 5 and fitted.history_.mu.between(0.1, 1.9).all()
    assert fitted.score(iris.features, iris.labels) > 0.9


def test_pso_finds_minimum_within_bounds_and_velocity_limit():
    def compute_l1_losses(positions, _):
        return np.column_stack([np.abs(positions - [1, 9.9]).sum(axis=1), np.zeros(len(positions))])

    result = run_pso(
        compute_l1_losses, np.array([[-10.0, 10], [0, 10]]), PSOSettings(target_error=0.01, patience=50)
    )
    assert result.stop_reason == "target reached" and result.best_positions[-1] == pytest.approx(
        [1, 9.9], abs=0.01
    )
    assert (result.positions >= [-10, 0]).all() and (result.positions <= 10).all()
    assert (np.abs(np.diff(result.positions, axis=0)) <= MAX_VELOCITY * np.array([20, 10]) + 1e-9).all()
    constant_result = run_pso(
        lambda positions, _: np.ones((len(positions), 2)), np.array([[0.0, 1]]), PSOSettings()
    )
    assert constant_result.stop_reason == "stopped improving" and len(constant_result.errors) == 11


def test_very_wide_kernel_is_scored_without_float32_error():
    """Its decision values are near a millionth of its kernel values."""
    dataset = load_builtin("imbalanced")
    X, y = dataset.features.to_numpy(), dataset.labels.to_numpy(str)
    fitted = DPSPSOClassifier(0.2, 1, 1, sigma_range=(5000, 5000)).fit(X, y)
    is_holdout = ~np.isin(np.arange(300), distance_pairs(X, y, 0.2))
    assert fitted.best_score_ == pytest.approx(
        np.mean((fitted.decision_function(X[is_holdout]) > 0) == (y[is_holdout] == "B"))
    )


@pytest.mark.slow
def test_default_tuning_keeps_untuned_svm_without_significant_gain():
    wine = load_builtin("wine")
    X = StandardScaler().fit_transform(wine.features)
    for seed in range(3):
        fitted = DPSPSOClassifier(random_state=seed).fit(X, wine.labels)
        assert np.array_equal(fitted.predict(X), SVC().fit(X, wine.labels).predict(X))
        assert (
            fitted.keeps_untuned_ and fitted.best_params_["C"] == 1 and not fitted.best_params_["dps_ratio"]
        )


def test_default_tuning_replaces_untuned_svm_with_significant_gain():
    spirals, test_data = load_builtin("spirals", 200), load_builtin("spirals", 400, seed=1)
    fitted = DPSPSOClassifier(max_iter=5).fit(spirals.features, spirals.labels)
    untuned = SVC().fit(spirals.features, spirals.labels)
    assert not fitted.keeps_untuned_
    assert (
        fitted.score(test_data.features, test_data.labels)
        > untuned.score(test_data.features, test_data.labels) + 0.1
    )
