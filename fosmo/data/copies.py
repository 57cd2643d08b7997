"""Distinguish duplicated rows from rows that are equal by chance in low-cardinality columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fosmo.data.sampling import IntArray

# A table with at most this many distinct rows, each repeated this often on average, is a table of categories.
MAX_CATEGORICAL_ROWS = 30
MIN_CATEGORICAL_REPEATS = 5
# A row that makes up this fraction of a table is a default state, such as all zeros, and is not a copy.
DEFAULT_ROW_FRACTION = 0.25
DEFAULT_ROW_MIN_COUNT = 10


def find_copies(table: pd.DataFrame, y: Any, is_opaque: bool = False) -> IntArray:
    """A group for each row: the index of the first row that it is a copy of, or else its own index.

    The equal rows of a class are copies if they are over twice as many as chance explains, by four standard
    deviations. If `is_opaque`, one column identifies whole rows, such as documents, so there are no
    columns from which to estimate chance.
    """
    row_indices = np.arange(len(table))
    first_equal = _find_first_equal_rows(table)
    distinct_rows, patterns, counts = np.unique(first_equal, return_inverse=True, return_counts=True)
    is_categorical = len(distinct_rows) <= min(MAX_CATEGORICAL_ROWS, len(table) / MIN_CATEGORICAL_REPEATS)
    if len(distinct_rows) == len(table) or is_categorical:
        return row_indices

    labels = pd.factorize(np.asarray(y))[0]
    is_default = counts >= max(DEFAULT_ROW_FRACTION * len(table), DEFAULT_ROW_MIN_COUNT)
    is_repeated = ((counts > 1) & ~is_default)[patterns]
    expected = np.zeros(labels.max() + 1)
    if not is_opaque:
        for probabilities in _estimate_match_probabilities(table.iloc[distinct_rows], counts):
            expected = np.maximum(expected, np.bincount(labels, (probabilities * ~is_default)[patterns]))
    class_has_copies = np.bincount(labels, is_repeated) > 2 * expected + 4 * np.sqrt(expected)
    return np.where(is_repeated & class_has_copies[labels], first_equal, row_indices)


def _encode_column(column: pd.Series) -> IntArray:
    """Codes that are equal for equal cells. Missing cells are equal to each other."""
    return pd.factorize(column, use_na_sentinel=False)[0]


def _find_first_equal_rows(table: pd.DataFrame) -> IntArray:
    """For each row, the index of the first row equal to it. Rows drop out as soon as they are unique."""
    first_equal = np.arange(len(table))
    candidates = first_equal.copy()
    codes = np.zeros(len(table), int)
    for _, column in table.items():
        codes = pd.factorize(codes * len(table) + _encode_column(column.iloc[candidates]))[0]
        is_repeated = np.bincount(codes)[codes] > 1
        candidates, codes = candidates[is_repeated], codes[is_repeated]
        if not len(candidates):
            break
    _, first_indices, patterns = np.unique(codes, return_index=True, return_inverse=True)
    first_equal[candidates] = candidates[first_indices[patterns]]
    return first_equal


def _encode_variables(table: pd.DataFrame) -> list[IntArray]:
    """The codes of each column. Adjacent one-hot columns are decoded into one variable."""
    variables: list[IntArray] = []
    previous_is_indicator = False
    for _, column in table.items():
        codes = _encode_column(column)
        is_indicator = codes.max() == 1 and pd.api.types.is_numeric_dtype(column) and not column.hasnans
        if is_indicator:
            codes = (column == column.max()).to_numpy(int)
        if is_indicator and previous_is_indicator and not (variables[-1] * codes).any():
            variables[-1] += codes * (variables[-1].max() + 1)
        else:
            variables.append(codes.astype(np.int32))
        previous_is_indicator = is_indicator
    return variables


def _estimate_match_probabilities(distinct_rows: pd.DataFrame, counts: IntArray) -> Iterator[Any]:
    """For each variable, the probability that each distinct row has an equal row by chance.

    Take the rows that differ from a row in that variable alone. If the variable has the row's value with
    frequency p, then p / (1 − p) times as many are expected to equal it. Unlike a product of all the
    frequencies, this allows for any dependence among the other variables.
    """
    variables = [codes for codes in _encode_variables(distinct_rows) if codes.any()]

    def hash_variable(index: int) -> Any:
        return pd.util.hash_array(variables[index].astype(np.int64) * len(variables) + index)

    row_hashes = sum(map(hash_variable, range(len(variables))))
    for index, codes in enumerate(variables):
        neighborhoods = pd.factorize(row_hashes - hash_variable(index))[0]
        neighbor_counts = np.bincount(neighborhoods, counts)[neighborhoods] - counts
        frequencies = np.bincount(codes)[codes] / len(codes)
        yield np.minimum(neighbor_counts * frequencies / (1 - frequencies), 1)
