"""A finished model that could not be saved waits beside the run's file, in room that was set aside for it."""

import os
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile

from igpl_engine.errors import Cancelled, IgplError
from igpl_engine.networks.checkpoint import load_model
from igpl_engine.networks.model import Model
from igpl_engine.training.saved_runs import finished_run
from igpl_engine.training.state import RunState

_BESIDE_WEIGHTS = 2 * 2**20  # bytes for a mixer and the card


class Rescue:
    """Only the network's steps are saved as a run goes, so all later work would be lost with the model."""

    def __init__(self, state: RunState, keep: Callable[[Model], object] | None) -> None:
        self.state, self._keep, self._room = state, keep, ExitStack()
        self.path = finished_run(state.path) if state.path and keep else None
        weakref.finalize(self, self._room.close)
        if self.path:
            size = _BESIDE_WEIGHTS + state.weights.nbytes * (1 + len(state.recipe.averaged_epochs))
            with suppress(OSError):  # the file has no name, so it goes with the process
                self.path.parent.mkdir(parents=True, exist_ok=True)
                room = self._room.enter_context(TemporaryFile(buffering=0, dir=self.path.parent))  # noqa: SIM115
                room.write(os.urandom(size))  # zeros take no room on a disk that compresses

    def waiting(self, own_class: type | None) -> Model | None:
        with suppress(IgplError):  # none, or damaged
            return load_model(self.path, own_class) if self.path else None
        return None

    def keep(self, model: Model) -> Model:
        """Have the model saved, and only then delete the run."""
        self._room.close()
        try:
            if self._keep:
                self._keep(model)
        except Cancelled:
            raise
        except IgplError as error:
            if not self.path or not self.state.path:
                raise
            with suppress(IgplError):
                model.save(self.path)
            if not (self.path.exists() or self.state.path.exists()):
                raise
            raise IgplError(f"{error.message} The run is saved, and the same training resumes it.") from error
        self.state.forget()
        if self.path:
            self.path.unlink(missing_ok=True)
        return model
