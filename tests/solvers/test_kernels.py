import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from fosmo.plots.geometry.plane import Plane
from fosmo.solvers import Gram, Kernel, Predictor, Settings, TrainingSet, train_models
from fosmo.solvers.predictor import compute_vote_lead
from tests.samples import compute_kernel_matrix, make_noisy_data, seeds

KERNELS = [Kernel("rbf", 0.7), Kernel("linear"), Kernel("poly", 2, 4, 0.5), Kernel("poly", 2, 1)]


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_kernel_values_match_sklearn(kernel):
    X, weights = make_noisy_data(50)[0], np.arange(50.0)
    gram, K = Gram(kernel, X), compute_kernel_matrix(kernel, X)
    assert gram.compute_matrix() == pytest.approx(K) and gram.compute_row(7) == pytest.approx(K[7])
    assert gram.diagonal == pytest.approx(K.diagonal())
    assert gram.evaluate_expansion(X + 1, weights) == pytest.approx(
        compute_kernel_matrix(kernel, X + 1, X) @ weights
    )


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_duplicate_rows_have_bit_identical_kernel_values(kernel):
    gram = Gram(kernel, np.tile(make_noisy_data(32)[0], (2, 1)))
    assert np.array_equal(*np.split(gram.compute_matrix(), 2))
    assert all(np.array_equal(gram.compute_row(i), gram.compute_row(i + 32)) for i in range(32))


def test_narrow_gaussian_is_exact_on_large_values():
    X = np.array([[0.0], [1.7e9], [1.7e9 + 1], [3e9]])
    gram, K = Gram(Kernel(sigma=1), X), np.exp(-cdist(X, X, "sqeuclidean") / 2)
    assert gram.compute_matrix() == pytest.approx(K) and gram.compute_row(1) == pytest.approx(K[1])
    assert gram.multiply_weights(np.ones(4), np.arange(4)) == pytest.approx(K.sum(axis=1))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_plane_values_match_pointwise_values(kernel, classes):
    (model,) = train_models([(TrainingSet(*make_noisy_data(classes=classes)), Settings(kernel=kernel))])
    axes = np.array([[1.0, 2, 0, 0], [2, -1, 3, 0]]) / 4
    plane = Plane(np.array([0.3, 0, -1, 0.5]), axes, np.linspace(-2, 3, 7), np.linspace(-1, 1, 5))
    points = np.array([plane.origin + x * axes[0] + y * axes[1] for y in plane.ys for x in plane.xs])
    assert plane.compute_decision_values(model).reshape(35, -1) == pytest.approx(
        Predictor(model).compute_decision_values(points)[:, 0], abs=1e-8
    )


def test_float32_labels_match_float64_at_decision_boundary():
    (model,) = train_models([(TrainingSet(*make_noisy_data()), Settings(C=100))])
    predictor, X = Predictor(model), model.X
    low, high = (X[predictor.predict(X)[:, 0] == label][:40] for label in (0, 1))
    for _ in range(30):
        midpoints = (low + high) / 2
        is_positive = predictor.compute_decision_values(midpoints)[:, 0] > 0
        low, high = np.where(is_positive, low, midpoints), np.where(is_positive, midpoints, high)
    assert not predictor.predict(low).any() and predictor.predict(high).all()


@pytest.mark.parametrize(("C", "sigma"), [(1, 1e4), (0.01, 300), (10, 2)])
def test_float32_labels_match_float64_on_tied_votes(C, sigma):
    X, y = np.random.default_rng(0).normal(size=(300, 8)), np.arange(300) % 7
    predictor = Predictor(*train_models([(TrainingSet(X, y), Settings(C, Kernel(sigma=sigma)))]))
    assert (compute_vote_lead(predictor.compute_decision_values(X), predictor.class_pairs) == 0).any()
    assert np.array_equal(predictor.predict(X), predictor.compute_scores(X).argmax(axis=-1))


@given(seeds, st.sampled_from(["rbf", "poly"]), st.floats(0.3, 30), st.sampled_from([1, 30]))
def test_float32_sums_stay_within_rounding_bounds(seed, name, sigma, outlier):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(150, 8)), rng.normal(size=150)
    X[0] *= outlier
    gram, K = Gram(Kernel(name, sigma), X), compute_kernel_matrix(Kernel(name, sigma), X)
    assume(gram.allows_float32)
    scales = K if name == "rbf" else np.sqrt(np.outer(K.diagonal(), K.diagonal()))
    error = np.abs(gram.multiply_weights(weights, np.arange(150), float32=True) - K @ weights)
    assert 0 < (error / (gram.compute_rounding_bounds(True) * (scales @ np.abs(weights)))).max() < 1


@pytest.mark.parametrize("sigma", [0.35, 0.5, 1, 2])
def test_rounding_bounds_hold_for_one_hot_columns(sigma):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(480, 5)), np.eye(480), np.eye(480)[rng.integers(0, 480, 480)]])
    gram = Gram(Kernel(sigma=sigma), X)
    assert (
        np.abs(gram.compute_block(slice(None), slice(None), float32=True).diagonal() - 1)
        < gram.compute_rounding_bounds(True)
    ).all()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["rbf", "poly"])
def test_multi_model_predictor_matches_individual_models(name, classes):
    data, points = TrainingSet(*make_noisy_data(classes=classes)), make_noisy_data(seed=1)[0]
    models = train_models(
        [(data, Settings(C, Kernel(name, sigma))) for C in (1, 50) for sigma in (0.5, 2, 900)]
    )
    predictor = Predictor(*models)
    for k, model in enumerate(models):
        expected = np.column_stack(
            [
                compute_kernel_matrix(model.settings.kernel, points, data.X[binary.rows])
                @ binary.solution.beta
                + binary.solution.bias
                for binary in model.binary_models
            ]
        )
        assert predictor.compute_decision_values(points)[:, k] == pytest.approx(expected, abs=1e-8)
        assert np.array_equal(
            predictor.compute_decision_values(points, allow_float32=True)[:, k] > 0, expected > 0
        )
