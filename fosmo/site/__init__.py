"""A course site that needs no server. `build.py` writes it, and `runtime.py` runs in the browser."""
