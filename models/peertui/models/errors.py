"""The one exception that is shown to users."""


class PeertuiError(Exception):
    """A failure that users can act on. The message names the cause and the next step."""
