"""Load the built-in datasets."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from http.client import HTTPException
from typing import Any

import pandas as pd
from sklearn import datasets
from sklearn.utils import Bunch

from fosmo.data import synthetic
from fosmo.data.dataset import Dataset
from fosmo.data.errors import DataError
from fosmo.data.groups import group_by_rows
from fosmo.data.presets import BUILT_IN
from fosmo.paths import APP_DIRECTORY

REMOTE_DATASETS = ("banknote",)  # Loading these may block on the network.
BANKNOTE_OPENML_ID = 1462
DOWNLOAD_TIMEOUT_SECONDS = 20


def _convert_points(X: Any, class_indices: Any) -> Dataset:
    labels = pd.Series(synthetic.CLASS_NAMES[class_indices], name=synthetic.LABEL_NAME)
    return Dataset(pd.DataFrame(X, columns=synthetic.FEATURE_NAMES), labels)


def _convert_bunch(bunch: Bunch, label_name: str) -> Dataset:
    labels = pd.Series(bunch.target_names[bunch.target].astype(str), name=label_name)
    return Dataset(pd.DataFrame(bunch.data, columns=bunch.feature_names), labels)


def _load_bundled_csv(name: str) -> Dataset:
    table = pd.read_csv(APP_DIRECTORY / "datasets" / f"{name}.csv")
    return Dataset(table.iloc[:, :-1].astype(float), table.iloc[:, -1])


def _load_iris() -> Dataset:
    return _convert_bunch(datasets.load_iris(), "species")


def _load_iris_pair() -> Dataset:
    iris = _load_iris()
    return Dataset(iris.features.iloc[:100, :2], iris.labels.iloc[:100])


def _download_banknote() -> Dataset:
    """`fetch_openml` caches the download in scikit-learn's data home. It has no timeout, hence the thread."""
    future: Future[Any] = Future()

    def fetch_into_future() -> None:
        try:
            # The pandas parser fails on labels that are digits, with scikit-learn 1.9 and pandas 3.1.
            options = {"as_frame": True, "parser": "liac-arff", "n_retries": 1, "delay": 0.1}
            future.set_result(datasets.fetch_openml(data_id=BANKNOTE_OPENML_ID, **options))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=fetch_into_future, daemon=True).start()
    try:
        bunch = future.result(DOWNLOAD_TIMEOUT_SECONDS)
    except (OSError, ValueError, EOFError, HTTPException) as error:
        raise DataError(
            "Banknote is downloaded from OpenML on first use, and this machine could not get it. "
            "Upload UCI's Banknote Authentication file instead, or choose another set."
        ) from error
    features = bunch.data.astype(float).set_axis(["variance", "skewness", "kurtosis", "entropy"], axis=1)
    return Dataset(features, bunch.target.astype(str).rename("class"))


_LOADERS: dict[str, Callable[[], Dataset]] = {
    "three": lambda: _convert_points(*synthetic.make_three_points()),
    "iris": _load_iris,
    "iris_pair": _load_iris_pair,
    "wine": lambda: _convert_bunch(datasets.load_wine(), "cultivar"),
    "digits": lambda: _convert_bunch(datasets.load_digits(), "digit"),
    "sonar": lambda: _load_bundled_csv("sonar"),
    "cancer": lambda: _load_bundled_csv("breast_cancer"),
    "glass": lambda: _load_bundled_csv("glass"),
    "banknote": _download_banknote,
}


def load_builtin(name: str, size: int | None = None, noise: float | None = None, seed: int = 0) -> Dataset:
    """Load the dataset `name`, a key of `BUILT_IN`. `size`, `noise` and `seed` apply to synthetic ones."""
    if name not in BUILT_IN:
        raise DataError(f"There is no built-in set {name!r}. Choose from {', '.join(BUILT_IN)}.")
    spec = BUILT_IN[name]
    if spec.generator is None:
        dataset = _LOADERS[name]()
    else:
        dataset = _convert_points(
            *spec.generator(size or spec.size, spec.noise if noise is None else noise, seed)
        )
    return replace(dataset, groupings=(group_by_rows(len(dataset.labels)),))
