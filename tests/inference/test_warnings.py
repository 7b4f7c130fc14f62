from dataclasses import replace

import numpy as np
import pytest
import soxr

import paravox
from paravox.audio import Recording
from paravox.audio.stress import CHANGES
from paravox.demo import USUAL_VOICE, babble
from paravox.features.stats import is_silent
from paravox.inference.input_checks import WarningCode
from paravox.inference.ood import OodDetector

TIME_S = np.arange(32000) / 16000
HISS = np.random.default_rng(0).normal(0, 1, len(TIME_S))
CHORD = sum(np.sin(2 * np.pi * hz * n * TIME_S) / n for hz in (262, 330, 392) for n in (1, 2, 3))
WAIL = np.cumsum(480 + 40 * np.sin(2 * np.pi * TIME_S)) / 16000 % 1 - 0.5


@pytest.fixture(scope="module")
def plain(corpus):
    """A model that trims nothing and learns from no copies."""
    return paravox.train(corpus, "compare-svm")


def warning(model, signal, rate=16000):
    return model.predict(signal, rate).warning[0]


def test_an_unseen_speaker_of_the_same_corpus_brings_no_warning(model, speech):
    assert set(model.predict(speech, 16000).warning) == {""}


@pytest.mark.parametrize("rate", [16000, 48000])
def test_clipping_is_told_from_a_peak_at_full_scale(model, speech, rate):
    signal = soxr.resample(speech[0], 16000, rate)
    signal /= np.abs(signal).max()

    assert WarningCode.CLIPPED not in warning(model, signal, rate)
    assert WarningCode.CLIPPED in warning(model, np.clip(3 * signal, -1, 1), rate)


def test_a_fragment_is_much_shorter(model, speech):
    assert WarningCode.SHORT in warning(model, speech[0][:6400])
    assert WarningCode.SHORT not in warning(model, speech[0][:16000])


def test_telephone_audio_is_narrower_at_whatever_rate_it_is_stored(plain, speech):
    narrow = soxr.resample(speech[0], 16000, 8000)

    assert WarningCode.NARROW in warning(plain, narrow, 8000)
    assert WarningCode.NARROW in warning(plain, soxr.resample(narrow, 8000, 44100), 44100)


@pytest.mark.parametrize("sound", [HISS, CHORD, WAIL], ids=["noise", "chord", "wail"])
def test_other_sounds_at_the_level_of_speech_are_far(model, sound):
    assert WarningCode.FAR in warning(model, 0.06 * sound / sound.std())


def test_a_model_whose_systems_read_other_features_warns_too(plain, speech):
    assert [warning(plain, signal) for signal in (speech[0], 0.06 * HISS)] == ["", WarningCode.FAR]


def test_pauses_are_a_warning_only_to_a_model_that_does_not_trim(model, plain, speech):
    padded = np.pad(speech[0], 32000)

    assert WarningCode.PAUSES in warning(plain, padded)
    assert WarningCode.PAUSES not in warning(model, padded)


def test_a_robust_model_warns_of_a_telephone_line_only_where_it_is_unsure(model, speech):
    narrow = [soxr.resample(signal, 16000, 8000) for signal in speech]
    checks, sure = (
        model.saved.input_checks,
        model.predict(narrow, 8000).filter(like="score_").max(axis=1),
    )
    limits = replace(checks.thresholds, confidence=sure.median())
    wary = paravox.Model(replace(model.saved, input_checks=replace(checks, thresholds=limits)))
    warned = wary.predict(narrow, 8000).warning.str.contains(WarningCode.NARROW)

    assert 1 / 3 < checks.thresholds.confidence < 1
    assert warned.tolist() == (sure < sure.median()).tolist()


def speakers(count, chance):
    """Twenty clips each, of features in which speakers differ as much as their clips do."""
    groups = np.arange(count).repeat(20)
    return chance.normal(size=(count, 30))[groups] + chance.normal(size=(len(groups), 30)), groups


def test_the_limit_holds_for_new_speakers_and_not_just_for_new_clips():
    chance, used, rates = np.random.default_rng(0), np.ones(30, bool), []
    for _ in range(10):
        rows, groups = speakers(12, chance)
        distances = OodDetector.fit(rows, used).distances(speakers(100, chance)[0])
        rates.append(np.mean(distances > OodDetector.limit(rows, used, groups)))

    assert 0.001 < np.mean(rates) < 0.02


def test_junk_among_the_training_clips_does_not_switch_the_warning_off():
    chance, used = np.random.default_rng(0), np.ones(30, bool)
    rows, groups = speakers(30, chance)
    rows[::30] *= 100
    strange = 8 * chance.normal(size=(100, 30))

    far = OodDetector.fit(rows, used).distances(strange) > OodDetector.limit(rows, used, groups)
    assert far.mean() > 0.9


@pytest.mark.parametrize(
    ("signal", "silent"),
    [
        (0 * HISS, True),
        (0 * HISS + 0.1, True),  # Only an offset.
        (0.005 * HISS, True),
        (0.005 * np.sin(2 * np.pi * 50 * TIME_S) + 1e-4 * HISS, True),  # Mains hum.
        (0.005 * HISS * (TIME_S > 1), True),  # A recording that starts with zeros.
        (0.005 * HISS + 0.1 * WAIL * (TIME_S > 1.8), False),
        (0.1 * WAIL, False),  # Steady, but loud.
        (0.1 * babble(USUAL_VOICE, 2, np.random.default_rng(0)), False),  # Faint speech.
    ],
)
def test_a_pause_is_told_from_faint_speech(signal, silent):
    assert is_silent(signal.astype(np.float32), quiet_db=-35) == silent


def test_on_real_speech_warnings_follow_the_damage(shared):
    corpus = paravox.load_corpus(shared / "corpora/emodb/labels.csv", "emotion")
    new = np.array([clip.speaker in ("s03", "s08", "s09") for clip in corpus.clips])
    model = paravox.train(corpus.take(np.flatnonzero(~new)), settings={"all.copies": 3})
    test = corpus.take(np.flatnonzero(new))
    others = [shared / "formats/audio" / name for name in ("vorbis.ogg", "music.amr", "iphone.caf")]
    others += sorted((shared / "corpora/donateacry/tired").iterdir())

    assert np.mean(model.predict(test).warning != "") < 0.02
    assert model.predict(others).warning.str.contains(WarningCode.FAR).mean() > 0.9

    signals = [Recording.of(clip).read().samples for clip in test.clips]
    six = ("pauses", "low level", "noise at 10 dB", "small room", "microphone", "telephone")
    changed = [change(one, 0) for change in CHANGES if change.name in six for one in signals]
    found = model.predict(changed, 16000)
    wrong, warned = found.prediction != [c.label for c in test.clips] * 6, found.warning != ""
    assert wrong[warned].mean() > 2 * wrong[~warned].mean()
