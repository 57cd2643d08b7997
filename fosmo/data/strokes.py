"""Apply the drawing tools (add, move and erase) to two-dimensional points."""

from collections.abc import Sequence
from typing import Any

import numpy as np

DEFAULT_AXIS_LIMITS = np.array([[-4.0, 4.0], [-3.0, 3.0]])
MAX_PATH_POINTS = 2000
DEFAULT_CLASSES = ("A", "B", "C", "D")

LabeledPoints = tuple[Any, list[str]]  # X of shape (n, 2), and the label of each row.


def add_default_classes(classes: Sequence[str]) -> tuple[str, ...]:
    """Pad `classes` with unused `DEFAULT_CLASSES`. The position in the result is the color index."""
    if set(classes) <= set(DEFAULT_CLASSES):
        return DEFAULT_CLASSES
    unused = [name for name in DEFAULT_CLASSES if name not in classes]
    return (*classes, *unused[: max(0, len(DEFAULT_CLASSES) - len(classes))])


def apply_stroke(X: Any, labels: list[str], classes: Sequence[str], stroke: Any) -> LabeledPoints | None:
    """The edited points, or None if `stroke`, an untrusted browser message, is invalid or has no effect."""
    match stroke:
        case {"tool": str(tool), "ink": str(label), "path": list(points), "reach": list(radii)}:
            path, hit_radii = _parse_coordinates(points), _parse_coordinates([radii])
        case _:
            return None
    if label not in classes or path is None or hit_radii is None or not hit_radii.all():
        return None
    if tool == "add":
        return np.vstack([X, path[-1]]), [*labels, label]
    if tool == "move":  # Move the point nearest to path[0], if it is within `hit_radii` (one per axis).
        distances = np.nan_to_num(np.linalg.norm((X - path[0]) / hit_radii, axis=1), nan=np.inf)
        if not distances.min(initial=np.inf) <= 1:
            return None
        moved = X.copy()
        moved[distances.argmin()] += path[-1] - path[0]
        return moved, labels
    (kept_rows,) = np.nonzero(~_compute_inside_mask(X, path))
    return (X[kept_rows], [labels[row] for row in kept_rows]) if len(kept_rows) < len(X) else None


def _parse_coordinates(pairs: list[Any]) -> Any:
    is_valid = all(isinstance(pair, list) and len(pair) == 2 for pair in pairs)
    is_valid = is_valid and all(isinstance(x, int | float) and abs(x) < 1e100 for pair in pairs for x in pair)
    return np.array(pairs, float) if is_valid and 0 < len(pairs) <= MAX_PATH_POINTS else None


def _compute_inside_mask(X: Any, polygon: Any) -> Any:
    """Ray casting: a point is inside if a ray from it crosses `polygon` an odd number of times."""
    x, y = X.T
    is_inside = np.zeros(len(X), bool)
    for (x0, y0), (x1, y1) in zip(polygon, np.roll(polygon, 1, axis=0), strict=True):
        if y0 != y1:
            is_inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (x1 - x0) * (y - y0) / (y1 - y0))
    return is_inside
