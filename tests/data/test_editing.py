import numpy as np
import pytest
from sklearn import datasets

from fosmo.data import synthetic
from fosmo.data.strokes import apply_stroke

X = np.array([[0.5, 150], [1.5, 150], [2.5, 150], [np.nan, 150]])


def apply_test_stroke(tool, path, hit_radii=(0.1, 10)):
    return apply_stroke(
        X, list("abcd"), "abcd", {"tool": tool, "ink": "a", "path": path, "reach": list(hit_radii)}
    )


def test_a_lasso_may_be_concave():
    concave_polygon = [[0, 0], [3, 0], [3, 200], [2, 200], [2, 100], [1, 100], [1, 200], [0, 200]]
    assert apply_test_stroke("erase", concave_polygon)[1] == ["b", "d"]


def test_only_a_point_within_the_hit_radius_is_moved():
    assert apply_test_stroke("move", [[1.0, 150], [9, 9]]) is None
    assert apply_test_stroke("move", [[1.5, 155], [2.5, 5]])[0][1].tolist() == [2.5, 0]


@pytest.mark.parametrize(("size", "noise", "seed"), [(300, 0.25, 0), (21, 0.0, 7)])
def test_synthetic_datasets_are_bit_identical_to_scikit_learn(size, noise, seed):
    class_sizes = [round(size / 2), size - round(size / 2)]
    for generator, expected in (
        (synthetic.make_moons, datasets.make_moons(size, noise=noise, random_state=seed)),
        (synthetic.make_circles, datasets.make_circles(size, noise=noise, factor=0.5, random_state=seed)),
        (
            synthetic.make_blobs,
            datasets.make_blobs(
                class_sizes, centers=[(-1, -0.6), (1, 0.6)], cluster_std=3 * noise, random_state=seed
            ),
        ),
    ):
        assert all(map(np.array_equal, generator(size, noise, seed), expected, strict=True))
