"""LSTM and GRU recurrences for the CPU, forwards and backwards, with PyTorch's equations.

A step of a small cell takes microseconds, less than PyTorch needs to dispatch its operations. Here
a whole pass is one call. Rows are packed by time: `steps` holds each step's first row and its
number of clips, in the order in which the steps are taken. The longest clips come first.

`gates` arrives as the input's share of each gate, leaves the forward pass as the gates' values,
and leaves the backward pass as the gradient of what first arrived.
"""

import numba
import numpy as np

kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})

ONE, HALF = np.float32(1), np.float32(0.5)

# The rational approximation of tanh that Eigen uses, highest power of x² first.
SATURATED = np.float32(7.9)
ODD = tuple(
    np.float32(
        [
            -2.76076847742355e-16,
            2.00018790482477e-13,
            -8.60467152213735e-11,
            5.12229709037114e-08,
            1.48572235717979e-05,
            6.37261928875436e-04,
            4.89352455891786e-03,
        ]
    )
)
EVEN = tuple(
    np.float32(
        [1.19825839466702e-06, 1.18534705686654e-04, 2.268434632439e-03, 4.89352518554385e-03]
    )
)


@kernel
def tanh(x: np.float32) -> np.float32:
    """Within 4e-7 of the true value. Unlike the C library's, it lets a loop be vectorised."""
    x = SATURATED if x > SATURATED else x
    x = -SATURATED if x < -SATURATED else x
    square = x * x
    odd, even = ODD[0], EVEN[0]
    for power in range(1, len(ODD)):
        odd = odd * square + ODD[power]
    for power in range(1, len(EVEN)):
        even = even * square + EVEN[power]
    return x * odd / even


@kernel
def sigmoid(x: np.float32) -> np.float32:
    return HALF + HALF * tanh(HALF * x)


