"""The Streamlit host: it renders a `PageSpec`, and holds session state."""
