"""One view model for each page: a function `build_page` from a context to a `PageSpec`. No Streamlit.

The modules that the static site imports need only NumPy, contourpy and cachetools.
"""
