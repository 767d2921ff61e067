"""Which part of a subgraph to show: the person's ratings by exact effect, other people by agreement."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from igpl_engine.core.columns import EFFECT, ITEM, RATING, USER
from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.rating_graph import as_typed, graph_of
from igpl_engine.recommend.subgraph import IN_SAMPLE, NEW_USER_ID, Subgraph, name_nodes, raters_of
from igpl_engine.recommend.wording import feelings

THE_USER, THE_ITEM = 0, 1  # the targets' rows in a subgraph's nodes
ALIKE = 0.25  # two ratings agree when they are at most this share of the scale apart
_DOUBT = 2  # so that one rating in common counts for less than many


@dataclass(frozen=True)
class Path:
    """The user - an item they rated - someone who rated it alike - the target item.

    That someone liked the target if the item's effect is positive, and disliked it if it is negative.
    """

    item: int  # rows of the subgraph's nodes
    person: int
    effect: float
    own_rating: float
    their_rating: float  # of `item`
    their_verdict: float  # their rating of the target


@dataclass(frozen=True, eq=False)
class Part:
    """Some of a subgraph's nodes and every edge between them. Both keep their rows as their index."""

    whole: Subgraph
    nodes: pd.DataFrame  # in the order to draw them, with effect, shared and alike where they are known
    edges: pd.DataFrame
    paths: tuple[Path, ...] = ()
    path_count: int = 0  # of all that join the user to the item in three steps, in the whole subgraph

    def coverage(self, items: str = "items") -> str:
        """A sentence on what is drawn and what is left out."""
        (users, things, ratings), (all_users, all_things, all_ratings) = _sizes(self), _sizes(self.whole)
        left_out = len(self.whole.nodes) - len(self.nodes)
        links = "ratings" if self.whole.has_ratings else "links"
        if not left_out:
            whole = "sample" if self.whole.sampled_from else "subgraph"
            words = (
                f"The whole {whole} is drawn. People: {users:,}; {items}: {things:,}; {links}: {ratings:,}."
            )
            return words + self._sampling(items)
        return (
            f"Drawn: {users:,} of {all_users:,} people, {things:,} of {all_things:,} {items} and "
            f"{ratings:,} of {all_ratings:,} {links}. Left out: {left_out:,} nodes."
        ) + self._sampling(items)

    def _sampling(self, items: str) -> str:
        if self.whole.sampled_from is None:
            return ""
        nodes, (all_users, all_things) = self.whole.nodes, self.whole.sampled_from
        users, things = (int((nodes[IN_SAMPLE] & (nodes["label"] == label)).sum()) for label in (2, 3))
        shares = [f"{users:,} of its {all_users:,} people"] * (users < all_users)
        shares += [f"{things:,} of the history's {all_things:,} {items}"] * (things < all_things)
        words = f" The subgraph is a sample: {' and '.join(shares) or 'its further hops are cut'}."
        added = (~nodes[IN_SAMPLE]).sum()
        return words + f" Nodes added from outside it, to keep the paths: {added:,}." * bool(added)


def with_paths(subgraph: Subgraph, dataset: Dataset, reasons: pd.DataFrame) -> Subgraph:
    """The subgraph, with a path from the whole graph through each of the `reasons` whose paths it lost.

    Signals read the whole graph, so a reason can rest on people whom the network's sample passed over.
    """
    if subgraph.sampled_from is None:
        return subgraph
    graph, nodes, scale = graph_of(dataset), subgraph.nodes, subgraph.scale
    is_item = (nodes["kind"] == ITEM).to_numpy()
    places = np.where(
        is_item, *(ids.get_indexer(nodes["id"]) for ids in (dataset.item_ids, dataset.user_ids))
    )
    places[THE_USER] = -1 if nodes["id"][THE_USER] == NEW_USER_ID else places[THE_USER]
    rows = {key: row for row, key in enumerate(zip(is_item.tolist(), places.tolist(), strict=True))}
    verdicts = raters_of(graph, places[THE_ITEM]).drop(places[THE_USER], errors="ignore")
    own = reasons.dropna(subset=RATING) if subgraph.has_ratings else reasons.assign(**{RATING: 1.0})
    ratings = dict(zip(dataset.item_ids.get_indexer(own[ITEM]).tolist(), own[RATING], strict=True))
    for (item, rating), effect in zip(ratings.items(), own[EFFECT], strict=True):
        theirs = raters_of(graph, item)
        theirs = theirs[theirs.index.isin(verdicts.index)]
        if len(theirs) and item != places[THE_ITEM]:
            gaps = (theirs - rating).abs() / (scale.high - scale.low)
            tells = (gaps <= ALIKE + 1e-6) & (_leanings(verdicts[theirs.index], subgraph) * effect > 0)
            person = (4 * tells + 2 * theirs.index.isin(places[~is_item]) - gaps).idxmax()
            for key in (True, item), (False, int(person)):
                rows.setdefault(key, len(rows))
    if not (added := list(rows)[len(nodes) :]):
        return subgraph

    edges = []
    for (is_thing, place), row in zip(added, range(len(nodes), len(rows)), strict=True):
        if is_thing:
            edges.append((THE_USER, row, ratings[place]))
            theirs = raters_of(graph, place)
            theirs = theirs[theirs.index.isin(places[1:][~is_item[1:]])]
            edges += [(rows[False, user], row, rating) for user, rating in theirs.items()]
        else:
            history = graph.history(place)
            events = zip(history.items.tolist(), history.ratings, strict=True)
            edges += [(row, rows[True, item], rating) for item, rating in events if (True, item) in rows]
    more_edges = pd.DataFrame(edges, columns=[USER, ITEM, RATING])
    more_edges[RATING] = as_typed(more_edges[RATING].to_numpy(np.float32))
    kinds, numbers = np.array(added).T
    more_nodes = name_nodes(2 + kinds, dataset, numbers, "").assign(**{IN_SAMPLE: False})
    return replace(
        subgraph,
        nodes=pd.concat([nodes, more_nodes], ignore_index=True),
        edges=pd.concat([subgraph.edges, more_edges], ignore_index=True),
    )


