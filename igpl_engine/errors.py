"""The exceptions that users can cause."""


class IgplError(Exception):
    """A mistake in the input or the request. The message says what to do about it.

    `option` is the Python name of the setting that would put it right. The message never spells a flag or a
    field's label, as each front end names the option in its own way.
    """

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message, option)
        self.message, self.option = message, option

    def __str__(self) -> str:
        return f"{self.message} (option: {self.option})" if self.option else self.message


class Cancelled(IgplError):
    """Long work was asked to stop before it finished."""

    def __init__(self, message: str = "The work was stopped.", option: str | None = None) -> None:
        super().__init__(message, option)


class UnknownItemsWarning(UserWarning):
    """A history or a filter named items that the data set lacks, and they were skipped."""
