"""What a transport knows about a request that got no answer."""


class NotSent(Exception):
    """The request certainly did not reach the server."""


class Lost(Exception):
    """The request may have been carried out."""


class Unreadable(Lost):
    """An answer came, and is of no use."""
