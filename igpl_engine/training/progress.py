"""What a training run reports while it goes. Nothing here imports torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    step: int
    epoch: float
    fraction: float  # of the steps or of the time budget, whichever is further on
    seconds: float
    training_rmse: float | None  # on the data's scale, since the last report; None while no rating is learned
    validation_rmse: float | None = None  # where it was measured at this step

    @property
    def seconds_left(self) -> float:
        return self.seconds * (1 - self.fraction) / max(self.fraction, 0.01)
