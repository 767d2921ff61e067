"""The one exception that users can cause."""


class IgplError(Exception):
    """A mistake in the input or the request. The message says what to do about it."""


class Cancelled(IgplError):
    """Long work was asked to stop before it finished."""
