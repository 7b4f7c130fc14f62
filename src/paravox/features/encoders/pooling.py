"""From a clip to the chunks that a speech encoder hears, and from their frames to one vector.

These are formulas for graphs, so that every backend and an exported model share them.
"""

from collections.abc import Callable, Sequence

import numpy as np

from paravox.audio import RATE
from paravox.features.encoders.graph import Value

# Within Whisper's 30 s, and short enough that attention's quadratic cost stays minor.
CHUNK_S = 20
SILENCE_DB = -40.0  # Relative to the clip's loudest frame.
FRAME = RATE // 50  # The step of all these encoders.
_MARGIN_FRAMES = 5


def chunk_bounds(samples: Value, longest: int = CHUNK_S * RATE) -> Value:
    """Return where each of a clip's equal chunks starts, and where the last one ends.

    The silence at either end is cut down to 0.1 s. Pauses stay.
    """
    op = samples.op
    frames = op.Reshape(op.Slice(samples, [0], samples.length() / FRAME * FRAME), [-1, FRAME])
    power = op.ReduceSumSquare(frames, [1], keepdims=0)
    loud = op.NonZero(op.GreaterOrEqual(power, op.ReduceMax(power) * 10 ** (SILENCE_DB / 10)))
    first = op.Max((op.ReduceMin(loud, [1], keepdims=0) - _MARGIN_FRAMES) * FRAME, 0)
    end = (op.ReduceMax(loud, [1], keepdims=0) + (1 + _MARGIN_FRAMES)) * FRAME
    length = op.Min(end, samples.length()) - first

    chunks = (length + (longest - 1)) / longest
    places = op.Range(0, op.Squeeze(chunks) + 1, 1)
    return first + places * (length / chunks) + op.Min(places, op.Mod(length, chunks))


def pooled(
    samples: Value, longest: int, encode: Callable[[Value], Sequence[Sequence[Value]]]
) -> list[Value]:
    """Return a (layers, 2, width) array of means and deviations for each part of an encoder.

    `encode` takes a chunk, and gives each part's layers as (1, frames, width) arrays.
    """
    op, bounds = samples.op, chunk_bounds(samples, longest)

    def terms(step: Value) -> list[Value]:
        parts = encode(op.Slice(samples, op.Gather(bounds, step), op.Gather(bounds, step + 1)))
        count = parts[0][0].length(1)
        # As a product, a mean over frames takes a thirtieth of the time of ReduceMean.
        shares = op.Expand(op.Reciprocal(count.astype(np.float32)), op.Concat([1], count, axis=0))
        sums = [count.astype(np.float64)]
        for layers in parts:
            means = [shares @ frames for frames in layers]
            centred = [frames - mean for frames, mean in zip(layers, means, strict=True)]
            mean = op.Concat(*means, axis=0).astype(np.float64)
            variance = op.Concat(*(shares @ (one * one) for one in centred), axis=0)
            sums += [sums[0] * mean, sums[0] * (variance.astype(np.float64) + mean * mean)]
        return sums

    count, *sums = op.sum_over(bounds.length() - 1, terms)
    return [statistics(count, *pair) for pair in zip(sums[::2], sums[1::2], strict=True)]


def statistics(count: Value, sums: Value, squares: Value) -> Value:
    """Return the means and deviations of frames, from float64 sums of shape (layers, 1, width)."""
    op, mean = count.op, sums / count
    variance = op.Max((squares / count - mean * mean).astype(np.float32), 0.0)
    return op.Concat(mean.astype(np.float32), op.Sqrt(variance), axis=1)
