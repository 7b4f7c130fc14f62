"""Every command takes the one road, and decodes no more than it must."""

import pickle
import threading
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
import soundfile

import paravox
from paravox.audio import Recording, Signal, sndfile
from paravox.audio.windows import Windowing
from paravox.features import FeatureSet, pipeline, registry, segment
from paravox.features.pipeline import Failure, Pipeline
from paravox.runtime import Runtime
from tests.inference.freeze import MODELS
from tests.sounds import saved, voice


@pytest.fixture
def decodings(monkeypatch):
    """How often each file's samples have been decoded."""
    counts, lock, read = Counter(), threading.Lock(), Recording._segment

    def counted(recording, *arguments, **options):
        with lock:
            counts[recording.file] += 1
        return read(recording, *arguments, **options)

    monkeypatch.setattr(Recording, "_segment", counted)
    return counts


@pytest.fixture(scope="module")
def model():
    return paravox.load_model(MODELS / "format-1-svms.paravox")


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("how", [{}, {"level": "frames"}, {"features": "mel"}, {"window": 1}])
def test_extract_decodes_a_file_once(tmp_path, monkeypatch, decodings, how, long):
    if long:
        monkeypatch.setattr(pipeline, "WHOLE_FRAMES_S", 0)
        monkeypatch.setattr(pipeline, "WHOLE_CUTS_S", 0)
        monkeypatch.setattr(segment, "HELD_S", 0)
    paravox.extract(saved(tmp_path / "a.wav", voice(3)).path, cache=tmp_path / "cache", **how)
    assert [*decodings.values()] == [1]


@pytest.mark.parametrize("how", [{}, {"window": 1}])
def test_predict_decodes_a_file_once(model, table, decodings, how):
    model.predict(table.file[:3], **how)
    assert [*decodings.values()] == [1, 1, 1]


@pytest.mark.parametrize("run", [paravox.train, paravox.evaluate])
def test_training_decodes_a_file_for_the_audit_and_once_more(voices, decodings, run, monkeypatch):
    # Synthetic voices are so alike that many are suspected duplicates, whose excerpts are read too.
    monkeypatch.setattr("paravox.evaluation.duplicates.proposals", lambda fingerprints: ())
    run(paravox.load_corpus(voices, "style"), settings={"all.copies": 2}, cache=False)
    assert set(decodings.values()) == {2}


def test_a_file_its_bytes_and_its_array_are_one_recording(tmp_path):
    stereo = np.column_stack([voice(2, 22050, seed=1), voice(2, 22050, seed=2)])
    path = saved(tmp_path / "a.flac", stereo, 22050).path
    sources = path, path.read_bytes(), Signal(soundfile.read(path)[0], 22050)
    first, *others = (Recording(one, "a", 0.5, 1.5, channel=1).read().samples for one in sources)

    assert len(first) == 16000
    np.testing.assert_array_equal(others, [first, first])


def test_each_kind_of_bad_audio_has_its_error_and_its_place(tmp_path):
    sources = [b"no audio", Signal(voice()[:300], 16000), Signal(np.zeros(9000), 16000)]
    recordings = [Recording(one, f"clip {n}") for n, one in enumerate(sources)]
    road = Pipeline(segment.Segment.stats, "Reading")
    *bad, good = road.results([*recordings, Recording(Signal(voice(), 16000))], Runtime(jobs=2))
    errors = [pickle.loads(pickle.dumps(failure.error)) for failure in bad]

    assert good.seconds == 1
    assert [error.code for error in errors] == ["unreadable", "too_short", "silent"]
    assert [str(error).count(f"clip {n}: ") for n, error in enumerate(errors)] == [1, 1, 1]


@pytest.mark.parametrize(("window_s", "most_ahead"), [(30, 8), (100, 2)])
def test_long_windows_are_not_read_far_ahead(window_s, most_ahead, monkeypatch):
    cut, windows = [], Windowing.cut
    monkeypatch.setattr(
        Windowing, "cut", lambda *call: (cut.append(1) or one for one in windows(*call))
    )
    road = Pipeline(lambda one: one.span, "Cutting", rate=None, cutting=Windowing(window_s, 30))
    hour = Recording(Signal(np.zeros(3_600_000, np.float32), 1000))

    assert next(road.results([hour], Runtime(jobs=2))) == (0, window_s)
    assert len(cut) == most_ahead


def test_a_short_recording_that_breaks_off_keeps_its_windows(tmp_path, monkeypatch):
    monkeypatch.setattr(sndfile, "BLOCK_VALUES", 8000)
    path = saved(tmp_path / "a.flac", voice(10)).path
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    road = Pipeline(lambda one: one.span, "Cutting", cutting=Windowing(1, 1))
    *spans, rest = road.results([Recording(path)], Runtime())

    assert isinstance(rest, Failure)
    assert rest.start == spans[-1][1] > 2


def test_the_iterators_yield_the_rows_of_the_tables(model, table):
    files = [*table.file[:3], "absent.wav"]
    rows, predictions = [*paravox.iter_extract(files)], [*model.iter_predict(files)]

    np.testing.assert_array_equal(np.vstack([one.values for one in rows]), paravox.extract(files))
    assert [one.label for one in predictions[:3]] == model.predict(files[:3]).prediction.tolist()
    assert predictions[3].warnings == (paravox.WarningCode.UNREADABLE,)
    assert isinstance(rows[3].error, paravox.UnreadableAudioError)


def test_a_new_set_is_one_class_and_one_row(monkeypatch, voices):
    @dataclass(frozen=True)
    class Peak(FeatureSet):
        def columns(self, level):
            return ["peak", "undefined_if_faint"]

        @classmethod
        def compute(cls, signal, rate, features, device):
            return [np.float32([[signal.max(), 1 if signal.std() > 0.06 else np.nan]])]

    monkeypatch.setitem(registry.FEATURE_SETS, "peak", Peak("peak"))
    corpus = paravox.load_corpus(voices, "style")
    trained = paravox.train(corpus, "egemaps-svm", settings={"egemaps-svm.features": "peak"})

    assert paravox.extract(voice(), 16000, features="peak").peak.item() == voice().max()
    assert trained.predict(corpus).prediction.notna().all()
