"""An error that a choice among a few answers puts right."""

from collections.abc import Mapping

from igpl_engine.errors import IgplError

Answers = Mapping[str, Mapping[str, str | int]]


class Question(IgplError):
    """`answers` gives each answer's words and the options that it sets, so that a page can offer them."""

    def __init__(self, message: str, option: str | None = None, answers: Answers | None = None) -> None:
        super().__init__(message, option)
        self.answers = answers or {}
