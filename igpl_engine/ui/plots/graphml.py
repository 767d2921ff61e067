"""A whole subgraph as GraphML, for Gephi, Cytoscape or networkx."""

import io
import math
import re

import networkx

from igpl_engine.core.columns import RATING, TITLE
from igpl_engine.recommend.subgraph import Subgraph

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_graphml(subgraph: Subgraph, what_if: str = "") -> bytes:
    """Nodes carry kind, id, title, label and hop, and edges any rating. `what_if` marks a made-up one."""
    graph = subgraph.to_networkx()
    if math.isnan(subgraph.predicted_rating):
        del graph.graph["predicted_rating"]
    if not subgraph.has_ratings:
        networkx.remove_edge_attributes(graph, RATING)
    if what_if:
        graph.graph["hypothetical"] = _NOT_XML.sub("\ufffd", what_if)
    if subgraph.true_rating is not None:
        graph.graph["true_rating"] = subgraph.true_rating
    for _, node in graph.nodes(data=True):
        node.update({field: _NOT_XML.sub("\ufffd", node[field]) for field in ("id", TITLE)})
    file = io.BytesIO()
    networkx.write_graphml(graph, file)
    return file.getvalue()
