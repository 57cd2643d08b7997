"""Constructors for Plotly axes, panels (subplots) and figures. Panels are numbered from 1."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

from fosmo.plots.palette import BACKGROUND, FOREGROUND, GRIDLINE, MUTED
from fosmo.plots.spec import FigureSpec, Layout, Trace

type Axis = dict[str, Any]
type Annotation = dict[str, Any]
type Domain = tuple[float, float]  # An interval, as fractions of the figure's width or height.

TRUNCATED_PREFIX_LENGTH = 40
MIN_DUALITY_GAP = 1e-4  # A log axis cannot show a gap of zero.
STACKED_DOMAINS = ((0.7, 0.94), (0.35, 0.59), (0, 0.24))  # Three small panels, from top to bottom.


def escape_text(value: object) -> str:
    """Escape user-supplied text, which Plotly would parse as HTML, and truncate it if it is very long."""
    text = str(value)
    if len(text) > 2 * TRUNCATED_PREFIX_LENGTH:
        text = text[:TRUNCATED_PREFIX_LENGTH] + "…" + text[-TRUNCATED_PREFIX_LENGTH // 2 :]
    return html.escape(text, quote=False)


def make_axis(title: str = "", **attributes: Any) -> Axis:
    style = {"gridcolor": GRIDLINE, "linecolor": GRIDLINE, "showline": True, "zeroline": False}
    return {"title": {"text": title, "standoff": 6}, **style, **attributes}


def make_log_axis(title: str = "", **attributes: Any) -> Axis:
    return make_axis(title, type="log", dtick=1, exponentformat="power", minexponent=4) | attributes


def make_panel(
    panel_number: int, x_axis: Axis, y_axis: Axis, x_domain: Domain = (0, 1), y_domain: Domain = (0, 1)
) -> Layout:
    suffix = panel_number if panel_number > 1 else ""
    scale_anchor = {"scaleanchor": f"x{suffix}"} if "scaleanchor" in y_axis else {}
    return {
        f"xaxis{suffix}": x_axis | {"domain": list(x_domain), "anchor": f"y{suffix}"},
        f"yaxis{suffix}": y_axis | {"domain": list(y_domain), "anchor": f"x{suffix}"} | scale_anchor,
    }


def compute_column_domains(column_count: int, gap: float = 0.08) -> list[Domain]:
    step = (1 + gap) / column_count
    return [(k * step, min((k + 1) * step - gap, 1)) for k in range(column_count)]


def make_panel_titles(texts: Iterable[str], first_panel: int = 1, bold: bool = False) -> list[Annotation]:
    """One annotation above each of the consecutive panels from `first_panel`."""
    titles = []
    for panel_number, text in enumerate(texts, first_panel):
        suffix = panel_number if panel_number > 1 else ""
        style = {"showarrow": False, "xanchor": "left", "yanchor": "bottom"}
        position = {"xref": f"x{suffix} domain", "yref": f"y{suffix} domain", "x": 0, "y": 1}
        titles.append({"text": f"<b>{text}</b>" if bold else text, **style, **position})
    return titles


def build_figure(traces: Sequence[Trace], *panels: Layout, **layout_overrides: Any) -> FigureSpec:
    font = {"color": FOREGROUND}
    layout = {
        "margin": {"l": 58, "r": 10, "t": 10, "b": 48},
        "paper_bgcolor": BACKGROUND,
        "plot_bgcolor": BACKGROUND,
        "font": font,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": BACKGROUND, "bordercolor": MUTED, "font": font, "align": "left"},
        "modebar": {"bgcolor": BACKGROUND, "color": MUTED, "activecolor": FOREGROUND, "orientation": "v"},
    }
    for panel in panels:
        layout |= panel
    return {"data": list(traces), "layout": layout | layout_overrides}
