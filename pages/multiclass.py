"""How do one-vs-one, one-vs-all and fuzzy one-vs-all differ?"""

import streamlit as st

from fosmo.scenes.sliders import Sliders
from fosmo.ui.chart.views import chart, show_sliders
from fosmo.ui.screens.common import sample_notice
from fosmo.ui.screens.multiclass import SchemeStudy
from fosmo.ui.shell import enter
from fosmo.ui.state import address, controls
from fosmo.ui.work.pieces import Pieces
from fosmo.ui.work.workspace import Workspace

enter()
work = Workspace.current()
pieces, tab, classes = Pieces(work.cache, work.key), work.choices["multiclass_tab"], work.fold.classes
study = SchemeStudy(work, pieces)

noise = () if tab == "noise" else ("outliers", "flips")
show_sliders(Sliders.of(work, "mu", "C", "sigma", "delta", *noise, scene=study.clean))
with st.container(horizontal=True, vertical_alignment="center"):
    controls.buttons("multiclass_tab")
    if tab == "class":
        picked = controls.select(
            "first", "Class", {name: name for name in classes}, width=200, label_visibility="collapsed"
        )
    if len(classes) == 2:
        st.button(
            "With two classes the schemes barely differ. Try four",
            on_click=address.put,
            kwargs={"data": "four_blobs"},
        )

with st.container():
    if tab == "class":
        study.one_class(classes.index(picked))
    elif tab == "noise":
        study.against_noise()
    else:
        chart(study.side_by_side(), "schemes", "schemes")
sample_notice(work, len(study.dataset.labels))

with st.expander("How the schemes differ"):
    st.markdown(
        """
**One-vs-one** trains an SVM for each pair of classes and counts votes. It is hatched where the votes tie.
**One-vs-all** trains one for each class against the rest and takes the largest f(x). It is hatched where
no class claims a point, or several do.

**Fuzzy one-vs-all** gives each row a membership s that falls from 1 at its side's centre to nearly 0 at
the farthest row, and bounds its α by s·C. That mutes outliers. It also lowers C overall, so the noise
curves include plain one-vs-all at the same mean bound. Noise is added to training rows only.

Each picture, its confusion matrix and its large figure are of one model. One split can be lucky, so the
smaller figure is the mean ± standard deviation over the folds of a cross-validation. Those are other
models, trained on other rows with other outliers.
"""
    )
pieces.advance()
