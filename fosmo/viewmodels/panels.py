"""The pages that consist of one figure panel, which the static site can therefore show."""

from collections.abc import Callable

from fosmo.plots.spec import FigureSpec
from fosmo.solvers import ProgressContext
from fosmo.viewmodels import basics, fractional, rotation, steps
from fosmo.viewmodels.context import PageContext
from fosmo.viewmodels.explore import panel
from fosmo.viewmodels.figure_panel import Animation, FigurePanel, InteractiveFigure
from fosmo.viewmodels.page_spec import PageSpec

PANEL_BUILDERS: dict[str, Callable[[PageContext, ProgressContext], FigurePanel]] = {
    "explore": panel.build_panel,
    "basics": basics.build_panel,
    "fractional": fractional.build_panel,
    "steps": steps.build_panel,
    "rotation": rotation.build_panel,
}


def build_panel_page(context: PageContext) -> PageSpec:
    with context.track_progress("Training") as progress:
        return PageSpec([PANEL_BUILDERS[context.page_settings.page](context, progress)])


def build_first_frame(context: PageContext, progress: ProgressContext) -> FigureSpec | None:
    """The page's figure, or the first frame of its animation."""
    figure = PANEL_BUILDERS[context.page_settings.page](context, progress).figure
    if isinstance(figure, Animation):
        return next(figure.generate_frames())
    return figure.build_figure({}, progress) if isinstance(figure, InteractiveFigure) else figure
