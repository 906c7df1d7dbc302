"""A character convolution followed by max pooling, as one differentiable step. Needs torch.

Over one-hot symbols a convolution is a sum of table rows, and after the maximum only one position of each filter has
a gradient. On a CPU that makes both passes several times cheaper than `nn.Conv1d`.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel
from samewise.runtime.threads import map_chunks


def convolve_and_pool(tables: Tensor, symbols: Array, offsets: Array) -> Tensor:
    """float32[runs, filters], from tables[window, symbols, filters] and uint8 runs no shorter than the window."""
    if tables.device.type == "cpu":
        return _Compiled.apply(tables, symbols, offsets)  # type: ignore[no-untyped-call]
    return in_plain_torch(tables, symbols, offsets)


def in_plain_torch(tables: Tensor, symbols: Array, offsets: Array) -> Tensor:
    windows = np.diff(offsets) - len(tables) + 1
    # Short runs repeat their last window, which leaves the maximum as it is.
    starts = offsets[:-1, None] + np.minimum(np.arange(windows.max()), windows[:, None] - 1)
    rows = [
        torch.nn.functional.embedding(torch.as_tensor(symbols[starts + shift], device=tables.device).long(), table)
        for shift, table in enumerate(tables)
    ]
    return sum(rows[1:], rows[0]).max(dim=1).values


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, tables: Tensor, symbols: Array, offsets: Array) -> Tensor:
        weights = tables.detach().contiguous().numpy()
        shape = len(offsets) - 1, weights.shape[2]
        pooled, winners = np.empty(shape, np.float32), np.empty(shape, np.int32)

        def run(rows: slice) -> None:
            _forward(
                weights, symbols, offsets[rows.start :], np.empty(shape[1], np.float32), pooled[rows], winners[rows]
            )

        map_chunks(run, shape[0], size=2048, threads=torch.get_num_threads())
        context.saved = weights.shape, symbols, winners
        return torch.from_numpy(pooled)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        shape, symbols, winners = context.saved
        out = np.zeros(shape, np.float32)
        _backward(gradient.contiguous().numpy(), symbols, winners, out)
        return torch.from_numpy(out), None, None


@kernel
def _forward(tables: Array, symbols: Array, offsets: Array, total: Array, pooled: Array, winners: Array) -> None:
    for run in range(len(pooled)):
        best, winner = pooled[run], winners[run]
        best[:] = -1e30
        winner[:] = offsets[run]
        for at in range(offsets[run], offsets[run + 1] - len(tables) + 1):
            total[:] = 0
            for shift in range(len(tables)):
                row = tables[shift, symbols[at + shift]]
                for i in range(len(total)):
                    total[i] += row[i]
            for i in range(len(total)):
                winner[i] = max(winner[i], np.int32(at if total[i] > best[i] else 0))
                best[i] = max(best[i], total[i])


@kernel
def _backward(gradient: Array, symbols: Array, winners: Array, out: Array) -> None:
    for shift in range(len(out)):
        table = out[shift]
        for run in range(len(gradient)):
            for i in range(gradient.shape[1]):
                table[symbols[np.uint64(winners[run, i] + shift)], i] += gradient[run, i]
