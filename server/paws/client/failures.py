"""What a transport knows about a request that got no answer."""


class NotSent(Exception):
    """The request certainly did not reach the server."""


class Lost(Exception):
    """The request may have been carried out."""


class Unreadable(Lost):
    """An answer came, and is of no use."""


class Unacceptable(Unreadable):
    """An answer came whole, and passes a limit or breaks its schema. The next would do so too."""
