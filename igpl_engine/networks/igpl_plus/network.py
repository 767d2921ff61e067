"""IGPL+: context nodes exchange messages, and then each side votes with learned weights."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn

from igpl_engine.graph import context
from igpl_engine.graph.context import (
    FEATURES,
    SUMMARY,
    UNRATED_CONTEXT,
    WHOLE_CONTEXT,
    ContextBatch,
    context_batch,
)
from igpl_engine.graph.enclosing import NO_CAP, Reach, most_nodes
from igpl_engine.graph.rating_graph import Pairs, RatingGraph
from igpl_engine.networks.dense import dense, through
from igpl_engine.networks.igpl_plus import IgplPlusDesign
from igpl_engine.networks.igpl_plus.exchange import exchange
from igpl_engine.networks.igpl_plus.neighbour_sums import MESSAGE
from igpl_engine.networks.kernels.dense import SILU
from igpl_engine.networks.network import (
    CORRECTION,
    EVIDENCE,
    RATING,
    Network,
    Noise,
    Outputs,
    on_device,
)
from igpl_engine.networks.node_features import rows_of
from igpl_engine.networks.shape import Shape

WATCH, LIKE = "watch", "like"  # logits that the user watches the item, and that they then like it
_HEADS = 8
_HIDDEN = 64
_POOLED = 4 * _HEADS + 2 * SUMMARY
RATING_IN_EVIDENCE, EVIDENCE_WIDTH = _POOLED, _POOLED + 3
_FROM_WHOLE_GRAPH = [
    context.TARGET_SIZE,
    context.MEAN_SIZE,
    context.MEAN_BIAS,
    context.BIAS_TREND,
    context.SIZE_TREND,
]


class IgplPlus(Network):
    """Its RATING is standardised: in standard deviations from the data's mean."""

    design: IgplPlusDesign
    outputs = (RATING, WATCH, LIKE, CORRECTION, EVIDENCE)

    def __init__(self, design: IgplPlusDesign, shape: Shape) -> None:
        super().__init__(design, shape)
        self.reach, self.keep, width = WHOLE_CONTEXT, design.cap or NO_CAP, design.width
        self.embed = nn.Linear(FEATURES + 2 * len(shape.features), width)
        self.send = nn.ModuleList(nn.Linear(width, MESSAGE) for _ in range(design.rounds))
        self.receive = nn.ParameterList(
            torch.empty(MESSAGE, width).uniform_(-0.25, 0.25) for _ in range(design.rounds)
        )
        self.vote = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 2 * _HEADS))
        self.head = nn.Sequential(
            nn.Linear(_POOLED, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, 3),
        )
        self.shortcut = nn.Linear(_POOLED, 3)
        nn.init.zeros_(self.shortcut.weight)

    def reach_in(self, graph: RatingGraph) -> Reach:
        return self.reach if graph.is_rated else UNRATED_CONTEXT

    def node_counts(self, graph: RatingGraph, pairs: Pairs) -> np.ndarray:
        return most_nodes(graph, pairs, Reach(1, self.keep, self.keep))

    def extract(self, graph: RatingGraph, pairs: Pairs, noise: Noise | None = None) -> ContextBatch:
        seed, room = noise.seed if noise else 0, int(self.node_counts(graph, pairs).sum())
        batch = context_batch(
            graph.adjacency, pairs, self.reach_in(graph), seed, room, self.keep, self.design.likeness
        )
        if not self.design.likeness:
            batch.x[:, context.OVERLAP : context.LEFT_OUT] = batch.summaries[:, :, context.MEAN_LIFT :] = 0
        if not self.design.degrees:
            batch.x[:, context.SIZE : context.OVERLAP] = batch.x[:, context.OWN_SIDE :] = 0
            batch.summaries[:, :, _FROM_WHOLE_GRAPH] = 0
        return batch

    def forward(
        self, batch: ContextBatch, features: np.ndarray | None = None, noise: Noise | None = None
    ) -> Outputs:
        like = self.shortcut.weight
        x, damping, summaries = (
            on_device(array, like).to(like.dtype) for array in (batch.x, batch.damping, batch.summaries)
        )
        residual = x[:, context.RESIDUAL, None]
        if features is not None:
            own = rows_of(features, batch.catalogue_rows)
            shared = own * rows_of(features, batch.target_rows)[batch.sides // 2]
            x = torch.cat([x, on_device(own, x), on_device(shared, x)], 1)

        nodes = through(self.embed, x, SILU)
        for index, (send, receive) in enumerate(zip(self.send, self.receive, strict=True)):
            message = through(send, nodes)
            if index == 0:  # own residual × edge residual: how much two people, or two items, agree
                gate = torch.ones_like(message)
                gate[:, MESSAGE // 2 :] = residual
                message = message * gate
            nodes = dense(exchange(message, batch) * damping, receive, nodes, SILU)

        logit, correction = through(self.vote[2], through(self.vote[0], nodes, SILU)).chunk(2, 1)
        weight = (logit.contiguous().clamp(max=12) * self.design.votes).exp()
        sides, empty = on_device(batch.sides, x), x.new_zeros(2 * len(summaries), _HEADS)
        mass = empty.index_add(0, sides, weight) / 8
        total = empty.index_add(0, sides, weight * (residual + correction)) / 8
        votes = torch.cat([total / (mass + 1), (mass + 0.05).log() / 3], 1)
        pooled = torch.cat([votes.view(len(summaries), -1), summaries.flatten(1)], 1)
        offset, watch, liking = (self.head(pooled) + self.shortcut(pooled)).unbind(1)
        rating = offset + summaries[:, :, context.TARGET_BIAS].sum(1)
        evidence = torch.cat([pooled, torch.stack([rating, watch, liking], 1)], 1)
        return {
            RATING: rating,
            WATCH: 3 * watch,
            LIKE: liking + 2 * rating,
            CORRECTION: offset,
            EVIDENCE: evidence,
        }

    def list_scores(self, outputs: Mapping[str, np.ndarray]) -> np.ndarray:
        """The log of "will watch and like"."""
        return outputs[WATCH] - np.logaddexp(0, -outputs[LIKE])

    def rating_units(self, graph: RatingGraph) -> tuple[float, float]:
        return graph.adjacency.mean, graph.adjacency.deviation
