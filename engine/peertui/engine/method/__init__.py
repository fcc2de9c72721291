"""Peer review itself: prompts, answers, the score matrix and the rules. Pure functions throughout."""
