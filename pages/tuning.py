"""Which C and σ are best, and what does DPS save?"""

import streamlit as st

from fosmo.scenes.sliders import Sliders
from fosmo.ui.chart.views import show_sliders
from fosmo.ui.screens.common import sample_notice
from fosmo.ui.screens.tuning import TuningStudy, swarm_controls
from fosmo.ui.shell import enter
from fosmo.ui.state import controls
from fosmo.ui.work.pieces import Pieces
from fosmo.ui.work.workspace import Workspace

enter()
work = Workspace.current()
pieces, tab = Pieces(work.cache, work.key), work.choices["tuning_tab"]
study = TuningStudy(work, pieces)

show_sliders(Sliders.of(work, "dps", *(() if work.choices.searching else ("C", "sigma"))))
with st.container(horizontal=True, vertical_alignment="center"):
    controls.buttons("tuning_tab")
    if work.choices.searching:
        swarm_controls()
with st.container():
    {"swarm": study.swarm, "pairs": study.pairs, "comparison": study.comparison}[tab]()
sample_notice(work, len(study.dataset.labels) if tab == "comparison" else len(work.scene.points))

with st.expander("How it works, and when it fails"):
    st.markdown(
        """
**DPS** takes the closest pair of rows from opposite classes, removes both, and repeats until it has
λ times the smaller class. Those rows are the candidates: a guess at the support vectors.

**The swarm** searches log C and log σ of the Gaussian kernel. Each particle is pulled towards its own
best place and the swarm's. A particle is an SVM trained on the candidates and scored on the training
rows that DPS left out, never on test rows. Those rows are the easy ones, so validation accuracy
flatters, and the paper's target error is often met at once.

Where the classes overlap, the closest pairs are the noise, and DPS does worse than a random subset.
So with λ at **auto**, fosmo tries 0.2, 0.4, 0.7 and then all rows, and keeps the first whose result
cross-validates as well as an untuned SVM. The film is of that last swarm. Its result replaces the untuned
SVM only if it leads by more than one standard error, as on the Model page.
"""
    )
pieces.advance()
