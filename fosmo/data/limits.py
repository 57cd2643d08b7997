"""The dashboard's size limits for training and prediction."""

import re
from itertools import islice

from fosmo.data.dataset import Dataset
from fosmo.data.errors import DataError
from fosmo.data.preprocessing import count_encoded_features

MAX_ROWS = 50_000
MAX_FEATURES = 2_000
MAX_CLASSES = 50
MAX_ENCODED_CELLS = 20_000_000


def check_line_count(content: bytes) -> None:
    """Reject text with over 10 × `MAX_ROWS` nonblank lines before parsing. The factor allows for wrapping."""
    max_lines = 10 * MAX_ROWS
    if b"\0\0\0\0" in content[:1000] or content.count(b"\n") <= max_lines:  # NUL runs mean a binary file.
        return
    nonblank_lines = re.finditer(rb'\n[,;\t "\0]*[^,;\t "\0\r\n]', content)
    if next(islice(nonblank_lines, max_lines, None), None):
        raise DataError(
            f"The file has over {max_lines:,} rows, and the dashboard's limit is {MAX_ROWS:,}. "
            "Upload a sample, or use the Python API."
        )


def check_trainable(dataset: Dataset) -> None:
    row_count, feature_count = len(dataset.labels), count_encoded_features(dataset.features)
    cell_count = row_count * feature_count
    for count, limit, unit, remedy in (
        (row_count, MAX_ROWS, "rows", "Upload a sample, or use the Python API."),
        (feature_count, MAX_FEATURES, "features once encoded", "Ignore some columns on the Data page."),
        (dataset.class_count, MAX_CLASSES, "classes", "Choose another label column, or merge some classes."),
        (cell_count, MAX_ENCODED_CELLS, "cells once encoded", "Ignore columns with many categories."),
    ):
        if count > limit:
            cause = f"The data has {count:,} {unit}, and the dashboard's limit is {limit:,}."
            raise DataError(f"{cause} {remedy}")
    if dataset.class_count < 2:
        raise DataError("Training needs points of at least two classes. Add some of another class.")


def check_prediction_size(row_count: int, feature_count: int) -> None:
    if row_count * feature_count > MAX_ENCODED_CELLS:
        limit = MAX_ENCODED_CELLS // feature_count
        raise DataError(
            f"The file has {row_count:,} rows, and this model's limit is {limit:,}. Split the file."
        )
