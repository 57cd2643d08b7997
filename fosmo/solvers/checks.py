"""Parameter validation. Each error message names the parameter and its value."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class UnsolvableError(ValueError):
    """The settings are valid, but the problem cannot be solved with them on this data."""


def require_positive(name: str, value: object, allow_zero: bool = False) -> None:
    if not (isinstance(value, float | Real) and (0 < float(value) < math.inf or (allow_zero and value == 0))):
        relation = "of at least" if allow_zero else "above"
        raise ValueError(f"{name} must be a finite number {relation} 0; got {value!r}.")


def require_integer(name: str, value: object, minimum: int = 1) -> None:
    if not (isinstance(value, int | Integral) and int(value) >= minimum):
        raise ValueError(f"{name} must be a whole number of at least {minimum}; got {value!r}.")


def require_choice(name: str, value: object, choices: Collection[object], *hints: str) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join([*map(repr, choices), *hints])}; got {value!r}.")
