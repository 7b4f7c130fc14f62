"""One recurrent layer over packed clips: our kernels on the CPU, cuDNN on a GPU."""

import math
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from paravox.features.batch import FeatureBatch
from paravox.learners.networks import cells
from paravox.learners.networks.batches import Packing, tensor_on

_CUDNN_STEPS = 65_535  # It refuses longer sequences. PyTorch's own cells are slower, but take any.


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
            start = start[tensor_on(rows.device, packing.longest_first)]
        run = self.by_kernels if rows.is_cpu else self.by_torch
        return run(rows, packing, start)

    def by_torch(self, rows: Tensor, packing: Packing, start: Tensor) -> Tensor:
        """Pad the clips, since cuDNN's fastest kernels take no packed ones.

        Padding must follow a clip. So the backward direction reads a copy that is padded in front.
        """
        steps, directions = len(packing.counts), len(self.layer.all_weights)
        clips, columns = len(start), directions * len(start)
        ahead = packing.step * columns + packing.rank[packing.clip]
        behind = ahead + (steps - packing.lengths[packing.clip]) * columns + clips
        places = tensor_on(rows.device, np.stack([ahead, behind][:directions]))
        grid = rows.new_zeros(steps * columns, rows.shape[1])
        grid.index_copy_(0, places.flatten(), rows.repeat(directions, 1))
        state = start.repeat(directions, directions, 1)
        states = (state, torch.zeros_like(state)) if isinstance(self.layer, nn.LSTM) else state
        with torch.backends.cudnn.flags(enabled=False) if steps > _CUDNN_STEPS else nullcontext():
            outputs, _ = self.layer(grid.view(steps, columns, -1), states)
        halves = zip(outputs.flatten(0, 1).chunk(directions, dim=1), places, strict=True)
        return torch.cat([half.index_select(0, own) for half, own in halves], dim=1)

    def by_kernels(self, rows: Tensor, packing: Packing, start: Tensor) -> Tensor:
        size, lstm = self.layer.hidden_size, isinstance(self.layer, nn.LSTM)
        steps = np.column_stack([packing.firsts, packing.counts])
        outputs = []
        for order, weights in zip(
            [steps, steps[::-1].copy()], self.layer.all_weights, strict=False
        ):
            if size % cells.PANEL:
                outputs.append(_Pass.apply(lstm, order, rows, *_filled(start, *weights))[:, :size])
            else:
                outputs.append(_Pass.apply(lstm, order, rows, start, *weights))
        return torch.cat(outputs, dim=1) if self.layer.bidirectional else outputs[0]


class RememberingGru(Recurrent):
    """A GRU layer whose last state must describe a whole clip, `hop` of whose rows make a step.

    From PyTorch's start every cell halves its state at each step, so no gradient reaches a sound
    that a second of quiet follows. These cells start with memories from two steps to a clip.
    """

    def __init__(self, width: int, size: int, hop: int = 1) -> None:
        super().__init__("gru", width, size)
        self.hop = hop

    def initialise(self, x: FeatureBatch, generator: torch.Generator) -> None:
        # A bias of log(n) keeps n / (n + 1) of the state.
        _, keep, _ = self.get_parameter("layer.bias_ih_l0").chunk(3)
        longest = math.ceil(x.lengths.max() / self.hop)
        keep += torch.linspace(0, math.log(longest), len(keep), device=keep.device)


class _Pass(torch.autograd.Function):
    """One direction. All that needs no step-by-step order is left to large matrix products."""

    @staticmethod
    def forward(
        ctx: Any, lstm: bool, steps: np.ndarray, rows: Tensor, start: Tensor, *weights: Tensor
    ) -> Tensor:
        w_input, w_state, *biases = weights
        outputs, states, recalled = (rows.new_empty(len(rows), start.shape[1]) for _ in range(3))
        tape = rows @ w_input.T, states, recalled
        work = _work(len(start), w_state)
        work.state[:] = _array(start)
        bias, arrays = _array(torch.stack(biases)), cells.Tape(*map(_array, [*tape, outputs]))
        cells.forward(lstm, steps, _panels(w_state.T), bias, arrays, work)
        ctx.lstm, ctx.steps, ctx.clips = lstm, steps, len(start)
        ctx.save_for_backward(rows, w_input, w_state, *tape)
        return outputs

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        """It overwrites the tape, so it can run only once for each forward pass."""
        rows, w_input, w_state, *tape = ctx.saved_tensors
        work = _work(ctx.clips, w_state)
        arrays = cells.Tape(*map(_array, [*tape, d_outputs]))
        cells.backward(ctx.lstm, ctx.steps, _panels(w_state), arrays, work)
        d_gates, states, d_recalled = tape
        d_rows = d_gates @ w_input if ctx.needs_input_grad[2] else None
        d_start = torch.from_numpy(work.state if ctx.lstm else work.state + work.carried)
        d_fed_back = [d_gates] if ctx.lstm else [d_gates[:, : -states.shape[1]], d_recalled]
        d_w_state = torch.cat([states.T @ part for part in d_fed_back], dim=1).T
        d_b_input = d_gates.sum(0)
        d_b_state = d_b_input.clone()
        if not ctx.lstm:
            d_b_state[-states.shape[1] :] = d_recalled.sum(0)
        return None, None, d_rows, d_start, (rows.T @ d_gates).T, d_w_state, d_b_input, d_b_state


def _filled(start: Tensor, w_input: Tensor, w_state: Tensor, *biases: Tensor) -> list[Tensor]:
    """Fill the last panel with cells whose weights are 0, and whose outputs therefore are."""
    size = start.shape[1]
    spare = (0, -size % cells.PANEL)
    by_gate = [w_input.T, functional.pad(w_state, spare).T, *biases]
    filled = [functional.pad(one.unflatten(-1, (-1, size)), spare).flatten(-2) for one in by_gate]
    return [functional.pad(start, spare), filled[0].T, filled[1].T, *filled[2:]]


def _work(clips: int, w_state: Tensor) -> cells.Work:
    gates, size = w_state.shape
    return cells.Work(*(torch.zeros(clips, width).numpy() for width in (size, size, gates)))


def _panels(matrix: Tensor) -> np.ndarray:
    return _array(matrix.unflatten(1, (-1, cells.PANEL)).transpose(0, 1))


def _array(tensor: Tensor) -> np.ndarray:
    """Return a contiguous array, which shares the memory of a tensor that is contiguous already."""
    return tensor.detach().contiguous().numpy()
