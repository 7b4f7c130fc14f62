"""One recurrent layer over packed clips: our kernels on the CPU, cuDNN on a GPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from paravox.models.networks import cells
from paravox.models.networks.batches import Packing


class Recurrent(nn.Module):
    """A layer of LSTM or GRU cells. `layer` holds the weights, under PyTorch's names."""

    def __init__(self, cell: str, width: int, size: int, *, bidirectional: bool = False) -> None:
        super().__init__()
        kind = {"lstm": nn.LSTM, "gru": nn.GRU}[cell]
        self.layer = kind(width, size, bidirectional=bidirectional)

    def forward(self, rows: Tensor, packing: Packing, start: Tensor | None = None) -> Tensor:
        """Map (rows, width) to (rows, directions × size), from the (clips, size) state `start`."""
        if start is None:
            start = rows.new_zeros(len(packing.lengths), self.layer.hidden_size)
        else:
            start = start[packing.longest_first]
        run = self.by_kernels if rows.is_cpu else self.by_torch
        return run(rows, packing, start)

    def by_torch(self, rows: Tensor, packing: Packing, start: Tensor) -> Tensor:
        state = torch.stack([start] * len(self.layer.all_weights))
        states = (state, torch.zeros_like(state)) if isinstance(self.layer, nn.LSTM) else state
        return self.layer(PackedSequence(rows, torch.as_tensor(packing.counts)), states)[0].data

    def by_kernels(self, rows: Tensor, packing: Packing, start: Tensor) -> Tensor:
        direction = _Lstm if isinstance(self.layer, nn.LSTM) else _Gru
        steps = np.column_stack([packing.firsts, packing.counts])
        outputs = [
            direction.apply(order, rows, start, *weights)
            for order, weights in zip(
                (steps, steps[::-1].copy()), self.layer.all_weights, strict=False
            )
        ]
        return torch.cat(outputs, dim=1) if self.layer.bidirectional else outputs[0]


class _Lstm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, steps: np.ndarray, rows: Tensor, start: Tensor, *weights: Tensor
    ) -> Tensor:
        w_input, w_state, b_input, b_state = weights
        gates = rows @ w_input.T
        outputs, *kept = cells.lstm_forward(
            steps, *_arrays(gates, w_state.T, b_input + b_state, start)
        )
        ctx.steps = steps
        ctx.save_for_backward(rows, w_input, w_state, gates, *map(torch.from_numpy, kept))
        return torch.from_numpy(outputs)

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        rows, w_input, w_state, gates, states, memories = ctx.saved_tensors
        d_start = cells.lstm_backward(ctx.steps, *_arrays(gates, w_state, memories, d_outputs))
        d_rows = gates @ w_input if ctx.needs_input_grad[1] else None
        d_bias = gates.sum(0)
        d_weights = gates.T @ rows, gates.T @ states, d_bias, d_bias.clone()
        return None, d_rows, torch.from_numpy(d_start), *d_weights


class _Gru(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, steps: np.ndarray, rows: Tensor, start: Tensor, *weights: Tensor
    ) -> Tensor:
        w_input, w_state, b_input, b_state = weights
        gates = torch.addmm(b_input, rows, w_input.T)
        outputs, *kept = cells.gru_forward(steps, *_arrays(gates, w_state.T, b_state, start))
        ctx.steps = steps
        ctx.save_for_backward(rows, w_input, w_state, gates, *map(torch.from_numpy, kept))
        return torch.from_numpy(outputs)

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        rows, w_input, w_state, gates, states, fed_back = ctx.saved_tensors
        d_start = cells.gru_backward(
            ctx.steps, *_arrays(gates, w_state, states, fed_back, d_outputs)
        )
        d_rows = gates @ w_input if ctx.needs_input_grad[1] else None
        d_weights = gates.T @ rows, fed_back.T @ states, gates.sum(0), fed_back.sum(0)
        return None, d_rows, torch.from_numpy(d_start), *d_weights


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    """Return contiguous arrays, which share the memory of tensors that are contiguous already."""
    return [tensor.detach().contiguous().numpy() for tensor in tensors]
