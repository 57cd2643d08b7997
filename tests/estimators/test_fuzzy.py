import numpy as np
import pytest
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from fosmo.estimators import FOSMOClassifier
from fosmo.solvers.fuzzy import compute_memberships
from tests.samples import make_noisy_data


def test_memberships_match_closed_form():
    """The positives' center is (1, 0) with radius 2; the negatives' is (3, 14) with radius 5."""
    X = np.array([[0.0, 0], [0, 0], [3, 0], [0, 10], [6, 18], [3, 14]])
    actual = compute_memberships(X, np.array([1, 1, 1, -1, -1, -1]), delta=1)
    assert actual == pytest.approx([2 / 3, 2 / 3, 1 / 3, 1 / 6, 1 / 6, 1])


@pytest.mark.parametrize("classes", [2, 4])
def test_binary_models_match_svc_weighted_by_memberships(classes):
    X, y = make_noisy_data(classes=classes)
    actual = (
        FOSMOClassifier(C=5, multiclass="fuzzy", tol=1e-8).fit(X, y).decision_function(X).reshape(len(X), -1)
    )
    for column, label in enumerate(range(classes == 2, classes)):
        s = np.empty(len(y))
        for class_mask in (y == label, y != label):
            distance = np.linalg.norm(X[class_mask] - X[class_mask].mean(axis=0), axis=1)
            s[class_mask] = 1 - distance / (distance.max() + 1e-3)
        assert actual[:, column] == pytest.approx(
            SVC(C=5, tol=1e-8).fit(X, y == label, s).decision_function(X), abs=1e-4
        )


def test_one_vs_rest_matches_sklearn():
    X, y = make_noisy_data(classes=4)
    estimator = FOSMOClassifier(multiclass="ovr", tol=1e-8).fit(X, y)
    reference = OneVsRestClassifier(SVC(tol=1e-8)).fit(X, y)
    assert estimator.decision_function(X) == pytest.approx(reference.decision_function(X), abs=1e-4)
    assert np.array_equal(estimator.predict(X), reference.predict(X))


@pytest.mark.parametrize("mu", [1, 0.9])
@pytest.mark.parametrize("scheme", ["ovo", "ovr", "fuzzy"])
def test_fits_26_classes_including_degenerate_ones(scheme, mu):
    y = np.repeat(np.arange(26), [1, *[6] * 25])
    X = (
        4.0 * np.column_stack([y // 5, y % 5])
        + np.random.default_rng(0).normal(0, 0.3, (len(y), 2)) * (y > 1)[:, None]
    )
    assert FOSMOClassifier(mu, C=100, sigma=2, multiclass=scheme, max_sweeps=10).fit(X, y).score(X, y) == 1
