"""The table of settings, its URL codec, and the page registry. The static site ships this package."""
