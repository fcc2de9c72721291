"""The method and all that serves it. Nothing here draws on a terminal."""
