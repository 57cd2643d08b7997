"""What is in my file, and how was it read?"""

import streamlit as st

from fosmo.plots.dataset import categories_view, counts_view, matrix_view
from fosmo.studies.overview import overview
from fosmo.ui.chart.views import chart
from fosmo.ui.screens import reading
from fosmo.ui.screens.common import show_table
from fosmo.ui.screens.notice import data_warnings
from fosmo.ui.shell import enter
from fosmo.ui.state import uploads
from fosmo.ui.work.workspace import Workspace
from fosmo.words import counted

enter()
with st.container():
    if file := uploads.in_hand():
        reading.account(file)
    else:
        st.caption(f"Upload your own file in the sidebar: {uploads.FORMATS}. The server never stores it.")

work = Workspace.current()
dataset = work.source
if not len(dataset.labels):
    st.info("This drawing is empty. Add points on the Explore page.")
    st.stop()
found = work.remember("overview", lambda: overview(dataset))

st.markdown(
    f"##### {counted(len(dataset.labels), 'row')}, {counted(dataset.features.shape[1], 'feature')}, "
    f"{len(found.counts)} class{'es' * (len(found.counts) > 1)}"
)
with st.container():
    if not uploads.in_use():  # an upload has these in its notice, above
        data_warnings(work)

with st.container():
    if found.categories:
        view = categories_view(found.categories, work.classes, str(dataset.labels.name))
        chart(view, "categories", "strip" if len(found.categories) <= 3 else "matrix")

left, right = st.columns([2, 3])
with left:
    chart(
        counts_view(found.counts, work.classes),
        "class-counts",
        "counts" if len(found.counts) <= 8 else "tall",
    )
    show_table(dataset.table(), height=330)
with right:
    if found.telling:
        chart(matrix_view(found.sample, found.telling, work.classes), "scatter-matrix", "matrix")
        st.caption(
            "The numeric features whose class means differ most, for "
            f"{counted(len(found.sample.labels), 'row')}."
        )
    else:
        st.caption("There is no numeric feature to plot.")
