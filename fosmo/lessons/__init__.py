"""Lesson files, the goals that they set, the card that shows them, and the Lessons page."""
