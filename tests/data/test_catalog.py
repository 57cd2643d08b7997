import numpy as np
import pytest

from fosmo.data import BUILT_IN, load_builtin
from fosmo.estimators import FOSMOClassifier
from fosmo.studies import holdout

MIN_ACCURACY = {"glass": 0.65, "sonar": 0.82, "blobs": 0.88}
OFFLINE_DATASETS = [name for name in BUILT_IN if name not in ("banknote", "three")]


@pytest.mark.slow
@pytest.mark.parametrize("name", OFFLINE_DATASETS)
def test_each_preset_gives_a_good_held_out_accuracy(name):
    preset, accuracies = BUILT_IN[name].preset, []
    for seed in range(3):
        fold = holdout(load_builtin(name, seed=seed), preset.test_fraction, preset.scaling, seed)
        model = FOSMOClassifier(C=preset.C, sigma=preset.sigma, kernel=preset.kernel).fit(
            fold.train.X, fold.train.labels
        )
        accuracies.append(model.score(fold.X_test, fold.y_test))
    assert np.mean(accuracies) >= MIN_ACCURACY.get(name, 0.92)


def test_three_points_match_the_analytic_solution():
    three = load_builtin("three")
    model = FOSMOClassifier(C=10, kernel="linear", tol=1e-9).fit(three.features, three.labels)
    assert model.dual_coef_[0] == pytest.approx([-1, 0.5, 0.5])
    assert model.coef_[0] == pytest.approx([1, 1]) and model.intercept_ == pytest.approx([-1])


@pytest.mark.parametrize(
    ("name", "shape", "sizes"),
    [
        ("sonar", (208, 60), [97, 111]),
        ("cancer", (683, 9), [239, 444]),
        ("glass", (214, 9), [9, 13, 17, 29, 70, 76]),
    ],
)
def test_real_datasets_have_their_published_sizes(name, shape, sizes):
    dataset = load_builtin(name)
    assert dataset.features.shape == shape and sorted(dataset.labels.value_counts()) == sizes


@pytest.mark.parametrize("name", [name for name, spec in BUILT_IN.items() if spec.size])
def test_synthetic_dataset_depends_on_size_noise_and_seed(name):
    digests = [
        load_builtin(name, *parameters).digest
        for parameters in ((41, 0.1, 0), (41, 0.1, 0), (41, 0.2, 0), (41, 0.1, 1))
    ]
    assert digests[0] == digests[1] and len(set(digests)) == 3
    assert len(load_builtin(name, 41).labels) == 41
