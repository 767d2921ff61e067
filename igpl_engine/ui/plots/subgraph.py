"""The drawings of a pair: its subgraph or, for an item that nobody has had, what links it to the history."""

from typing import Any

import pandas as pd

from igpl_engine.core.columns import EFFECT, ITEM, RATING, TITLE, USER
from igpl_engine.recommend.influence import THE_ITEM, THE_USER, Part
from igpl_engine.recommend.subgraph import IN_SAMPLE, Subgraph
from igpl_engine.ui.plots import theme
from igpl_engine.ui.plots.drawing import FAINT, OTHERS, PLAIN, STRONG, Drawing, Edge, Node, draw
from igpl_engine.ui.words import item_name

_LONGEST_TOOLTIP = 300


def draw_subgraph(part: Part, *, labels: bool = False, items: str = "items", what_if: str = "") -> Drawing:
    """`labels` writes each node's label in it, and `items` is what to call them.

    `what_if` says how the history differs from the real one.
    """
    whole, names = part.whole, names_of(part.nodes)
    on_paths = {
        edge
        for path in part.paths
        for edge in ((THE_USER, path.item), (path.person, path.item), (path.person, THE_ITEM))
    }
    prominent = {THE_USER, THE_ITEM, *(row for edge in on_paths for row in edge)}
    nodes = {
        row: Node(
            names[row],
            node["kind"] == ITEM,
            "\n".join([names[row], *_facts(node, names[THE_USER], items, labels, whole.has_ratings)]),
            row in prominent,
            str(node["label"]) * labels,
        )
        for row, node in part.nodes.to_dict("index").items()
    }
    colours = theme.edge_colours(part.edges[RATING].to_numpy(), whole)
    edges = [
        Edge(
            user,
            item,
            colour,
            _event(names[user], names[item], rating if whole.has_ratings else None),
            _weight(user, item, on_paths),
        )
        for (user, item, rating), colour in zip(
            part.edges[[USER, ITEM, RATING]].itertuples(index=False), colours, strict=True
        )
    ]
    texts = _texts(whole, part.coverage(items), what_if)
    return draw(
        nodes, edges, whole.scale, sides=["People", items], paths=bool(part.paths), labels=labels, **texts
    )


def draw_ties(pair: Subgraph, ties: pd.DataFrame, *, sides: list[str], what_if: str = "") -> Drawing:
    """`ties` is the pair's `Recommender.ties`. What items share, such as a director, goes on the left."""
    user, target = names_of(pair.nodes[:2]).values()
    nodes = {THE_USER: Node(user, False, user), THE_ITEM: Node(target, True, target)}
    keys: dict[tuple[bool, str], int] = {}
    edges: dict[tuple[int, int], Edge] = {}

    def node(name: str, item: str = "") -> int:
        key = keys.setdefault((bool(item), item or name), len(nodes))
        name = theme.shortened(item_name(item, name), _LONGEST_TOOLTIP)
        nodes[key] = Node(name, bool(item), name)
        return key

    def link(value: int, item: int, column: str) -> None:
        edges.setdefault(
            (value, item),
            Edge(value, item, OTHERS, f"{nodes[item].name}, {column}: {nodes[value].name}", PLAIN),
        )

    for tie in ties.to_dict("records"):
        liked, value, column = node(tie[TITLE], tie[ITEM]), node(tie["value"]), tie["column"]
        rating = tie[RATING] if pair.has_ratings and pd.notna(tie[RATING]) else None
        colour = theme.BLUE if rating is None else theme.rating_colours([rating], pair.scale)[0]
        edges[THE_USER, liked] = Edge(THE_USER, liked, colour, _event(user, nodes[liked].name, rating), PLAIN)
        link(value, liked, column)
        if tie["via_item"]:
            link(value, via := node(tie["via_title"], tie["via_item"]), column)
            value, column = node(tie["via_value"]), tie["via_column"]
            link(value, via, column)
        link(value, THE_ITEM, column)
    texts = _texts(pair, f"What links {target} to the history.", what_if)
    return draw(nodes, list(edges.values()), pair.scale, sides=sides, **texts)


def names_of(nodes: pd.DataFrame) -> dict[int, str]:
    return {
        row: theme.shortened(item_name(id_, title), _LONGEST_TOOLTIP)
        for row, id_, title in nodes[["id", TITLE]].itertuples()
    }


def _texts(pair: Subgraph, summary: str, what_if: str) -> dict[str, Any]:
    predicted = "" if pd.isna(pair.predicted_rating) else f"Predicted rating: {pair.predicted_rating:.2f}. "
    title = " and ".join(names_of(pair.nodes[:2]).values()) + " (hypothetical)" * bool(what_if)
    return {
        "title": title,
        "what_if": what_if,
        "has_ratings": pair.has_ratings,
        "summary": predicted + summary,
    }


def _event(user: str, item: str, rating: float | None) -> str:
    return f"{user} had {item}" if rating is None else f"{user} rated {item}: {rating:g}"


def _facts(node: dict[str, Any], user: str, items: str, labels: bool, has_ratings: bool) -> list[str]:
    facts = []
    if pd.notna(node.get(EFFECT)):
        facts.append(f"Its effect on the score: {node[EFFECT]:+.3f}")
    if pd.notna(node.get("shared")):
        other = "you" if user == "You" else user
        alike = f", and rated {node['alike']:.0f} of them alike" if has_ratings else ""
        facts.append(f"Has {node['shared']:.0f} of the same {items} as {other}{alike}")
    if not node[IN_SAMPLE]:
        facts.append("Outside the network's sample, and drawn for a path")
    if labels:
        facts.append(f"Id {theme.shortened(node['id'], 80)}, label {node['label']}, hop {node['hop']}")
    return facts


def _weight(user: int, item: int, on_paths: set[tuple[int, int]]) -> int:
    return STRONG if (user, item) in on_paths else PLAIN if user == THE_USER or item == THE_ITEM else FAINT
