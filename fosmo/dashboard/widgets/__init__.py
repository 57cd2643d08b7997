"""The elements that need Streamlit itself, because they read or change session state."""
