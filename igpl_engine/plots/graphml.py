"""A whole subgraph as GraphML, for Gephi, Cytoscape or networkx."""

import io
import re

import networkx

from igpl_engine.core.columns import TITLE
from igpl_engine.recommend.subgraph import Subgraph

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_graphml(subgraph: Subgraph) -> bytes:
    """Nodes carry kind, id, title, label and hop, and edges their rating."""
    graph = subgraph.to_networkx()
    if subgraph.true_rating is not None:
        graph.graph["true_rating"] = subgraph.true_rating
    for _, node in graph.nodes(data=True):
        node.update({field: _NOT_XML.sub("\ufffd", node[field]) for field in ("id", TITLE)})
    file = io.BytesIO()
    networkx.write_graphml(graph, file)
    return file.getvalue()
