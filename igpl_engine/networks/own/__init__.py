"""A researcher's own torch-geometric network, and subgraphs as it reads them. Nothing here imports torch."""

from igpl_engine.networks.architecture import Architecture

PREFIX = "own:"  # then the class's name. A checkpoint holds that name and no code.


def own_architecture(class_name: str) -> Architecture:
    return Architecture(
        PREFIX + class_name,
        class_name,
        f"{__name__}.network:OwnNetwork",
        recipe={"epochs": 10, "learning_rate": 0.003},
        settings=frozenset({"hops", "edge_dropout"}),
    )
