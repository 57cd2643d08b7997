"""Detect values far outside the training range, which usually mean another unit or number format."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fosmo.formatting import format_count, format_number, join_names

Range = tuple[float, float]  # (minimum, maximum)

MAX_SPANS_OUTSIDE = 2
MAX_SHRINK_FACTOR = 10
MAX_LISTED_COLUMNS = 20


def compute_ranges(features: pd.DataFrame) -> dict[Any, Range]:
    """The range of each numeric column that has a value."""
    numeric = features.select_dtypes(["number", "bool"]).astype(float)
    return {
        name: (minimum, maximum)
        for name, minimum, maximum in zip(numeric, numeric.min(), numeric.max(), strict=True)
        if not np.isnan(minimum)
    }


def compute_outlier_mask(values: NDArray[np.float64], value_range: Range) -> NDArray[np.bool_]:
    """Whether each value is far outside `value_range`. NaN is not.

    Far means more than `MAX_SPANS_OUTSIDE` spans beyond either end. A value that is 100 times too small is
    closer than that, so if the range is clear of zero, `MAX_SHRINK_FACTOR` times nearer to zero is far too.
    """
    minimum, maximum = value_range
    span = maximum - minimum or 1.0  # Scaling also leaves a constant column in its own unit.
    lower, upper = minimum - MAX_SPANS_OUTSIDE * span, maximum + MAX_SPANS_OUTSIDE * span
    if minimum > span / MAX_SHRINK_FACTOR:
        lower = max(lower, minimum / MAX_SHRINK_FACTOR)
    if maximum < -span / MAX_SHRINK_FACTOR:
        upper = min(upper, maximum / MAX_SHRINK_FACTOR)
    return (values < lower) | (values > upper)


def find_outliers(features: pd.DataFrame, ranges: Mapping[Any, Range]) -> dict[Any, pd.Series]:
    """The values that are far outside `ranges`, with their row index, for each column that has any."""
    outliers = {}
    for name, value_range in ranges.items():
        values = features[name].to_numpy(float)
        if (mask := compute_outlier_mask(values, value_range)).any():
            outliers[name] = pd.Series(values[mask], features.index[mask])
    return outliers


def describe_outliers(outliers: Mapping[Any, pd.Series], ranges: Mapping[Any, Range]) -> str:
    """A warning about a nonempty result of `find_outliers`. The column with the most outliers comes first."""
    name, *others = sorted(outliers, key=lambda name: -len(outliers[name]))
    example, minimum, maximum = (format_number(value, 4) for value in (outliers[name].iloc[0], *ranges[name]))
    message = (
        f"“{name}” is far outside its training range in {format_count(len(outliers[name]), 'row')}: "
        f"for example {example}, against {minimum} to {maximum}."
    )
    if others:
        names = [f"“{other}”" for other in others[:MAX_LISTED_COLUMNS]]
        if len(others) > len(names):
            names.append(format_count(len(others) - len(names), "more column"))
        message += f" The same holds for {join_names(names)}."
    return f"{message} Check the unit and the decimal mark, because these predictions are unreliable."
