"""The exception for invalid input data."""


class DataError(ValueError):
    """Unusable input data. The message states the cause and the remedy."""
