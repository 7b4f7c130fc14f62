"""`audio.preparation` for a graph. Tests hold the two to the same samples.

Systems without an encoder run the original, so that they need not wait for a graph to be built.
"""

import numpy as np

from paravox.audio.preparation import (
    ABOVE_PAUSE_DB,
    HOP,
    LEAST_RANGE_DB,
    MARGIN_HOPS,
    PAUSE_HOPS,
    PEAK_HOPS,
    RANGE_DB,
    RMS,
    SUSTAINED_HOPS,
    Preparation,
)
from paravox.features.encoders.graph import Value


def prepared(signal: Value, preparation: Preparation) -> Value:
    if preparation.trim:
        signal = _trimmed(signal)
    return _normalised(signal) if preparation.normalise else signal


def at_least(signal: Value, samples: int) -> Value:
    """Fill a signal up with zeros. A graph computes even what it will not use."""
    op = signal.op
    return op.Pad(signal, op.Concat([0], op.Max(op.Sub(samples, signal.length()), 0), axis=0))


def _normalised(signal: Value) -> Value:
    op = signal.op
    signal -= op.ReduceMean(signal.astype(np.float64)).astype(np.float32)
    wide = signal.astype(np.float64)
    rms = op.Sqrt(op.ReduceMean(wide * wide)).astype(np.float32)
    return signal / op.Max(rms / RMS, op.ReduceMax(op.Abs(signal)), 1e-9)


def _trimmed(signal: Value) -> Value:
    op, padded, reach = signal.op, at_least(signal, PAUSE_HOPS * HOP), SUSTAINED_HOPS // 2
    hops = op.Reshape(op.Slice(padded, [0], padded.length() / HOP * HOP), [-1, HOP])
    hops -= op.ReduceMean(hops, [1])
    variance = op.Reshape(op.ReduceMean(hops * hops, [1]), [1, 1, -1])
    power = op.Reshape(op.Conv(variance, [[[0.25, 0.5, 0.25]]], pads=[1, 1]), [-1])
    level_db = op.Pad(op.Log(power + 1e-20) * (10 / np.log(10)), [reach, reach], mode="edge")
    places = op.Unsqueeze(op.Range(0, op.Squeeze(hops.length()), 1), [1])
    level_db = _ranked(op.Gather(level_db, places + np.arange(SUSTAINED_HOPS)), [reach])
    peak_db = _ranked(level_db, level_db.length() - PEAK_HOPS)
    backwards = op.Slice(level_db, [-1], [np.iinfo(np.int64).min], [0], [-1])
    short = op.Less(signal.length(), PAUSE_HOPS * HOP)
    first, last = (
        op.Where(short, 0, op.Max(_onset(levels, peak_db) - MARGIN_HOPS, 0) * HOP)
        for levels in (level_db, backwards)
    )
    return op.Slice(signal, first, signal.length() - last)


def _onset(level_db: Value, peak_db: Value) -> Value:
    op = level_db.op

    def first_at(least_db: Value) -> Value:
        return op.ArgMax(op.GreaterOrEqual(level_db, least_db).astype(np.float32))

    faint_db, clear_db = peak_db - float(RANGE_DB), peak_db - float(LEAST_RANGE_DB)
    faint, clear = first_at(faint_db), first_at(clear_db)
    lead_in_db = _ranked(op.Slice(level_db, faint, op.Max(clear, faint + 1)), (clear - faint) / 2)
    above = first_at(op.Clip(lead_in_db + float(ABOVE_PAUSE_DB), faint_db, clear_db))
    return op.Where(op.Less(clear - faint, PAUSE_HOPS), faint, above)


def _ranked(values: Value, rank: object) -> Value:
    """Return `np.sort(values)[..., rank]`."""
    op = values.op
    smallest, _ = op.TopK(values, op.Add(rank, 1), largest=0)
    return op.ReduceMax(smallest, [-1], keepdims=0)
