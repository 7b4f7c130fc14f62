"""An events model on files and live audio."""

import json
import tracemalloc
from urllib.request import urlopen

import numpy as np
import pytest
import soundfile
import soxr

import paravox
from tests.events.scenes import RATE, scene
from tests.server.serving import encoded, serving

SAMPLES, TRUTH = scene(50)


def test_each_planted_event_gets_a_row_and_no_knock_does(model):
    table = model.predict(SAMPLES, RATE)

    assert table.prediction.tolist() == [event.label for event in TRUTH]
    assert np.allclose(table[["start", "end"]], [event[:2] for event in TRUTH], atol=0.08)
    assert np.allclose(table.filter(like="score_").sum(axis=1), 1)


def test_a_recordings_rows_do_not_depend_on_its_company(model, tmp_path):
    files = [tmp_path / name for name in ("a.wav", "knocks.wav", "missing.wav", "zeros.wav")]
    soundfile.write(files[0], SAMPLES[: 8 * RATE], RATE)
    soundfile.write(files[1], scene(51, 8, ["knock"])[0], RATE)
    soundfile.write(files[3], np.zeros(3 * RATE), RATE)

    table, alone = model.predict([files[0], *files]), model.predict(files[0])

    assert len(alone) == 2
    assert table[:2].equals(alone)
    assert table[2:4].reset_index(drop=True).equals(alone)
    assert table.warning[4:].tolist() == ["no event found", "unreadable", "no event found"]
    assert table.prediction[4:].isna().all()


@pytest.mark.parametrize("rate", [16000, 44100])
def test_a_stream_gives_the_files_rows_within_its_delay(model, rate):
    samples, rng = soxr.resample(SAMPLES[: int(14.3 * RATE)], RATE, rate), np.random.default_rng(0)
    stream, rows, fed = model.stream(rate), [], 0
    delay_s = model.description["events"]["delay_s"]
    while fed < len(samples):
        block = samples[fed : fed + rng.integers(rate // 20)]
        for row in stream.feed(block):
            assert fed / rate < row.end + delay_s
            rows.append(row)
        fed += len(block)
    rows += stream.flush()

    whole = model.records([*model.iter_predict(samples, rate)])
    assert delay_s <= 2
    assert len(whole) == 4
    assert [row | {"file": "signal"} for row in model.records(rows)] == whole


def test_a_stream_holds_no_more_as_it_goes_on(model):
    stream, held = model.stream(RATE), []
    busy = scene(52, 12, ["wail"])[0]
    stream.feed(busy)
    tracemalloc.start()
    for _ in range(4):
        assert stream.feed(busy)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()

    assert held[-1] - held[0] < 100_000  # The frames of 36 s would take 300 kB.


def test_a_threshold_keeps_the_rows_that_exceed_it(model):
    table = model.predict(SAMPLES, RATE)
    threshold = 1 - table.score_background.median()

    kept = model.predict(SAMPLES, RATE, threshold=threshold)

    assert 0 < len(kept) < len(table)
    assert kept.start.tolist() == table.start[1 - table.score_background > threshold].tolist()


@pytest.mark.parametrize("suffix", [".txt", ".TextGrid"])
def test_a_timeline_reads_back_as_the_events(model, tmp_path, suffix):
    soundfile.write(tmp_path / "night.wav", SAMPLES[: 8 * RATE], RATE)

    model.predict_to(tmp_path / f"night{suffix}", tmp_path / "night.wav")

    clips = paravox.load_corpus(tmp_path / f"night{suffix}").clips
    assert [clip.label for clip in clips] == [event.label for event in TRUTH[:2]]
    assert [clip.end for clip in clips] == pytest.approx([e.end for e in TRUTH[:2]], abs=0.08)


def test_what_makes_no_sense_for_events_is_refused(model, tmp_path):
    for options in {"split": True}, {"window": 2}, {"priors": "wail=0.1"}:
        with pytest.raises(paravox.InputError, match=f"Leave --{min(options)} out"):
            model.predict(SAMPLES, RATE, **options)
    with pytest.raises(paravox.InputError, match="cannot be adapted"):
        model.adapt(SAMPLES, RATE)
    with pytest.raises(paravox.InputError, match="cannot be exported"):
        model.export(tmp_path / "model.onnx")


def test_the_service_answers_as_predict_does(model, model_path):
    from websockets.sync.client import connect

    samples = (SAMPLES[: 8 * RATE] * 2**15).astype(np.int16)
    expected = model.records([*model.iter_predict(samples, RATE)])
    with serving(model=model_path) as service:
        posted = json.load(urlopen(f"{service.url}/predict", encoded(samples)))
        with connect(f"ws://{service.address}/stream?sampling_rate={RATE}") as socket:
            socket.send(samples.tobytes())
            socket.send("end")
            live = [row for message in socket for row in json.loads(message)]

    assert len(expected) == 2
    for rows in posted, live:
        assert [row | {"file": "signal"} for row in rows] == expected


def test_a_table_of_events_is_searched_whole_and_scored(model, tmp_path):
    soundfile.write(tmp_path / "night.wav", SAMPLES[: 8 * RATE], RATE)
    listed = [TRUTH[0], (0.2, 0.4, "wail")]  # One is found, one is missed, and one is not listed.
    lines = [f"night.wav,{start},{end},{label}\n" for start, end, label in listed]
    (tmp_path / "events.csv").write_text("".join(["file,start,end,label\n", *lines]))

    table = model.predict(tmp_path / "events.csv")

    assert table.prediction.tolist() == [event.label for event in TRUTH[:2]]
    assert table.attrs["assessment"]["score"]["value"] == 0.5
    assert "450.0 false alarms an hour" in table.attrs["assessment"]["text"]


def first_event(events_table, header="file,start,end,speaker,label", scale=1, speaker="s0"):
    """Write a table of one event, in a training recording."""
    start, end, label = scene(0)[1][0]
    path = events_table.with_name("first.csv")
    path.write_text(f"{header}\n0.wav,{start * scale},{end * scale},{speaker},{label}\n")
    return path


@pytest.mark.parametrize("header", ["file,start,end,speaker,label", "file,start,end,x,event"])
def test_a_training_recording_is_known_under_another_name_or_none(model, events_table, header):
    found = model.predict(first_event(events_table, header, speaker="new")).attrs["assessment"]

    assert found["seen_clips"] == 1
    assert "The score is too high" in found["text"]


def test_a_training_speaker_is_known_beside_another_and_silence_is_scored(model, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(2 * RATE), RATE)
    for second, seen in ("s1", 1), ("other", 0):
        rows = f"a.wav,0.1,0.5,new,wail\na.wav,1,1.5,{second},wail\n"
        (tmp_path / "events.csv").write_text(f"file,start,end,speaker,label\n{rows}")

        assert model.predict(tmp_path / "events.csv").attrs["assessment"]["seen_clips"] == seen


def test_a_table_that_cannot_be_scored_is_refused(model, events_table):
    with pytest.raises(paravox.InputError, match="--time-unit ms"):
        model.predict(first_event(events_table, scale=1000))
    with pytest.raises(paravox.InputError, match=r"'speaker', one of this model's events \(buzz"):
        model.predict(first_event(events_table), label="speaker")
