"""Blocks of ratings on their way to the device, and as the matrices that a layer multiplies by."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from igpl_engine.graph.blocks import Blocks, Subgraphs, group_by_size, pad

# One more group costs about as much as this many cells: a GPU spends its time on starting operations.
_OVERHEAD_ON_CPU, _OVERHEAD_ON_GPU = 20_000, 2_000_000


class Group(NamedTuple):
    """`Blocks`, on the device but for the rows by which features are looked up."""

    members: Tensor
    cells: Tensor
    labels: Tensor
    catalogue_rows: np.ndarray


class Neighbours(NamedTuple):
    """The weight with which each node hears each node of the other side, in each relation."""

    of_users: Tensor  # [subgraphs, users, relations, items]
    of_items: Tensor  # [subgraphs, items, relations, users]

    @classmethod
    def of(cls, cells: Tensor, relations: int, dtype: torch.dtype) -> "Neighbours":
        """1 where there is an edge. With one relation, every rating counts as that one."""
        kinds = torch.arange(1, relations + 1, dtype=torch.uint8, device=cells.device)[:, None]
        cells = cells.clamp(max=1) if relations == 1 else cells
        return cls(
            *((side[:, :, None] == kinds).to(dtype) for side in (cells[:, 0], cells[:, -1].mT.contiguous()))
        )

    def averaging(self) -> "Neighbours":
        """Each relation's weights add up to 1."""
        return Neighbours(*(side.div_(side.sum(3, keepdim=True).clamp_(min=1)) for side in self))

    def degrees(self) -> Tensor:
        """[subgraphs, nodes, 1]"""
        return torch.cat([side.sum((2, 3)) for side in self], 1)[..., None]

    def sums(self, x: Tensor) -> Tensor:
        """From [subgraphs, nodes, channels] to [subgraphs, nodes, relations × channels]."""
        users, items = x.split([self.of_users.shape[1], self.of_items.shape[1]], 1)
        sums = [torch.bmm(self.of_users.flatten(1, 2), items), torch.bmm(self.of_items.flatten(1, 2), users)]
        return torch.cat(sums, 1).view(*x.shape[:2], -1)


def send(subgraphs: Subgraphs, directions: int, device: torch.device) -> list[Group]:
    """Pad the subgraphs straight into pinned memory, and start copying that. Nothing waits for the copy."""
    groups, is_pinned = [], device.type == "cuda"
    for members in group_by_size(
        subgraphs.sizes, _OVERHEAD_ON_CPU if device.type == "cpu" else _OVERHEAD_ON_GPU
    ):
        count, (users, items) = len(members), subgraphs.sizes[members].max(0).tolist()
        buffers = [
            torch.empty(shape, dtype=dtype, pin_memory=is_pinned)
            for shape, dtype in (
                ((count,), torch.int64),
                ((count, directions, users, items), torch.uint8),
                ((count, users + items), torch.uint8),
            )
        ]
        rows = np.full((count, users + items), -1, np.int32)
        blocks = Blocks(buffers[0].numpy(), buffers[1].numpy(), buffers[2].numpy(), rows)
        blocks.members[:], blocks.cells[:], blocks.labels[:] = members, 0, 0
        pad(subgraphs, blocks)
        sent = [buffer.to(device, non_blocking=True) for buffer in buffers]
        groups.append(Group(sent[0], sent[1], sent[2], rows))
    return groups
