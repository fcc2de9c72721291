"""Runs out to files, and back in."""
