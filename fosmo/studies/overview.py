"""Summary statistics and row numbers of a dataset."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import mutual_info_score

from fosmo.data import Dataset
from fosmo.data.preprocessing import get_numeric_columns
from fosmo.data.sampling import stratified_sample
from fosmo.solvers.arrays import Ints

IMBALANCE_RATIO = 3
SCATTER_MATRIX_FEATURES, SCATTER_MATRIX_ROWS = 4, 300
MAX_CATEGORICAL_COLUMNS, MAX_CATEGORIES = 6, 7


@dataclass(frozen=True, eq=False)
class DatasetSummary:
    """`top_features` are the numeric features whose class means differ most, for the scatter matrix.

    `category_counts` has value-by-class counts for the text columns with the highest mutual information.
    """

    class_counts: pd.Series
    duplicate_count: int
    label_conflict_count: int
    top_features: list[str]
    sample: Dataset
    category_counts: dict[str, pd.DataFrame]

    @property
    def is_imbalanced(self) -> bool:
        return bool(self.class_counts.max() >= IMBALANCE_RATIO * self.class_counts.min())


def summarize_dataset(dataset: Dataset) -> DatasetSummary:
    hashes = pd.util.hash_pandas_object(dataset.features, index=False)
    rows = pd.DataFrame({"features": hashes, "label": dataset.labels})
    duplicate_count = int(rows.duplicated().sum())
    numeric = dataset.features[get_numeric_columns(dataset.features)]
    numeric = numeric / numeric.abs().max()  # The variance of the raw values could overflow or underflow.
    separation = (numeric.groupby(dataset.labels.to_numpy()).mean().std() / numeric.std()).fillna(0)
    top_features = set(separation.nlargest(SCATTER_MATRIX_FEATURES).index)
    return DatasetSummary(
        dataset.labels.value_counts().sort_index(),
        duplicate_count,
        int(rows.features.duplicated().sum()) - duplicate_count,
        [name for name in numeric if name in top_features],
        dataset.take(stratified_sample(dataset.labels, SCATTER_MATRIX_ROWS, 0)),
        _count_categories(dataset),
    )


def get_row_numbers(dataset: Dataset) -> Ints:
    """Return each row's number in its source file, or its 1-based position if there is no file."""
    if dataset.origin is None:
        return np.arange(1, len(dataset.labels) + 1)
    return dataset.origin.iloc[:, 0].to_numpy()


def _count_categories(dataset: Dataset) -> dict[str, pd.DataFrame]:
    tables = {}
    for name, column in dataset.features.drop(columns=get_numeric_columns(dataset.features)).items():
        values = column.fillna("(missing)")
        common = values.value_counts().index[:MAX_CATEGORIES]
        values = values.where(values.isin(common), "(all others)")
        table = values.groupby(dataset.labels).value_counts().unstack(0, 0)
        tables[str(name)] = table.loc[table.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    scores = {name: mutual_info_score(None, None, contingency=tables[name].to_numpy()) for name in tables}
    ranked = sorted(tables, key=lambda name: -scores[name])
    return {name: tables[name] for name in ranked[:MAX_CATEGORICAL_COLUMNS]}
