import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler, minmax_scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from fosmo.data import load_builtin
from fosmo.estimators import FOSMOClassifier
from fosmo.solvers import distance_pairs
from tests.samples import make_noisy_data

XFAIL_REASON = "holds only to the solver's tolerance, as for SVC; see test_sample_weight_equals_repeated_rows"


@pytest.mark.slow
@parametrize_with_checks(
    [FOSMOClassifier(), FOSMOClassifier(multiclass="fuzzy"), FOSMOClassifier(kernel="precomputed")],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": XFAIL_REASON for kind in ("dense", "sparse")
    },
)
def test_passes_sklearn_checks(estimator, check):
    check(estimator)


def test_sample_weight_equals_repeated_rows():
    X, y = make_noisy_data(classes=3)
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = FOSMOClassifier(sigma=1, tol=1e-8).fit(X, y, counts)
    repeated = FOSMOClassifier(sigma=1, tol=1e-8).fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert weighted.decision_function(X) == pytest.approx(repeated.decision_function(X), abs=1e-6)
    assert np.array_equal(X[weighted.support_], weighted.support_vectors_)


@pytest.mark.parametrize("class_weight", [None, "balanced", {"no": 3}])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_binary_attributes_match_svc(kernel, class_weight):
    X, y = make_noisy_data()
    X, y = 3 * X, np.array(["yes", "no"])[y]
    estimator = FOSMOClassifier(kernel=kernel, class_weight=class_weight, tol=1e-8).fit(X, y)
    reference = SVC(kernel=kernel, coef0=1, class_weight=class_weight, tol=1e-8).fit(X, y)
    assert np.array_equal(estimator.support_, reference.support_) and np.array_equal(
        estimator.n_support_, reference.n_support_
    )
    assert estimator.dual_coef_ == pytest.approx(reference.dual_coef_, abs=2e-3)
    assert estimator.intercept_ == pytest.approx(reference.intercept_, abs=1e-4)
    assert estimator.decision_function(X) == pytest.approx(reference.decision_function(X), abs=1e-3)
    assert hasattr(estimator, "coef_") == (kernel == "linear")
    if kernel == "linear":
        assert estimator.coef_ == pytest.approx(reference.coef_, abs=1e-4)


def test_one_vs_one_matches_svc():
    X, y = make_noisy_data(300, 5, classes=6)
    estimator, reference = FOSMOClassifier(tol=1e-8).fit(X, y), SVC(tol=1e-8, break_ties=True).fit(X, y)
    X_test = np.random.default_rng(0).normal(size=(500, 5))
    assert np.array_equal(estimator.predict(X_test), reference.predict(X_test))
    assert estimator.decision_function(X_test) == pytest.approx(reference.decision_function(X_test), abs=1e-4)


def test_sonar_matches_reference_values():
    sonar, estimator = load_builtin("sonar"), FOSMOClassifier(C=2, sigma=1.5, tol=1e-6)
    X = minmax_scale(sonar.features)
    estimator.fit(X, sonar.labels)
    assert estimator.dual_objective_ == pytest.approx(127.8752, abs=1e-4) and estimator.duality_gap_ < 1e-3
    assert len(estimator.support_) == 134 and (estimator.predict(X) == sonar.labels).sum() == 203
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    cv_scores = cross_val_score(
        make_pipeline(MinMaxScaler(), estimator), sonar.features, sonar.labels, cv=folds
    )
    assert cv_scores.mean() == pytest.approx(0.871, abs=1e-3)


def test_dps_trains_only_on_selected_pairs():
    X, y = make_noisy_data()
    rows = np.sort(distance_pairs(X, y, 0.4), axis=None)
    estimator = FOSMOClassifier(sigma=1, dps_ratio=0.4, tol=1e-8).fit(X, y)
    reference = SVC(gamma=0.5, tol=1e-8).fit(X[rows], y[rows])
    assert np.array_equal(estimator.support_, rows[reference.support_])


