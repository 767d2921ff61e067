"""The checkpoint that a service was started with, which may be replaced while it runs."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from igpl_engine.networks.model import Model


class ModelFile:
    """Make it before the model is loaded, so that no change in between is missed."""

    def __init__(self, path: Path) -> None:
        self.path, self.problem = path, ""  # why the file's present content does not serve
        self._stamp = self._look()

    def changed(self) -> "Model | None":
        """The new model, once. A damaged file raises once, and is tried again when it changes."""
        from igpl_engine.networks.checkpoint import load_model

        stamp = self._look()
        if stamp in (None, self._stamp):
            return None
        self._stamp, self.problem = stamp, ""
        return load_model(self.path)

    def _look(self) -> tuple[int, ...] | None:
        with suppress(OSError):
            status = self.path.stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None