@kernel
def lstm_forward(
    steps: np.ndarray, gates: np.ndarray, weights: np.ndarray, bias: np.ndarray, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's output, and the output and memory of the step before it.

    `gates` is (rows, 4 cells), `weights` (cells, 4 cells) and `state` (clips, cells).
    """
    clips, cells = state.shape
    state, memory = state.copy(), np.zeros_like(state)
    fed_back = np.empty((clips, 4 * cells), np.float32)
    outputs = np.empty((len(gates), cells), np.float32)
    states, memories = np.empty_like(outputs), np.empty_like(outputs)
    # Sigmoids and the candidate's tanh in one loop: sigmoid(x) = ½ tanh(x / 2) + ½.
    scale = np.full(4 * cells, HALF)
    scale[2 * cells : 3 * cells] = ONE
    for first, count in steps:
        np.dot(state[:count], weights, fed_back[:count])
        for clip in range(count):
            gate = gates[first + clip]
            for j in range(4 * cells):
                total = gate[j] + fed_back[clip, j] + bias[j]
                gate[j] = scale[j] * tanh(scale[j] * total) + (ONE - scale[j])
        for clip in range(count):
            row = first + clip
            admit, keep, candidate, emit = _quarters(gates[row])
            for j in range(cells):
                states[row, j], memories[row, j] = state[clip, j], memory[clip, j]
            for j in range(cells):
                memory[clip, j] = keep[j] * memory[clip, j] + admit[j] * candidate[j]
                outputs[row, j] = state[clip, j] = emit[j] * tanh(memory[clip, j])
    return outputs, states, memories


@kernel
def lstm_backward(
    steps: np.ndarray,
    gates: np.ndarray,
    weights: np.ndarray,
    memories: np.ndarray,
    d_outputs: np.ndarray,
) -> np.ndarray:
    """Return the gradient of the initial state. `weights` is (4 cells, cells)."""
    cells = weights.shape[1]
    d_state = np.zeros((steps[:, 1].max(), cells), np.float32)
    d_memory = np.zeros_like(d_state)
    for first, count in steps[::-1]:
        for clip in range(count):
            row = first + clip
            admit, keep, candidate, emit = _quarters(gates[row])
            for j in range(cells):
                i, f, g, o, before = admit[j], keep[j], candidate[j], emit[j], memories[row, j]
                squashed = tanh(f * before + i * g)
                d_output = d_outputs[row, j] + d_state[clip, j]
                d_after = d_memory[clip, j] + d_output * o * (ONE - squashed * squashed)
                admit[j] = d_after * g * i * (ONE - i)
                keep[j] = d_after * before * f * (ONE - f)
                candidate[j] = d_after * i * (ONE - g * g)
                emit[j] = d_output * squashed * o * (ONE - o)
                d_memory[clip, j] = d_after * f
        np.dot(gates[first : first + count], weights, d_state[:count])
    return d_state


@kernel
def gru_forward(
    steps: np.ndarray, gates: np.ndarray, weights: np.ndarray, bias: np.ndarray, state: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's output, the output before it, and that one's share of each gate.

    `gates` is (rows, 3 cells), `weights` (cells, 3 cells) and `state` (clips, cells).
    """
    cells = state.shape[1]
    state = state.copy()
    fed_back = np.empty_like(gates)
    outputs = np.empty((len(gates), cells), np.float32)
    states = np.empty_like(outputs)
    for first, count in steps:
        np.dot(state[:count], weights, fed_back[first : first + count])
        for row in range(first, first + count):
            for j in range(3 * cells):
                fed_back[row, j] += bias[j]
            for j in range(2 * cells):
                gates[row, j] = sigmoid(gates[row, j] + fed_back[row, j])
        for clip in range(count):
            row = first + clip
            reset, keep, candidate = _thirds(gates[row])
            _, _, recalled = _thirds(fed_back[row])
            for j in range(cells):
                before = states[row, j] = state[clip, j]
                n = candidate[j] = tanh(candidate[j] + reset[j] * recalled[j])
                outputs[row, j] = state[clip, j] = n + keep[j] * (before - n)
    return outputs, states, fed_back


@kernel
def gru_backward(
    steps: np.ndarray,
    gates: np.ndarray,
    weights: np.ndarray,
    states: np.ndarray,
    fed_back: np.ndarray,
    d_outputs: np.ndarray,
) -> np.ndarray:
    """Return the gradient of the initial state; `fed_back` too becomes its own gradient."""
    cells = weights.shape[1]
    d_kept = np.zeros((steps[:, 1].max(), cells), np.float32)
    d_state = np.zeros_like(d_kept)
    for first, count in steps[::-1]:
        for clip in range(count):
            row = first + clip
            reset, keep, candidate = _thirds(gates[row])
            _, _, recalled = _thirds(fed_back[row])
            for j in range(cells):
                d_kept[clip, j] += d_outputs[row, j] + d_state[clip, j]
            for j in range(cells):
                r, z, n, d_output = reset[j], keep[j], candidate[j], d_kept[clip, j]
                d_candidate = d_output * (ONE - z) * (ONE - n * n)
                reset[j] = d_candidate * recalled[j] * r * (ONE - r)
                keep[j] = d_output * (states[row, j] - n) * z * (ONE - z)
                candidate[j] = d_candidate
                recalled[j] = d_candidate * r
                d_kept[clip, j] = d_output * z
            for j in range(2 * cells):
                fed_back[row, j] = gates[row, j]
        np.dot(fed_back[first : first + count], weights, d_state[:count])
    return d_state + d_kept


@kernel
def _quarters(row: np.ndarray) -> tuple[np.ndarray, ...]:
    size = len(row) // 4
    return row[:size], row[size : 2 * size], row[2 * size : 3 * size], row[3 * size :]


@kernel
def _thirds(row: np.ndarray) -> tuple[np.ndarray, ...]:
    size = len(row) // 3
    return row[:size], row[size : 2 * size], row[2 * size :]
