"""Model selection, feature importance and evaluation for the Model page."""
