"""LSTM and GRU recurrences for the CPU, forwards and backwards, with PyTorch's equations.

A step of a small cell takes less than a microsecond, far less than PyTorch needs to dispatch its
operations or BLAS to repack the weights. Here a whole pass is one call, and a SIMD lane is a cell.

`steps` holds each step's first row and its number of clips, in the order in which the steps are
taken; the longest clips come first. `panels` holds the weights from the state to the gates, or
back. `bias` is that of the input above that of the state. The cells are a multiple of `PANEL`.
"""

from typing import NamedTuple

import numpy as np

from paravox.simd import (
    LANES,
    Lanes,
    Strip,
    helper,
    kernel,
    lanes,
    multiply_add,
    narrow,
    sigmoid,
    tanh,
)

PANEL = 32  # Columns of a product that are summed together, in registers.


class Tape(NamedTuple):
    """What the forward pass leaves for the backward pass, row by row."""

    # First the input's share of each gate, then the gates' values, last that share's gradient.
    gates: np.ndarray
    states: np.ndarray  # The output of the step before.
    # LSTM: the memory of the step before. GRU: the state's share of the candidate, which the
    # backward pass replaces by its gradient.
    recalled: np.ndarray
    outputs: np.ndarray  # The backward pass is given their gradient in their place.


class Work(NamedTuple):
    """What passes from step to step, clip by clip. In a backward pass these are gradients."""

    state: np.ndarray
    carried: np.ndarray  # What bypasses the weights: the LSTM's memory, the GRU's kept state.
    fed_back: np.ndarray  # The state's share of each gate.


@kernel
def forward(
    lstm: bool, steps: np.ndarray, panels: np.ndarray, bias: np.ndarray, tape: Tape, work: Work
) -> None:
    cells = tape.outputs.shape[1]
    input_bias, state_bias = lanes(bias[0]), lanes(bias[1])
    for step in range(len(steps)):
        first, count = steps[step, 0], steps[step, 1]
        _multiply(work.state[:count], panels, work.fed_back)
        # The third gate is the candidate. The GRU's has to wait for its reset gate.
        for clip in range(count):
            gate, fed_back = lanes(tape.gates[first + clip]), lanes(work.fed_back[clip])
            for j in range(0, (4 if lstm else 2) * cells, LANES):
                total = gate[j] + fed_back[j] + (input_bias[j] + state_bias[j])
                gate[j] = tanh(total) if 2 * cells <= j < 3 * cells else sigmoid(total)
        if lstm:
            _lstm_step(first, count, tape, work)
        else:
            _gru_step(first, count, tape, work, bias)


@kernel
def backward(lstm: bool, steps: np.ndarray, panels: np.ndarray, tape: Tape, work: Work) -> None:
    for step in range(len(steps) - 1, -1, -1):
        first, count = steps[step, 0], steps[step, 1]
        if lstm:
            _lstm_step_back(first, count, tape, work)
            _multiply(tape.gates[first : first + count], panels, work.state)
        else:
            _gru_step_back(first, count, tape, work)
            _multiply(work.fed_back[:count], panels, work.state)


@helper
def _lstm_step(first: int, count: int, tape: Tape, work: Work) -> None:
    cells = tape.outputs.shape[1]
    for clip, row in enumerate(range(first, first + count)):
        gate = lanes(tape.gates[row])
        state, memory = lanes(work.state[clip]), lanes(work.carried[clip])
        for j in range(0, cells, LANES):
            admit, keep = gate[j], gate[cells + j]
            candidate, emit = gate[2 * cells + j], gate[3 * cells + j]
            lanes(tape.states[row])[j], lanes(tape.recalled[row])[j] = state[j], memory[j]
            memory[j] = keep * memory[j] + admit * candidate
            lanes(tape.outputs[row])[j] = state[j] = emit * tanh(memory[j])