@pytest.mark.slow
def test_parallel_grid_search_matches_serial():
    pipeline = make_pipeline(StandardScaler(), FOSMOClassifier(max_sweeps=5))
    grid = {"fosmoclassifier__mu": [0.5, 1], "fosmoclassifier__sigma": [0.01, 2]}
    parallel, serial = (
        GridSearchCV(pipeline, grid, cv=3, n_jobs=n_jobs).fit(*make_noisy_data()) for n_jobs in (2, 1)
    )
    assert parallel.best_params_["fosmoclassifier__sigma"] == 2
    assert np.array_equal(parallel.cv_results_["mean_test_score"], serial.cv_results_["mean_test_score"])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        *(({"mu": mu}, "between 0 and 2") for mu in (0, 2, -1, np.nan, "1")),
        *(({"C": C}, "C must be") for C in (0, -1, np.inf, None)),
        ({"sigma": 0}, "sigma must be"),
        ({"gamma": 0}, "gamma must be"),
        ({"gamma": "wide"}, "gamma must be"),
        ({"gamma": 1, "sigma": 1}, "not both"),
        ({"sigma": "auto"}, "sigma must be"),
        ({"kernel": "sigmoid"}, "kernel must be"),
        ({"rule": "other"}, "rule must be"),
        ({"multiclass": "dag"}, "multiclass must be"),
        ({"dps_ratio": 2}, "DPS ratio"),
        ({"max_sweeps": 0}, "max_sweeps must be"),
        ({"kernel": "poly", "sigma": 1e-40}, "overflow"),
    ],
    ids=str,
)
def test_invalid_parameter_raises_descriptive_error(parameters, message):
    with pytest.raises(ValueError, match=message):
        FOSMOClassifier(**parameters).fit(*make_noisy_data())


def test_invalid_data_raises_descriptive_error():
    with pytest.raises(ValueError, match="NaN"):
        FOSMOClassifier().fit([[0], [np.nan]], [0, 1])
    with pytest.raises(ValueError, match="only one class"):
        FOSMOClassifier().fit([[0], [1]], [1, 1])
    with pytest.raises(ValueError, match="negative"):
        FOSMOClassifier().fit([[0], [1]], [0, 1], [1, -1])


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("method", [{}, {"mu": 0.5}, {"mu": 1.5, "rule": "moving"}], ids=str)
def test_conflicting_duplicates_and_constant_columns_give_finite_values(kernel, method):
    X, y = make_noisy_data(40)
    X = np.column_stack([X, np.ones(40)])
    for rows, labels in ((np.vstack([X, X]), [*y, *1 - y]), (np.ones((40, 2)), y), (X, y)):
        assert np.isfinite(
            FOSMOClassifier(kernel=kernel, **method).fit(rows, labels).decision_function(rows)
        ).all()


def make_salary_data():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(18, 60, 400), rng.integers(15, 150, 400) * 1000])
    return X, (X[:, 0] / 10 + X[:, 1] / 50_000 + rng.normal(0, 0.5, 400) > 5.6)


def test_linear_kernel_converges_on_unscaled_salaries():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fitted = FOSMOClassifier(kernel="linear").fit(*make_salary_data())
    assert fitted.stop_reason_ == "converged" and fitted.score(*make_salary_data()) > 0.85


def test_step_limit_warns(monkeypatch):
    monkeypatch.setattr("fosmo.solvers.problem.Problem.max_steps", 300)
    with pytest.warns(ConvergenceWarning, match="Scale the features"):
        fitted = FOSMOClassifier(C=100, kernel="linear", rule="moving", mu=0.5).fit(*make_noisy_data())
    assert fitted.stop_reason_ == "step limit" and fitted.duality_gap_ > 1


@pytest.mark.parametrize(("mu", "rows", "reason"), [(1.5, 120, "sweep limit"), (0.5, 2, "no pair can move")])
def test_unconverged_paper_rule_warns(mu, rows, reason):
    X, y = make_noisy_data() if rows > 2 else ([[1.0], [-1]], [0, 1])
    with pytest.warns(ConvergenceWarning, match="does not solve the SVM"):
        assert FOSMOClassifier(mu, C=10, max_sweeps=5).fit(X, y).stop_reason_ == reason


def test_polynomial_kernel_converges_on_offset_features():
    X, y = make_noisy_data(150, 30)
    assert FOSMOClassifier(kernel="poly").fit(X + 1000, y).stop_reason_ == "converged"
