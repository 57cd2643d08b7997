import numpy as np
import pandas as pd
import pytest

from fosmo.data import DataError, Dataset, load_builtin
from fosmo.data.splits import make_stratified_splits
from fosmo.estimators import FOSMOClassifier
from fosmo.plots.geometry.projection import make_projection
from fosmo.solvers import Predictor
from fosmo.studies.fit_result import fit_and_evaluate
from fosmo.studies.splitting import holdout


def test_sampled_holdout_keeps_class_proportions_and_the_rarest_class():
    labels = pd.Series(["a"] * 900 + ["b"] * 300 + ["c"])
    fold = holdout(Dataset(pd.DataFrame({"x": np.arange(1201.0)}), labels), 0.25, max_rows=100)
    assert np.bincount(fold.train.labels).tolist() == [75, 25, 1] and np.bincount(fold.y_test).tolist() == [
        75,
        25,
    ]
    assert not set(fold.train_rows) & set(fold.test_rows)


def test_small_classes_reduce_the_fold_count():
    splits = make_stratified_splits(list("aaaaaabbbc"), 5, 0)
    assert len(splits) == 3 and all(9 in train for train, _ in splits)
    with pytest.raises(DataError, match="at least two rows each"):
        make_stratified_splits(list("abb"), 5, 0)


def test_slice_uses_original_units_and_matches_the_predictions():
    iris = load_builtin("iris")
    fold, feature_pair = holdout(iris), ("petal width (cm)", "sepal length (cm)")
    projection = make_projection(fold, feature_pair)
    model = fit_and_evaluate(fold, FOSMOClassifier().build_settings(fold.train.X)).model
    assert (
        projection.points == pytest.approx(iris.features[list(feature_pair)].to_numpy()[fold.rows])
        and "slice" in projection.slice_note
    )
    x, y = np.meshgrid(projection.plane.xs, projection.plane.ys)
    rows = pd.DataFrame(
        {**iris.features.iloc[fold.train_rows].mean(), feature_pair[0]: x.ravel(), feature_pair[1]: y.ravel()}
    )
    expected = Predictor(model).predict(fold.preprocessor.transform(rows))[:, 0]
    assert np.array_equal(projection.compute_surface(model).argmax(axis=0).ravel(), expected)


def test_sweep_range_matches_runs_stopped_at_each_of_the_last_sweeps():
    fold = holdout(load_builtin("sonar"))
    fit_result = fit_and_evaluate(fold, FOSMOClassifier(mu=1.6, max_sweeps=24).build_settings(fold.train.X))
    truncated_models = (
        FOSMOClassifier(mu=1.6, max_sweeps=sweeps).fit(fold.train.X, fold.train.labels)
        for sweeps in range(5, 25)
    )
    accuracies = [fitted.score(fold.X_test, fold.y_test) for fitted in truncated_models]
    assert (
        fit_result.test.sweep_range == (min(accuracies), max(accuracies))
        and fit_result.test.value == accuracies[-1]
    )
