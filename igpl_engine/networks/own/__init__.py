"""A researcher's own torch-geometric network, and subgraphs as it reads them. Nothing here imports torch."""

from igpl_engine.networks.architecture import Architecture, LabelledDesign

PREFIX = "own:"  # then the class's name. A checkpoint holds that name and no code.


class OwnDesign(LabelledDesign):
    @property
    def kind(self) -> Architecture:
        return own_architecture(self.architecture.removeprefix(PREFIX))


def own_architecture(class_name: str) -> Architecture:
    return Architecture(
        PREFIX + class_name,
        class_name,
        OwnDesign,
        f"{__name__}.network:OwnNetwork",
        recipe={"epochs": 10, "learning_rate": 0.003},
    )
