"""Reproductions of the four papers' results, compared with the published values."""
