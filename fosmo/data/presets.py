"""The registry of built-in datasets, each with hyperparameters that fit it well."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fosmo.data import synthetic


@dataclass(frozen=True)
class Preset:
    C: float = 1.0
    sigma: float | str = "scale"
    kernel: str = "rbf"
    scaling: str | None = "standard"
    test_fraction: float = 0.3


@dataclass(frozen=True)
class DatasetSpec:
    """A synthetic dataset has a `generator(size, noise, seed)`, and defaults for `size` and `noise`."""

    title: str
    preset: Preset
    generator: Callable[..., Any] | None = None
    size: int | None = None
    noise: float | None = None


BUILT_IN = {
    "moons": DatasetSpec("Moons", Preset(1, 0.8), synthetic.make_moons, 300, 0.25),
    "circles": DatasetSpec("Circles", Preset(1, 1), synthetic.make_circles, 300, 0.1),
    "blobs": DatasetSpec("Blobs", Preset(1, 2), synthetic.make_blobs, 200, 0.25),
    "xor": DatasetSpec("XOR", Preset(1, 1), synthetic.make_xor, 200, 0.25),
    "spirals": DatasetSpec("Spirals", Preset(10, 0.3), synthetic.make_spirals, 300, 0.1),
    "outliers": DatasetSpec("Outliers", Preset(1, 2), synthetic.make_blobs_with_outliers, 200, 0.15),
    "imbalanced": DatasetSpec("Imbalanced", Preset(3, 2), synthetic.make_imbalanced_blobs, 300, 0.2),
    "four_blobs": DatasetSpec("Four blobs", Preset(1, 1.5), synthetic.make_four_blobs, 240, 0.2),
    "ring": DatasetSpec(
        "Disc in a ring (stand-in)", Preset(0.5, 0.9, scaling=None), synthetic.make_disc_in_ring, 200, 0.0
    ),
    "clouds": DatasetSpec(
        "Two clouds (stand-in)", Preset(0.8, 1, "linear", None), synthetic.make_two_clouds, 80, 0.2
    ),
    "three": DatasetSpec("Three points", Preset(10, 1, "linear", None, 0.0)),
    "iris": DatasetSpec("Iris", Preset(3, 2)),
    "iris_pair": DatasetSpec("Iris, two species", Preset(10, 1, "linear", None)),
    "wine": DatasetSpec("Wine", Preset(1, 3)),
    "digits": DatasetSpec("Digits", Preset(3, 1.5, scaling="minmax")),
    "sonar": DatasetSpec("Sonar", Preset(2, 1.5, scaling="minmax")),
    "cancer": DatasetSpec("Breast Cancer", Preset(1, 4)),
    "glass": DatasetSpec("Glass", Preset(10, 2)),
    "banknote": DatasetSpec("Banknote (download)", Preset(3, 1)),
}