@helper
def _lstm_step_back(first: int, count: int, tape: Tape, work: Work) -> None:
    cells = tape.outputs.shape[1]
    for clip, row in enumerate(range(first, first + count)):
        gate, memory = lanes(tape.gates[row]), lanes(tape.recalled[row])
        d_state, d_memory = lanes(work.state[clip]), lanes(work.carried[clip])
        for j in range(0, cells, LANES):
            admit, keep = gate[j], gate[cells + j]
            candidate, emit = gate[2 * cells + j], gate[3 * cells + j]
            squashed = tanh(keep * memory[j] + admit * candidate)
            d_output = lanes(tape.outputs[row])[j] + d_state[j]
            d_new = d_memory[j] + d_output * emit * (1 - squashed * squashed)
            gate[j] = d_new * (candidate * admit * (1 - admit))
            gate[cells + j] = d_new * (memory[j] * keep * (1 - keep))
            gate[2 * cells + j] = d_new * (admit * (1 - candidate * candidate))
            gate[3 * cells + j] = squashed * (d_output * emit * (1 - emit))
            d_memory[j] = d_new * keep


@helper
def _gru_step(first: int, count: int, tape: Tape, work: Work, bias: np.ndarray) -> None:
    cells = tape.outputs.shape[1]
    input_bias, state_bias = lanes(bias[0]), lanes(bias[1])
    for clip, row in enumerate(range(first, first + count)):
        gate, fed_back = lanes(tape.gates[row]), lanes(work.fed_back[clip])
        state = lanes(work.state[clip])
        for j in range(0, cells, LANES):
            reset, keep, third = gate[j], gate[cells + j], 2 * cells + j
            recalled = lanes(tape.recalled[row])[j] = fed_back[third] + state_bias[third]
            candidate = gate[third] = tanh(gate[third] + input_bias[third] + reset * recalled)
            lanes(tape.states[row])[j] = state[j]
            lanes(tape.outputs[row])[j] = state[j] = candidate + keep * (state[j] - candidate)


@helper
def _gru_step_back(first: int, count: int, tape: Tape, work: Work) -> None:
    cells = tape.outputs.shape[1]
    for clip, row in enumerate(range(first, first + count)):
        gate, recalled = lanes(tape.gates[row]), lanes(tape.recalled[row])
        d_kept, d_fed_back = lanes(work.carried[clip]), lanes(work.fed_back[clip])
        for j in range(0, cells, LANES):
            second, third = cells + j, 2 * cells + j
            reset, keep, candidate = gate[j], gate[second], gate[third]
            d_output = lanes(tape.outputs[row])[j] + lanes(work.state[clip])[j] + d_kept[j]
            d_candidate = gate[third] = d_output * (1 - keep) * (1 - candidate * candidate)
            change = lanes(tape.states[row])[j] - candidate
            d_fed_back[j] = gate[j] = d_candidate * recalled[j] * reset * (1 - reset)
            d_fed_back[second] = gate[second] = d_output * change * keep * (1 - keep)
            d_fed_back[third] = recalled[j] = d_candidate * reset
            d_kept[j] = d_output * keep


@helper
def _multiply(rows: np.ndarray, panels: np.ndarray, products: np.ndarray) -> None:
    """Put `rows` times a matrix in `products`. The matrix is (columns / PANEL, rows, PANEL).

    Two rows share each load of the weights; the sums of three would not fit AVX2's registers.
    """
    zero = narrow(0)
    for panel in range(len(panels)):
        for upper in range(0, len(rows), 2):
            lower = min(upper + 1, len(rows) - 1)
            upper_sums = lower_sums = (zero, zero, zero, zero)
            for k in range(rows.shape[1]):
                weights = lanes(panels[panel, k])
                upper_sums = _add_scaled(upper_sums, weights, rows[upper, k])
                lower_sums = _add_scaled(lower_sums, weights, rows[lower, k])
            for part in range(PANEL // LANES):
                column = panel * PANEL + part * LANES
                lanes(products[upper])[column] = upper_sums[part]
                lanes(products[lower])[column] = lower_sums[part]


@helper
def _add_scaled(sums: tuple, weights: Strip, factor: float) -> tuple[Lanes, ...]:
    """Of sixteen lanes a panel holds only two sets, and the compiler drops the other sums."""
    return (
        multiply_add(weights[0], factor, sums[0]),
        multiply_add(weights[LANES], factor, sums[1]),
        multiply_add(weights[2 * LANES % PANEL], factor, sums[2]),
        multiply_add(weights[3 * LANES % PANEL], factor, sums[3]),
    )
