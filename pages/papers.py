"""Do the papers' tables reproduce?"""

import streamlit as st

from fosmo.ui.screens import papers
from fosmo.ui.shell import enter
from fosmo.ui.state import controls
from fosmo.ui.work import store
from fosmo.ui.work.pieces import Pieces

PANELS = {
    "verdicts": papers.verdicts,
    "fractional": papers.fractional_tables,
    "dps": papers.dps_results,
    "rotation": papers.rotation_figure,
    "fuzzy": papers.fuzzy_comparison,
}

enter()
pieces = Pieces(store.SHARED, "papers")
paper = controls.buttons("paper", "Paper")
with st.container():
    if paper != "verdicts":
        papers.introduce(paper)
    PANELS[paper](pieces)
pieces.advance()
