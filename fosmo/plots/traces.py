"""Constructors for Plotly traces. Any `attributes` are merged into the trace."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fosmo.plots.palette import FOREGROUND, RED
from fosmo.plots.spec import Trace
from fosmo.solvers.arrays import Floats

type Marker = dict[str, Any]
type Polyline = tuple[Floats, Floats]  # The x and y coordinates. NaN separates disjoint segments.


def split_xy(points: Floats) -> Polyline:
    return points[:, 0], points[:, 1]


def join_paths(paths: Floats) -> Polyline:
    """Join `paths`, of shape (path_count, vertex_count, 2), with a NaN after each."""
    return split_xy(np.pad(paths, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2))


def to_step_heights(bin_heights: Any) -> Floats:
    """The y coordinates of a histogram's outline, whose x coordinates are the bin edges repeated twice."""
    return np.pad(np.repeat(bin_heights, 2), 1)


def draw_line(
    x: Any,
    y: Any,
    name: str | None = None,
    color: str = FOREGROUND,
    width: float = 2,
    dash: str = "solid",
    **attributes: Any,
) -> Trace:
    style = {"color": color, "width": width, "dash": dash}
    return _draw_scatter(x, y, name) | {"mode": "lines", "line": style} | attributes


def draw_segments(starts: Floats, ends: Floats, color: str, width: float, name: str | None = None) -> Trace:
    return draw_line(*join_paths(np.stack([starts, ends], axis=1)), name, color, width)


def draw_markers(x: Any, y: Any, name: str | None = None, *, marker: Marker, **attributes: Any) -> Trace:
    return _draw_scatter(x, y, name) | {"mode": "markers", "marker": marker} | attributes


def draw_area(x: Any, y: Any, fill_color: str, name: str | None = None, **attributes: Any) -> Trace:
    """Filled polygons, separated by NaN in `x` and `y`."""
    return draw_line(x, y, name, width=0, fill="toself", fillcolor=fill_color, **attributes)


def draw_band(x: Any, lower: Any, upper: Any, fill_color: str) -> Trace:
    return draw_area(np.append(x, np.asarray(x)[::-1]), np.append(lower, np.asarray(upper)[::-1]), fill_color)


def make_marker(symbol: str, size: float, color: str, line_width: float) -> Marker:
    return {"symbol": symbol, "size": size, "color": color, "line": {"width": line_width}}


def make_error_marker(size: float, line_width: float) -> Marker:
    return {"symbol": "x-thin", "size": size, "line": {"width": line_width, "color": RED}}


def make_hover(template: str, **attributes: Any) -> dict[str, Any]:
    """Trace attributes for hover text. Pass user-supplied text as `text`, never in `template`."""
    return {"hoverinfo": "all", "hovertemplate": template + "<extra></extra>", **attributes}


def add_legend_entry(points: Trace, **marker_overrides: Any) -> list[Trace]:
    """Move the legend entry of `points`, whose marker varies by point, to an empty trace with a fixed one."""
    entry = draw_markers([], [], points["name"], marker=points["marker"] | marker_overrides)
    return [points | {"showlegend": False}, entry] if points["showlegend"] else [points]


def assign_to_panel(panel_number: int, traces: Sequence[Trace]) -> list[Trace]:
    """Panels are numbered from 1."""
    suffix = panel_number if panel_number > 1 else ""
    return [trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"} for trace in traces]


def _draw_scatter(x: Any, y: Any, name: str | None) -> Trace:
    # Plotly omits an empty trace from the legend, which would then shift. So it gets one NaN point.
    x, y = (np.asarray(values if len(values) else [np.nan], float) for values in (x, y))
    legend = {"name": name or "", "showlegend": name is not None}
    return {"type": "scatter", "x": x, "y": y, **legend, "hoverinfo": "skip"}
