import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from fosmo.data import load_builtin
from fosmo.estimators import NotSeparable, RotatingPerceptron

UNIFORM = "fits uniform random points whose labels no plane separates"
NORMAL = "fits one Gaussian cloud with random labels"
NEED_INSEPARABLE_DATA = {
    "check_fit_score_takes_y": UNIFORM,
    "check_estimators_dtypes": UNIFORM,
    "check_dtype_object": UNIFORM,
    "check_estimators_nan_inf": UNIFORM,
    "check_supervised_y_2d": UNIFORM,
    "check_n_features_in_after_fitting": NORMAL,
    "check_fit_idempotent": NORMAL,
    "check_fit_check_is_fitted": NORMAL,
    "check_n_features_in": NORMAL,
    "check_classifier_data_not_an_array": "fits twelve grid points whose classes interleave",
    "check_classifiers_train": "fits two blobs that overlap",
}


def test_sklearn_checks_fail_only_on_inseparable_data():
    failed = [
        result
        for result in check_estimator(RotatingPerceptron(), on_fail=None, on_skip=None)
        if result["status"] == "failed"
    ]
    assert {result["check_name"] for result in failed} == NEED_INSEPARABLE_DATA.keys()
    for result in failed:
        error = result["exception"]
        assert NotSeparable in (type(error), type(error.__cause__))


@pytest.mark.slow
def test_narrow_kernel_passes_all_sklearn_checks():
    results = check_estimator(RotatingPerceptron("rbf", sigma=0.02), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("pick", ["any", "nearest", "farthest"])
def test_iris_matches_reference_values(pick):
    iris = load_builtin("iris_pair")
    fitted = RotatingPerceptron(pick=pick).fit(iris.features, iris.labels)
    assert fitted.margin_ == pytest.approx(0.121635, abs=1e-6) and fitted.perceptron_separated_
    assert fitted.coef_[0] == pytest.approx([120 / 19, -100 / 19]) and fitted.intercept_ == pytest.approx(
        [-329 / 19]
    )
    assert fitted.score(iris.features, iris.labels) == 1
    assert (
        list(fitted.history_.kind.iloc[[0, -1]]) == ["update", "turn"]
        and fitted.history_.margin.iloc[-1] == fitted.margin_
    )


def test_inseparable_data_raises_descriptive_error():
    with pytest.raises(NotSeparable, match="convex hulls overlap"):
        RotatingPerceptron().fit([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1])
    with pytest.raises(NotSeparable, match="feature space"):
        RotatingPerceptron("rbf").fit(np.array([[0.0], [0], [1]]), [0, 1, 1])
