"""The Textual app. `render` is plain Rich, and the command line uses it too."""
