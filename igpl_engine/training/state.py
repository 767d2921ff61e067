"""A training run's state between steps, and the file that lets it resume."""

import json
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Generic, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from igpl_engine.errors import Cancelled, IgplError
from igpl_engine.networks.dense import is_compiled
from igpl_engine.networks.upgrades import without_ignored
from igpl_engine.runtime.writing import write_whole
from igpl_engine.training.adamw import BETAS, EPSILON, adamw
from igpl_engine.training.recipe import Schedule

_FORMAT_VERSION = 2

Module = TypeVar("Module", bound=nn.Module)


class RunState(Generic[Module]):
    """The network's parameters are views of one flat vector, so an update is a single operation.

    With a `path`, the run goes on from that file if it exists, and saves itself there.
    """

    def __init__(self, network: Module, recipe: Schedule, fingerprint: str, path: Path | None = None) -> None:
        self.network, self.recipe, self.path = network, recipe, path
        self.parameters, self.buffers = _learned(network), dict(network.named_buffers())
        if not self.parameters:
            raise IgplError("This network has no parameters to learn. Give it a layer.")
        self.weights = parameters_to_vector(self.parameters).detach()
        vector_to_parameters(self.weights, self.parameters)
        # Kept alive, as torch deadlocks if one thread makes such a node while another asks for it.
        self._accumulators = [torch.autograd.graph.get_gradient_edge(one) for one in self.parameters]
        self.moments = torch.zeros(2, len(self.weights)).to(self.weights)
        self.snapshots: list[Tensor] = []
        self.step, self.seconds = 0, 0.0
        self._fingerprint = fingerprint
        if path and path.exists():
            self._restore(path)

    def update(self, gradient: Tensor, learning_rate: float) -> None:
        """One AdamW step. torch.optim would import its compiler for this, which takes seconds."""
        self.step += 1
        if is_compiled(self.weights):
            arrays = (part.numpy() for part in (self.weights, gradient, self.moments))
            adamw(*arrays, learning_rate, float(self.recipe.weight_decay), self.step)
            return
        (mean, square), (first, second) = self.moments, (1 - beta**self.step for beta in BETAS)
        mean.lerp_(gradient, 1 - BETAS[0])
        square.mul_(BETAS[1]).addcmul_(gradient, gradient, value=1 - BETAS[1])
        self.weights.mul_(1 - learning_rate * self.recipe.weight_decay)
        self.weights.addcdiv_(mean, (square / second).sqrt_().add_(EPSILON), value=-learning_rate / first)

    def finished_networks(self) -> tuple[Module, ...]:
        """A network on the CPU for each snapshot, and one for the final weights."""
        networks = []
        for weights in [*self.snapshots, self.weights]:
            networks.append(deepcopy(self.network).cpu())
            vector_to_parameters(weights.to("cpu", copy=True), _learned(networks[-1]))
        return tuple(networks)

    def stop_if_asked(self, should_stop: Callable[[], bool] | None) -> None:
        if should_stop and should_stop():
            self.save_if_possible()
            raise Cancelled("Training was cancelled.")

    def save_if_possible(self) -> None:
        """A full disk must not end a run. Its last save stays whole, and there may be room by its end."""
        with suppress(IgplError):
            self._save()

    def forget(self) -> None:
        """Delete the saved run, once its model is safe."""
        if self.path:
            self.path.unlink(missing_ok=True)

    def _save(self) -> None:
        if not self.path:
            return
        tensors = {f"buffer.{name}": value.cpu().clone() for name, value in self.network.named_buffers()}
        tensors["rows"] = torch.stack([self.weights, *self.moments, *self.snapshots]).cpu()
        identity = [_FORMAT_VERSION, self._fingerprint, self.recipe.model_dump(mode="json")]
        metadata = {"identity": json.dumps(identity), "position": json.dumps([self.step, self.seconds])}
        write_whole(self.path, save(tensors, metadata))

    def _restore(self, path: Path) -> None:
        try:
            with safe_open(path, "pt") as file:
                metadata, rows = file.metadata(), file.get_tensor("rows").to(self.weights.device, copy=True)
                version, fingerprint, recipe = json.loads(metadata["identity"])
                if version > _FORMAT_VERSION:
                    raise IgplError(f"{path} was saved by a newer IGPL Explorer. Upgrade to resume it.")
                recipe = without_ignored(recipe) if version == 1 else recipe
                same_kind = type(self.recipe).model_fields.keys() >= recipe.keys()
                if not same_kind or (fingerprint, type(self.recipe)(**recipe)) != (
                    self._fingerprint,
                    self.recipe,
                ):
                    raise IgplError(
                        f"{path} is from a training with other data or settings. "
                        "Repeat those to resume it, or delete the file to start afresh."
                    )
                for name, value in self.buffers.items():
                    value.copy_(file.get_tensor(f"buffer.{name}"))
            self.step, self.seconds = json.loads(metadata["position"])
            self.weights.copy_(rows[0])
            self.moments, self.snapshots = rows[1:3], list(rows[3:])
        except (SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError):
            raise IgplError(f"{path} is not a saved training. Delete it, or name another file.") from None


def _learned(network: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in network.parameters() if parameter.requires_grad]
