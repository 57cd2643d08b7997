"""Runs computations for a session: its caches, its waits for jobs, and their progress bars."""
