"""Limits on the magnitude of numeric features. It needs only NumPy, because the static site ships it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fosmo.data.errors import DataError

# Variances, kernels and plot projections square these values, and float64 ends near 1e±308.
MAX_MAGNITUDE = 1e100
MIN_SPAN = 1e-100
# A column whose span is below this fraction of its magnitude differs only by rounding.
CONSTANT_TOLERANCE = 10 * float(np.finfo(float).eps)


def check_magnitudes(X: NDArray[Any], names: Sequence[Any]) -> None:
    """Raise `DataError` naming the first column with a value above `MAX_MAGNITUDE`. NaN is allowed."""
    if (is_too_large := (np.abs(X) > MAX_MAGNITUDE).any(axis=0)).any():
        raise DataError(
            f"“{names[int(is_too_large.argmax())]}” holds an infinite or enormous number: the limit is "
            f"{MAX_MAGNITUDE:g}, before and after scaling. Correct it, divide the column by a power of ten, "
            "or leave the column out."
        )


def compute_spans(X: NDArray[Any], names: Sequence[Any]) -> NDArray[np.float64]:
    """Each column's maximum minus its minimum, or 0 if it is constant up to rounding.

    Raises `DataError` naming the first column whose span is too small to scale.
    """
    spans = np.ptp(X, axis=0)
    spans[spans <= CONSTANT_TOLERANCE * np.abs(X).max(axis=0)] = 0
    if (is_too_small := (spans > 0) & (spans < MIN_SPAN)).any():
        index = int(is_too_small.argmax())
        raise DataError(
            f"The values of “{names[index]}” differ by at most {spans[index]:.2g}, and scaling needs at "
            f"least {MIN_SPAN:g}. Multiply the column by a power of ten, or leave it out."
        )
    return spans
