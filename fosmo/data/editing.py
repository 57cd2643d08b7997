"""Helpers for editing a dataset: drawing points and dropping duplicates."""

import pandas as pd

from fosmo.data.dataset import Dataset
from fosmo.data.preprocessing import get_numeric_columns


def has_two_numeric_features(dataset: Dataset) -> bool:
    return dataset.features.shape[1] == 2 == len(get_numeric_columns(dataset.features))


def make_empty_dataset() -> Dataset:
    return Dataset(pd.DataFrame({"x₁": [], "x₂": []}, dtype=float), pd.Series([], name="class", dtype=str))


def without_repeats(dataset: Dataset) -> Dataset:
    """Drop each row that equals an earlier row in all features and the label."""
    return dataset.take(~dataset.table().duplicated().to_numpy())
