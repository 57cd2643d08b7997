"""What is the best model for my data, and what does it rely on?"""

import streamlit as st

from fosmo.ui.screens.common import sample_notice
from fosmo.ui.screens.model import ModelStudy
from fosmo.ui.shell import enter
from fosmo.ui.state import address, controls

enter()
study = ModelStudy(address.choices())
if study.choice:
    study.adopt(study.choice.chosen)
with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    tab = controls.buttons("model_tab")
    if study.choice:
        study.buttons(study.choice.chosen)

with st.container():
    if tab == "best" or not study.choice:
        study.best()
    else:
        getattr(study, tab)(study.choice.chosen)
sample_notice(study.work, len(study.work.scene.points))
study.pieces.advance()