def influential_part(subgraph: Subgraph, reasons: pd.DataFrame, most: int = 12, paths: int = 3) -> Part:
    """At most `most` users and items of the first hop and half as many of each further one.

    `reasons` is the pair's `Recommender.explain`. Its effects are the model's own. People are ranked by
    how well they agree with the user, which is a guide to their weight and no measurement of it.
    """
    nodes, edges = subgraph.nodes.copy(), subgraph.edges
    effects = nodes["id"].map(reasons.set_index(ITEM)[EFFECT]).astype(float)
    nodes[EFFECT] = effects.where(nodes["kind"] == ITEM)
    links = _links(subgraph)
    by_person = links.groupby(USER)
    nodes["shared"], nodes["alike"] = by_person.size(), by_person["alike"].sum()
    agreement = by_person["closeness"].sum() / np.sqrt(by_person.size() + _DOUBT)
    found = _paths(subgraph, nodes[EFFECT], links, agreement, min(paths, most))

    kept = [THE_USER, THE_ITEM]
    leaders = ([path.person for path in found], [path.item for path in found])
    for label in sorted(set(nodes["label"]) - {THE_USER, THE_ITEM}):
        hop, side = divmod(label, 2)
        near, far = (ITEM, USER) if side else (USER, ITEM)
        rows = nodes.index[nodes["label"] == label]
        ties = edges.loc[edges[far].isin(kept), near].value_counts()
        weight = nodes[EFFECT].abs() if side else agreement
        ranked = pd.DataFrame({"weight": weight.reindex(rows), "ties": ties.reindex(rows)}, index=rows)
        if hop == 1:  # those with no weight, untried or with nothing in common, come last
            order = ranked.sort_values(["weight", "ties"], ascending=False).index
            kept += list(dict.fromkeys([*leaders[side], *order]))[:most]
        else:  # a node with no edge to the drawing would only float in it
            kept += list(ranked["ties"].dropna().nlargest(max(most // 2, 1)).index)
    count = int(links[USER].isin(_verdicts(subgraph).index).sum())
    return replace(_part(subgraph, nodes, kept), paths=found, path_count=count)


def typical_part(subgraph: Subgraph, most: int) -> Part:
    """At most `most` users and items of the first hop, in order of their rating and with the same mix."""
    kept = [THE_USER, THE_ITEM]
    for ratings in (_verdicts(subgraph), _own_ratings(subgraph)):
        order = ratings.sort_values(ascending=False, kind="stable").index
        count = min(most, len(order))
        kept += list(order[((np.arange(count) + 0.5) * len(order) / max(count, 1)).astype(int)])
    return _part(subgraph, subgraph.nodes, kept)


def _part(subgraph: Subgraph, nodes: pd.DataFrame, kept: list[int]) -> Part:
    edges = subgraph.edges
    return Part(subgraph, nodes.loc[kept], edges[edges[USER].isin(kept) & edges[ITEM].isin(kept)])


def _own_ratings(subgraph: Subgraph) -> pd.Series:
    return subgraph.edges[subgraph.edges[USER] == THE_USER].set_index(ITEM)[RATING]


def _verdicts(subgraph: Subgraph) -> pd.Series:
    return subgraph.edges[subgraph.edges[ITEM] == THE_ITEM].set_index(USER)[RATING]


def _links(subgraph: Subgraph) -> pd.DataFrame:
    """Others' ratings of the user's items, with their closeness to the user's: 1 if equal, down to -1."""
    edges, own = subgraph.edges, _own_ratings(subgraph)
    links = edges[edges[ITEM].isin(own.index) & (edges[USER] != THE_USER)]
    gap = np.abs(links[RATING].to_numpy() - own.loc[links[ITEM]].to_numpy())
    closeness = 1 - gap / (ALIKE * (subgraph.scale.high - subgraph.scale.low))
    return links.assign(closeness=closeness.clip(-1), alike=closeness > -1e-9)


def _paths(
    subgraph: Subgraph, effects: pd.Series, links: pd.DataFrame, agreement: pd.Series, count: int
) -> tuple[Path, ...]:
    """One path through each of the items with the largest effects, by a new person where there is one."""
    own, verdicts = _own_ratings(subgraph), _verdicts(subgraph)
    bridges = links[links["alike"] & links[USER].isin(verdicts.index)]
    leanings = _leanings(verdicts.loc[bridges[USER]], subgraph)
    bridges = bridges[leanings * effects.loc[bridges[ITEM]].to_numpy() > 0]
    strengths = effects.abs()[effects.index.isin(bridges[ITEM])]
    found: list[Path] = []
    for item in strengths.nlargest(count).index:
        ratings = bridges[bridges[ITEM] == item].set_index(USER)[RATING]
        fresh = ratings.index.difference([path.person for path in found])
        person = agreement.loc[fresh if len(fresh) else ratings.index].idxmax()
        figures = effects[item], own[item], ratings[person], verdicts[person]
        found.append(Path(int(item), int(person), *map(float, figures)))
    return tuple(found)


def _leanings(verdicts: pd.Series, subgraph: Subgraph) -> np.ndarray:
    return feelings(verdicts, subgraph.scale) if subgraph.has_ratings else np.ones(len(verdicts))


def _sizes(graph: Part | Subgraph) -> tuple[int, int, int]:
    users = int((graph.nodes["kind"] == USER).sum())
    return users, len(graph.nodes) - users, len(graph.edges)
