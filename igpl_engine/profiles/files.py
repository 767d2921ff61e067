"""Which of the files in a zip, a folder or a selection are to be read."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from igpl_engine.errors import IgplError
from igpl_engine.profiles.entries import Mark
from igpl_engine.reading.sources import FileLike, Source, as_source

_COPY = re.compile(r" ?\(\d+\)(?=\.)|-\d+(?=\.json$)")  # a browser's second download, or Trakt's next page
# The names that the sites give, in the order of reading, with the list that each file is.
_EXPORTED = {
    r"(lists-)?watchlist(-movies)?\.(csv|json)|mylist\.csv": Mark.WATCHLIST,
    r"hidden-recommendations\.json": Mark.DISMISSED,
    r"watched\.csv|watched-movies\.json|viewingactivity\.csv|netflixviewinghistory\.csv": Mark.SEEN,
    r"diary\.csv|(watched-)?history\.json": Mark.SEEN,
    r"likes/films\.csv|(lists-)?favorites\.json": Mark.LIKED,
    r"ratings\.csv|ratings-(movies|shows)\.json": Mark.SEEN,
}
_FOLDERS = ("likes", "lists", "deleted", "orphaned")
# The rest of Letterboxd's export. Its profile.csv holds an e-mail address, and is never opened.
_REST = re.compile(rf"(profile|comments|reviews|lists)\.csv|({'|'.join(_FOLDERS)})/.*")
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".parquet", ".gz")


class Part(NamedTuple):
    """A file to read. `mark` is the list that a site's own name for it gives."""

    source: Source
    mark: Mark | None = None


class ChosenFiles(NamedTuple):
    parts: list[Part]  # in the order of reading
    name: str  # for all that was given
    unread: list[str]  # the files left out that a person may have meant to be read


def choose_files(given: FileLike | Sequence[FileLike], limit: int) -> ChosenFiles:
    listed: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    sources = [as_source(file, limit) for file in listed]
    if not sources:
        raise IgplError("No file was given. Give an export, or a list of titles and ratings.")
    names = [source.name for source in sources if source.name != "table"]
    choice, loose = ChosenFiles([], some_names(names), []), []
    for source in sources:
        if (members := source.members()) is None:
            loose.append((source.path.as_posix() if source.path else source.name, source))
        else:
            _add_packed(choice, source.name, [pair for pair in members.items() if "__macosx" not in pair[0]])
    exported, others = _sort(loose)
    choice.parts.extend(exported)
    is_trakt = any(part.source.name.endswith(".json") for part in exported)
    for name, source in others:
        if exported and (_REST.fullmatch(name) or (is_trakt and name.endswith(".json"))):
            choice.unread.append(source.name)
        else:  # likes/films.csv loses its folder in an upload
            choice.parts.append(Part(source, Mark.LIKED if exported and name == "films.csv" else None))
    return choice


def some_names(names: list[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)


def export_of(path: str) -> str:
    """A key that is the same for the files of one unzipped export, and for no other file."""
    file, name = Path(path).absolute(), _name(Path(path).absolute().as_posix())
    if not any(re.fullmatch(pattern, name) for pattern in (*_EXPORTED, _REST.pattern)) or "(" in file.name:
        return str(file)
    return f"{file.parents[name.count('/')]}/*{file.suffix}"


def _add_packed(choice: ChosenFiles, name: str, files: list[tuple[str, Source]]) -> None:
    exported, others = _sort(files)
    lists = [file for key, file in others if key.endswith(_SUFFIXES) and not _REST.fullmatch(key)]
    if not exported and len(lists) != 1:
        raise IgplError(
            f"{'This zip' if name == 'table' else name} is not an export from Letterboxd, Trakt or Netflix, "
            "and does not hold just one list. Give the files of your ratings themselves."
        )
    choice.parts.extend(exported or [Part(lists[0])])
    choice.unread.extend(file.name for file in lists if exported)


def _sort(files: list[tuple[str, Source]]) -> tuple[list[Part], list[tuple[str, Source]]]:
    """The files that have a site's names, and the others."""
    others = [(_name(path), source) for path, source in files]
    if any(
        name == "watched-movies.json" for name, _ in others
    ):  # the history repeats it, among every episode
        others = [(name, source) for name, source in others if not name.endswith("history.json")]
    exported = []
    for pattern, mark in _EXPORTED.items():
        found = [source for name, source in others if re.fullmatch(pattern, name)]
        if len({source.name.lower() for source in found}) < len(found):
            raise IgplError(
                f"Two files are named {found[0].name}. Give one export at a time, as its zip or without "
                "its folders of deleted and orphaned entries."
            )
        exported += [Part(source, mark) for source in found]
        others = [(name, source) for name, source in others if source not in found]
    return exported, others


def _name(path: str) -> str:
    """A file's name as its site gave it, with its folder where that is one of Letterboxd's."""
    file = PurePosixPath(_COPY.sub("", path.lower()))
    folder = next((name for name in file.parts[-3:-1] if name in _FOLDERS), None)
    return f"{folder}/{file.name}" if folder and file.suffix == ".csv" else file.name
