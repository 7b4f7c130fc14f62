import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr

import paravox
from tests.sounds import conversation


def streamed(stream, signal, seed=0):
    """Feed blocks from no sample to many, through one buffer that is reused, as drivers do."""
    random, buffer, rows, first = np.random.default_rng(seed), np.empty_like(signal), [], 0
    while first < len(signal):
        block = signal[first : first + random.choice([0, 1, 2, 480, 7001, 60000])]
        buffer[: len(block)] = block
        rows += stream.feed(buffer[: len(block)])
        first += len(block)
    return rows + stream.flush()


def assert_same(rows, expected):
    assert [(r.start, r.end, r.label, r.warnings) for r in rows] == [
        (r.start, r.end, r.label, r.warnings) for r in expected
    ]
    scores = [[r.scores for r in some if r.label] for some in (rows, expected)]
    assert len(scores[0]) > 2
    np.testing.assert_allclose(*scores, atol=1e-5)


@pytest.mark.parametrize("options", [{"window": 2, "hop": 1.5}, {"split": True}])
@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (44100, 2)])
def test_a_stream_gives_the_rows_of_the_whole_file(model, tmp_path, rate, channels, options):
    signal = soxr.resample(conversation([(1, 2.5), (4, 8), (9, 10)], 10), 16000, rate)
    signal, call = (32767 * signal).astype(np.int16), tmp_path / "call.wav"
    if channels == 2:
        signal = np.column_stack([signal, signal // 2])
    soundfile.write(call, signal, rate)

    rows = streamed(model.stream(rate, **options), signal)

    assert_same(rows, list(model.iter_predict(call, **options)))


def test_an_utterance_is_given_within_a_second_of_its_end(model):
    stream, signal = model.stream(16000), conversation([(1, 2.5)], 3.5)

    assert stream.feed(signal[:40000]) == []
    assert [bool(row.label) for row in stream.feed(signal[40000:])] == [True]
    assert stream.flush() == []


def test_a_window_is_given_with_its_last_sample(model, speech):
    stream, talk = model.stream(16000, window=1), np.concatenate(speech)

    assert stream.feed(talk[:15999]) == []
    assert [(row.start, row.end) for row in stream.feed(talk[15999:16000])] == [(0, 1)]


@pytest.mark.parametrize("options", [{"window": 1, "hop": 20}, {}])
def test_a_stream_forgets_what_it_has_heard(model, options):
    stream, second = model.stream(16000, **options), np.zeros(16000, np.float32)
    stream.feed(second)
    tracemalloc.start()
    for _ in range(60):
        stream.feed(second)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 20 * second.nbytes


@pytest.mark.parametrize(
    ("block", "message"),
    [(np.full(9, np.nan), "NaN"), (np.zeros((2, 480)), "shape"), ([1, 2], "full scale")],
)
def test_a_bad_block_is_refused_and_costs_only_itself(model, speech, block, message):
    stream = model.stream(16000, window=1)

    with pytest.raises(paravox.InputError, match=message):
        stream.feed(block)
    assert stream.feed(np.concatenate(speech)[:16000])[0].label


def test_a_flushed_stream_takes_no_more(model):
    stream = model.stream(16000, window=1)
    stream.flush()

    with pytest.raises(paravox.InputError, match="flushed"):
        stream.feed(np.zeros(9))
