import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.inspection import permutation_importance
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fosmo.data import DataError, Dataset, load_builtin
from fosmo.data.splits import make_stratified_splits
from fosmo.estimators.scoring import Scorer
from fosmo.plots.geometry.projection import make_projection
from fosmo.plots.geometry.side_view import project_side_view
from fosmo.solvers import Kernel, Predictor, Settings
from fosmo.studies import best_model, feature_importance, holdout
from fosmo.studies.fit_result import fit_and_evaluate
from fosmo.studies.model import report
from fosmo.studies.model.importance import compute_partial_dependence
from fosmo.studies.model.metrics import compute_score_interval
from fosmo.studies.model.search import UNTUNED, Candidate, ModelSearch


def make_synthetic_table(rows, seed):
    """Only `size` and `kind` decide the label."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 6))).add_prefix("noise ")
    X = X.assign(
        size=rng.normal(size=rows), kind=rng.choice(list("abc"), rows), tint=rng.choice(list("rgb"), rows)
    )
    y = np.where(X["size"] + 1.5 * (X.kind == "a") + 0.3 * rng.normal(size=rows) > 0.5, "yes", "no")
    return X.mask(rng.random(X.shape) < 0.02), y


@pytest.fixture(scope="module")
def model():
    return best_model(*make_synthetic_table(300, 0))


def test_informative_columns_rank_first_and_noise_intervals_cover_zero(model):
    covered = []
    for seed in range(1, 6):
        table = feature_importance(model, *make_synthetic_table(300, seed))
        assert (
            set(table.column[:2]) == {"size", "kind"} and (table.low[:2] > 0).all() and not table.leak.any()
        )
        covered += [row.low <= 0 <= row.high for row in table[2:].itertuples()]
    assert np.mean(covered) >= 0.9


def test_importances_equal_scikit_learn_on_unprocessed_rows(model):
    X, y = make_synthetic_table(100, 1)
    expected = permutation_importance(model, X, y, n_repeats=3, random_state=0).importances_mean
    actual = feature_importance(model, X, y, 3).set_index("column").importance
    assert actual[X.columns].to_numpy() == pytest.approx(expected)


def test_leaking_column_is_flagged_for_any_model():
    X, y = make_synthetic_table(200, 2)
    X = X.select_dtypes("number").fillna(0).assign(leaked=1e9 + (y == "yes"))
    for fitted in best_model(X[:120], y[:120]), make_pipeline(StandardScaler(), SVC()).fit(X[:120], y[:120]):
        table = feature_importance(fitted, X[120:], y[120:], 3)
        assert table.column[table.leak].tolist() == ["leaked"]


def test_columns_are_matched_by_name_and_invalid_columns_raise(model):
    X, _ = make_synthetic_table(20, 3)
    assert (model.predict(X.iloc[:, ::-1].assign(more=1)) == model.predict(X)).all()
    assert (model.predict(X.to_numpy()) == model.predict(X)).all() and model.predict(X[:1]) == model.predict(
        X
    )[0]
    with pytest.raises(DataError, match="lacks columns that the model needs: kind"):
        model.predict(X.drop(columns="kind"))
    with pytest.raises(DataError, match="now holds something else"):
        model.predict(X.assign(size="large"))


def test_integers_dates_unseen_categories_and_invalid_labels():
    days = pd.DataFrame(
        {"day": pd.date_range("2020-01-01", periods=90), "kind": pd.Categorical([1, 2, 3] * 30)}
    )
    by_day = best_model(days[::2], pd.DataFrame({"late": days.index[::2] > 44}))
    assert by_day.score(days[1::2], days.index[1::2] > 44) > 0.9
    by_kind = best_model(days, y := days.kind == 1)
    assert by_kind.score(days.astype({"kind": float}), y) == 1
    with pytest.warns(UserWarning, match="values of “kind” were not in the training rows"):
        by_kind.predict(days.assign(kind="one"))
    with pytest.raises(DataError, match="none of the model's classes"):
        feature_importance(by_kind, days, y.astype(str))
    with pytest.raises(DataError, match="measurements"):
        best_model(days, days.index / 7)


def test_search_tunes_on_spirals_and_keeps_the_untuned_model_on_separable_data():
    spirals, easy = load_builtin("spirals"), load_builtin("iris_pair")
    tuned = best_model(spirals.features, spirals.labels)
    test_data = load_builtin("spirals", seed=1)
    assert tuned.score(test_data.features, test_data.labels) > 0.9 > tuned.cv_results_.score[0]
    assert best_model(easy.features, easy.labels).best_params_ == UNTUNED.params


def test_imbalanced_scores_equal_the_balanced_accuracy_of_svc():
    data = load_builtin("imbalanced")
    X, y, actual = data.features, data.labels, best_model(data.features, data.labels)
    assert (
        actual.metric_ == "balanced_accuracy" and actual.cv_results_.class_weight.nunique(dropna=False) == 2
    )
    for row in actual.cv_results_.drop_duplicates(["kernel", "class_weight"]).itertuples():
        svc = SVC(
            C=row.C,
            kernel=row.kernel,
            gamma="scale" if row.sigma == "scale" else 0.5 / row.sigma**2,
            coef0=1,
            degree=int(np.nan_to_num(row.degree)),
            class_weight=row.class_weight if row.class_weight == "balanced" else None,
        )
        predicted = cross_val_predict(
            make_pipeline(StandardScaler(), svc), X, y, cv=make_stratified_splits(y, 5, 0)
        )
        assert row.score == pytest.approx(balanced_accuracy_score(y, predicted), abs=0.005)


def test_small_score_difference_is_not_significant():
    data = load_builtin("blobs", 100)
    search, other, rows = ModelSearch(data, None, 0, "accuracy", 1), Candidate(C=3), np.arange(100)
    assert search.select_model({UNTUNED: rows >= 10, other: rows < 92}).chosen == UNTUNED
    assert search.select_model({UNTUNED: rows >= 10, other: rows >= 2}).chosen == other
    actual = compute_score_interval(Scorer(rows, "accuracy"), rows < 92)
    wilson = binomtest(92, 100).proportion_ci(method="wilson")
    assert (actual.low, actual.high) == pytest.approx(wilson)


def test_misclassified_rows_partial_dependence_and_learning_curve():
    X, y = make_synthetic_table(300, 4)
    data = Dataset(
        X, pd.Series(y, name="fits"), origin=pd.DataFrame({"row in file": X.index + 2, "id": X.index * 7})
    )
    fit_result = fit_and_evaluate(fold := holdout(data), Settings(1, Kernel(sigma=2)))
    misclassified = report.list_misclassified_rows(data, fold, fit_result)
    assert len(misclassified) == round((1 - fit_result.test.value) * len(fold.y_test)) > 0
    rows = misclassified["line in the file"] - 2
    assert (misclassified.id == 7 * rows).all() and (y[rows] != misclassified.predicted).all()

    def predict(rows):
        return Predictor(fit_result.model).predict(rows)[:, 0]

    by_size, by_noise = (
        compute_partial_dependence(
            predict, fold.preprocessor, X.iloc[fold.train_rows], fold.train.labels, name
        ).class_fractions[:, 1]
        for name in ("size", "noise 0")
    )
    assert by_size[-1] - by_size[0] > 0.7 > 2 * np.ptp(by_noise)
    hard, easy = (
        ModelSearch(load_builtin(name, 120), "standard", 0, "accuracy", 1)
        for name in ("spirals", "iris_pair")
    )
    assert (
        report.compute_learning_curve(hard, Candidate(C=10, sigma=0.1))
        .describe_trend()
        .startswith("More rows would")
    )
    assert report.compute_learning_curve(easy, UNTUNED).describe_trend().startswith("There is no clear sign")


@pytest.mark.parametrize("name", ["sonar", "glass"])
def test_side_view_puts_every_row_on_its_true_side(name):
    projection = make_projection(fold := holdout(load_builtin(name)))
    fit_result = fit_and_evaluate(fold, Settings(1, Kernel(sigma=5)))
    x_values, y_values = project_side_view(projection, fit_result.margins).points.T
    if name == "sonar":
        svc = SVC(gamma=0.02).fit(fold.train.X, fold.train.labels)
        assert x_values == pytest.approx(svc.decision_function(fold.X), abs=0.01)
    else:
        assert (fit_result.predicted == fold.labels)[x_values > 0].all() and (x_values < 0).any()
    assert np.corrcoef(x_values[: len(fold.train_rows)], y_values[: len(fold.train_rows)])[
        0, 1
    ] == pytest.approx(0, abs=1e-9)
