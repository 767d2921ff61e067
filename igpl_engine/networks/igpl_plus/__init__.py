"""IGPL+: its settings and its default recipe. Nothing here imports torch."""

from pydantic import Field

from igpl_engine.networks.architecture import Architecture, Design


class IgplPlusDesign(Design):
    rounds: int = Field(default=2, ge=0, le=8, description="Rounds of messages between context nodes")
    width: int = Field(default=32, ge=4, le=512, description="Channels of a node")
    likeness: bool = Field(
        default=True, description="Count likeness to the targets, and keep the most alike nodes"
    )
    degrees: bool = Field(default=True, description="Tell nodes their degree and bias in the whole graph")
    votes: bool = Field(default=True, description="Weigh each node's vote by a learned weight")
    signals: bool = Field(default=False, description="Order lists by a mixer that adds whole-graph signals")

    @property
    def kind(self) -> Architecture:
        return IGPL_PLUS


IGPL_PLUS = Architecture(
    "igpl-plus",
    "IGPL+",
    IgplPlusDesign,
    f"{__name__}.network:IgplPlus",
    recipe={
        "cap": 96,
        "signals": True,
        "list_examples": 16_000,
        "epochs": 3,
        "min_steps": 600,
        "batch_size": 64,
        "ranking_rows": 8,
        "learning_rate": 0.005,
        "weight_decay": 0.05,
        "gradient_limit": 1.0,
    },
    needs_ratings=False,
)
