"""See a support vector machine being trained."""

__version__ = "0.3.0"
