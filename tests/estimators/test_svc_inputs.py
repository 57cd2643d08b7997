"""Sparse rows, gamma, and custom kernels, each against SVC."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import laplacian_kernel, sigmoid_kernel
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from fosmo.estimators import DPSPSOClassifier, FOSMOClassifier
from tests.samples import compute_violation, make_noisy_data, make_reviews


def make_estimator_and_svc(**parameters):
    return FOSMOClassifier(tol=1e-7, **parameters), SVC(tol=1e-7, coef0=1, break_ties=True, **parameters)


def make_data_with_zeros(rows=120, classes=2):
    X, y = make_noisy_data(rows, 8, classes)
    return X * (X > 0.3), y


@pytest.mark.parametrize("gamma", [0.1, "scale", "auto"])
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_gamma_matches_svc(kernel, gamma):
    X, y = make_data_with_zeros()
    estimator, reference = (model.fit(X, y) for model in make_estimator_and_svc(kernel=kernel, gamma=gamma))
    assert estimator.decision_function(X) == pytest.approx(reference.decision_function(X), abs=1e-3)


@pytest.mark.parametrize(("rows", "classes"), [(120, 2), (120, 3), (900, 2)])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_sparse_input_matches_svc(kernel, rows, classes):
    X, y = make_data_with_zeros(rows, classes)
    weights = np.arange(rows) % 4
    estimator, reference = make_estimator_and_svc(kernel=kernel)
    estimator.fit(sparse.coo_matrix(X), y, weights)
    expected = reference.fit(X, y, weights).decision_function(X)
    for X_test in X, sparse.csc_array(X):
        assert estimator.decision_function(X_test) == pytest.approx(expected, abs=2e-3)
    assert np.array_equal(estimator.support_vectors_.toarray(), X[estimator.support_])
    if kernel == "linear" and classes == 2:
        assert estimator.coef_ == pytest.approx(reference.coef_, abs=1e-3)


def test_sparse_input_is_never_densified():
    """Dense, they would take 10 TB."""
    X, y = make_data_with_zeros()
    narrow = sparse.coo_array(X)
    wide = sparse.csr_array((narrow.data, (narrow.row, narrow.col * 1000)), shape=(120, 10**6))
    padded = sparse.vstack([wide, sparse.csr_array((1_200_000, 10**6))]).tocsr()
    estimator = FOSMOClassifier(gamma=0.2).fit(padded, np.resize(y, 1_200_120), np.arange(1_200_120) < 120)
    assert np.array_equal(estimator.predict(wide), FOSMOClassifier(gamma=0.2).fit(X, y).predict(X))


@pytest.mark.parametrize(
    "estimator",
    [
        FOSMOClassifier(0.8, max_sweeps=1),
        FOSMOClassifier(1.3, rule="moving", tol=1e-7),
        FOSMOClassifier(multiclass="fuzzy", tol=1e-7),
        FOSMOClassifier(dps_ratio=0.5, tol=1e-7),
        DPSPSOClassifier(0.5, 4, 1),
    ],
    ids=str,
)
def test_every_method_matches_on_sparse_and_dense_input(estimator):
    X, y = make_noisy_data(classes=3)
    expected = estimator.fit(X, y).decision_function(X)
    assert estimator.decision_function(sparse.csr_array(X)) == pytest.approx(expected)
    assert estimator.fit(sparse.csr_array(X), y).decision_function(X) == pytest.approx(expected, abs=5e-3)


def test_one_hot_and_tfidf_pipelines_match_svc():
    X, y = make_noisy_data()
    for encoder, rows, labels in (
        (OneHotEncoder(), X.round().clip(-1, 1), y),
        (TfidfVectorizer(), *make_reviews()),
    ):
        estimator, reference = (
            make_pipeline(encoder, model).fit(rows, labels) for model in make_estimator_and_svc()
        )
        assert estimator.decision_function(rows) == pytest.approx(reference.decision_function(rows), abs=1e-3)


@pytest.mark.parametrize(("rows", "classes"), [(120, 2), (120, 4), (900, 2)])
def test_precomputed_and_callable_kernels_match_svc(rows, classes):
    (X, y), X_test = make_noisy_data(rows, classes=classes), make_noisy_data(30, seed=1)[0]
    weights, K, K_test = np.arange(rows) % 4, laplacian_kernel(X), laplacian_kernel(X_test, X)
    estimator, reference = make_estimator_and_svc(kernel="precomputed")
    has_weight = weights > 0
    expected = reference.fit(
        K[has_weight][:, has_weight], y[has_weight], weights[has_weight]
    ).decision_function(K_test[:, has_weight])
    pickled = pickle.dumps(estimator.fit(K, y, weights))
    assert pickle.loads(pickled).decision_function(K_test) == pytest.approx(expected, abs=1e-3)
    assert len(pickled) < K.nbytes / 2
    estimator.set_params(kernel=laplacian_kernel).fit(X, y, weights)
    assert estimator.decision_function(X_test) == pytest.approx(expected, abs=1e-3)


def test_callable_kernel_accepts_strings():
    def count_shared_words(A, B):
        return np.array([[len(set(a.split()) & set(b.split())) for b in B] for a in A])

    texts, y = make_reviews()
    actual, expected = (
        cross_val_score(model, texts, y) for model in make_estimator_and_svc(kernel=count_shared_words)
    )
    assert list(actual) == list(expected) and actual.mean() > 0.7


@pytest.mark.parametrize("method", [{}, {"rule": "moving", "mu": 1.3}], ids=str)
def test_indefinite_kernel_converges_to_kkt_point(method):
    X, y = make_noisy_data()
    K = sigmoid_kernel(X, gamma=1, coef0=-1)
    fitted, beta = FOSMOClassifier(kernel="precomputed", **method).fit(K, y), np.zeros(120)
    beta[fitted.support_] = fitted.dual_coef_[0]
    assert np.linalg.eigvalsh(K).min() < -1 and compute_violation(K, 2 * y - 1, 1, beta) <= 1e-3


def test_invalid_kernel_matrix_raises_descriptive_error():
    X, y = make_noisy_data()
    with pytest.raises(ValueError, match="a column for each of the 120 training rows"):
        FOSMOClassifier(kernel="precomputed").fit(X, y)
    with pytest.raises(ValueError, match="symmetric"):
        FOSMOClassifier(kernel="precomputed").fit(np.triu(X @ X.T), y)
    with pytest.raises(ValueError, match="NaN"):
        FOSMOClassifier(kernel=lambda A, B: A @ B.T * np.nan).fit(X, y)


def test_calibrated_probabilities_match_svc():
    X, y = make_noisy_data()
    estimator, reference = (
        CalibratedClassifierCV(model, ensemble=False).fit(X, y) for model in make_estimator_and_svc()
    )
    assert estimator.predict_proba(X) == pytest.approx(reference.predict_proba(X), abs=1e-3)
