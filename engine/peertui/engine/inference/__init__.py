"""Turning requests into text, with llama.cpp in a child process or on a server. Knows nothing of medicine."""
