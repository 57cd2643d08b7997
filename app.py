"""The dashboard: `streamlit run app.py`."""

from fosmo.dashboard.shell import run_app

run_app()
