"""Session state: the settings in the URL, and the visitor's uploads, drawings and projects."""
