"""Write the manual's reference pages from the command's help and the public calls' docstrings.

python scripts/update_reference.py
"""

import inspect
import re
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import typer

import igpl_engine as igpl
from igpl_engine.cli import app
from igpl_engine.cli.options import table_options
from igpl_engine.cli.steering import item_options
from igpl_engine.settings import Settings

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARK = "<!-- scripts/update_reference.py writes the rest of this page -->\n"
_BOUNDS = re.compile(r"; \S*x[<>]=\d+(?=])| +\[(\S*x[<>]=\d+|required)]| <(str|list\[str])>")

# What is public beside the package's own names, by its module under igpl_engine.
_OTHERS = {
    "data.library": ["Library"],
    "data.table": ["preview_table"],
    "data.profile_store": ["ProfileStore"],
    "data.profile_export": ["backup_csv", "profile_frame", "letterboxd_csv"],
    "profiles.lists": ["read_list", "paste_list"],
    "recommend.batch": ["recommend_all"],
    "training.recipe": ["make_recipe"],
    "networks.trained": ["rename_model", "delete_model"],
}
# Members that only the engine and its front ends call.
_INTERNAL = {
    *("Dataset.is_all_rated", "Dataset.row_noun", "Dataset.content_hash", "Dataset.owner"),
    *("Dataset.fingerprint", "Dataset.with_rows", "Dataset.drawn_rows", "Dataset.relabelled"),
    *("Dataset.frame_of", "Filters.narrows", "Filters.names_items", "Filters.ranking", "Recommender.lists"),
    *("Library.check_name", "SubgraphDataset.len", "SubgraphDataset.get", "Model.label", "Model.own_class"),
}


def commands() -> str:
    """Each command with its own options. Those that many commands share are described once, at the end."""
    groups = {"Filters": _lines_of(item_options), "Table options": _lines_of(table_options)}
    found = dict(_commands("igpl", typer.main.get_command(app)))
    takers = Counter(line for command in found.values() for line in _lines(command))
    grouped = {line for lines in groups.values() for line in lines}
    shared = [line for line, count in takers.items() if count > 2 and line[0] == "-" and line not in grouped]
    parts = []
    for name, command in found.items():
        lines = _lines(command)
        taken = [title for title, group in groups.items() if set(group) <= set(lines)]
        also = [f"`{line.split()[0].rstrip(',')}`" for line in lines if line in shared]
        also += [f"the [{title.lower()}](#{title.lower().replace(' ', '-')})" for title in taken]
        own = [line for line in lines if line not in shared and not any(line in groups[one] for one in taken)]
        about = " ".join(command.help.split()) + (f" It also takes {', '.join(also)}." if also else "")
        parts += [f"## `{name}`", about, _listed(own)]
    for title, lines in ({"Shared options": shared} | groups).items():
        parts += [f"## {title}", _listed(lines)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _commands(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)


def _lines(command: Any) -> list[str]:
    """Each argument and option as --help has it, with a tab between its name and its meaning."""
    records = (one.get_help_record(typer.Context(command)) for one in command.params)
    return ["\t".join(record) for record in records if record]


def _lines_of(options: Any) -> list[str]:
    alone = typer.Typer(add_completion=False, rich_markup_mode=app.rich_markup_mode)
    alone.command()(options)
    return _lines(typer.main.get_command(alone))


def _listed(lines: list[str]) -> str:
    return "\n".join(_entry(*_BOUNDS.sub("", line).split("\t")) for line in lines)


def calls() -> str:
    named = {f"igpl.{name}": getattr(igpl, name) for name in sorted(igpl.__all__, key=str.lower)}
    for module, names in _OTHERS.items():
        found = import_module(f"igpl_engine.{module}")
        named |= {f"{found.__name__}.{name}": getattr(found, name) for name in names}
    return "\n\n".join(part for name, one in named.items() for part in _described(name, one) if part) + "\n"


def _described(name: str, thing: Any) -> Iterator[str]:
    yield f"## `{name}`"
    is_class = inspect.isclass(thing)
    if not is_class or (
        inspect.isfunction(vars(thing).get("__init__")) and not hasattr(thing, "__match_args__")
    ):
        yield f"`{thing.__name__}{_signature(thing)}`"
    if not (about := inspect.cleandoc(thing.__doc__ or "")).startswith(f"{thing.__name__}("):
        yield about  # and not what a dataclass makes up when it has no docstring
    if is_class and issubclass(thing, Settings):
        fields = thing.model_fields.items()
        yield "\n".join(_entry(field, one.description) for field, one in fields)
    elif is_class:
        yield "\n".join(_members(thing))


def _members(cls: type) -> Iterator[str]:
    for name, member in vars(cls).items():
        if name.startswith("_") or f"{cls.__name__}.{name}" in _INTERNAL:
            continue
        if inspect.isfunction(member):
            yield _entry(name + _signature(member), member.__doc__)
        elif hasattr(member, "fget") or hasattr(member, "attrname"):  # a property, cached or not
            yield _entry(name, member.__doc__)


def _entry(name: str, about: str | None) -> str:
    return f"- `{name}`" + (f": {' '.join(about.split())}" if about else "")


def _signature(call: Any) -> str:
    """Without its types, most of which are aliases of long unions."""
    parameters = inspect.signature(call).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return re.sub(r"=<[^>]*>", "=...", str(inspect.Signature(bare)))


def main() -> None:
    for name, text in (("commands.md", commands()), ("python.md", calls())):
        opening = (DOCS / name).read_text("utf-8").partition(MARK)[0]
        (DOCS / name).write_text(f"{opening}{MARK}\n{text}", "utf-8")


if __name__ == "__main__":
    main()
