"""What do μ, C, σ and λ do to the boundary?"""

from typing import cast

import streamlit as st

from fosmo.plots.style import View
from fosmo.scenes import explore
from fosmo.scenes.sheet import Moving
from fosmo.solvers.watch import UNWATCHED
from fosmo.studies.outcome import seconds_on_more_rows
from fosmo.ui.chart.views import chart, show_sliders
from fosmo.ui.screens.common import sample_notice
from fosmo.ui.screens.explore import details, live_figure, predict, take_away
from fosmo.ui.screens.explore.ahead import Ahead, curve_and_ahead
from fosmo.ui.screens.explore.provenance import show_project_status
from fosmo.ui.screens.explore.tools import drawing_tools
from fosmo.ui.screens.saving import save_button
from fosmo.ui.shell import enter
from fosmo.ui.work.progress import working
from fosmo.ui.work.workspace import Workspace

PANELS = {
    "Confusion matrix and ROC": details.errors,
    "Check against scikit-learn's SVC": details.against_svc,
    "Download the model and a script": take_away.downloads,
    "Download a live figure for slides": live_figure.live_figure,
    "Predict another file": predict.predict_file,
    "How to read this page": details.explanation,
}

enter()
work = Workspace.current()
sheet = explore.sheet(work, UNWATCHED)
show_sliders(sheet.sliders)

picture, side = st.container(key="explore").columns([3.2, 1])
with side:
    pen = drawing_tools(work)
with picture, working("Training") as watch:
    moving = sheet.picture
    if not (isinstance(moving, Moving) and sheet.sliders):  # A drawing has too few classes for a model.
        chart(cast(View, moving), sheet.key, sheet.size, pen=pen)
        st.stop()
    chart(moving.packed(watch), sheet.key, sheet.size, pen=pen)
    outcome = work.picture(work.settings(), watch).outcome
with side:
    training_rows = len(work.source.labels) * (1 - work.choices["test"])
    sample_notice(work, len(work.scene.points), seconds_on_more_rows(outcome, training_rows))
    curve = st.container(key="secondary-curve")
    with st.container(key="secondary-save"):
        save_button(work, outcome.model)
        show_project_status(work)

for title, panel in PANELS.items():
    section = st.expander(title, key=title, on_change="rerun")
    if section.open:
        with section:
            panel(work, outcome)

curve_and_ahead(Ahead(work, sheet.sliders, moving), outcome, curve)
