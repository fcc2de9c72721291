"""One path for everything: questions, a plan of what is missing, backends, the store, and events."""
