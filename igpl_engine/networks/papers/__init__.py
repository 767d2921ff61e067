"""IGPL and IGMC (Zhang and Chen): their settings and recipes. Nothing here imports torch."""

from typing import Any, Literal

from pydantic import Field

from igpl_engine.networks.architecture import Architecture, LabelledDesign


class PapersDesign(LabelledDesign):
    depth: int = Field(default=4, ge=1, le=16, description="Graph layers")
    width: int = Field(default=32, ge=1, le=512, description="Channels of a layer")
    layer: Literal["rgcn", "gcn"] = Field(default="rgcn", description="R-GCN, or a GCN that ignores ratings")
    aggregation: Literal["sum", "mean"] = Field(
        default="sum", description="How R-GCN joins a relation's neighbours"
    )
    readout: Literal["sort", "sum", "target"] = Field(
        default="target", description="How nodes become one vector"
    )

    @property
    def kind(self) -> Architecture:
        return IGMC if self.architecture == IGMC.name else IGPL


_NETWORK = f"{__name__}.network:RelationalNetwork"
_LENGTH = {"epochs": 10, "min_steps": 2000}
_PUBLISHED = {"schedule": "constant", "learning_rate": 0.001, "validation": 0, "cap": None, "epochs": 40}


def _is_movielens(dataset: str) -> bool:
    """The papers have one recipe for ML-100K, and one for the other benchmarks."""
    return dataset.startswith("ml-") or dataset == "bundled"


def _published_igmc(dataset: str) -> dict[str, Any]:
    if _is_movielens(dataset):
        return _PUBLISHED | {"cap": 200, "epochs": 80, "slow_after": 50, "averaged_epochs": (50, 60, 70, 80)}
    return _PUBLISHED | {"averaged_epochs": (10, 20, 30, 40)}


def _published_igpl(dataset: str) -> dict[str, Any]:
    return _PUBLISHED | ({"cap": 100, "epochs": 60, "slow_after": 50} if _is_movielens(dataset) else {})


IGMC = Architecture(
    "igmc",
    "IGMC",
    PapersDesign,
    _NETWORK,
    recipe=_LENGTH | {"learning_rate": 0.003, "edge_dropout": 0.2, "rating_penalty": 0.001},
    holds_out_by_seed=True,
    paper=_published_igmc,
)
IGPL = Architecture(
    "igpl",
    "IGPL",
    PapersDesign,
    _NETWORK,
    recipe=_LENGTH | {"learning_rate": 0.002, "readout": "sort"},
    holds_out_by_seed=True,
    paper=_published_igpl,
)
