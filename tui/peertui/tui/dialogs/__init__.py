"""Modal questions and viewers."""
