"""The result cache and the executors. Nothing here imports Streamlit."""
