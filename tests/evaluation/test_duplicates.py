import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import paravox
from paravox.corpus import Clip
from paravox.corpus.splits import speaker_groups
from paravox.corpus.task import Task
from paravox.demo import USUAL_VOICE, babble
from paravox.errors import InputError
from paravox.evaluation import duplicates, prepare, pretraining
from paravox.features import inspect_clips
from paravox.runtime import Cache, Runtime
from paravox.systems.dataset import NOBODY, WITHHELD

RATE = 16000


def speech(seed, seconds=1.2):
    rng = np.random.default_rng(seed)
    return babble(USUAL_VOICE._replace(pitch_hz=rng.uniform(100, 220)), seconds, rng)


@pytest.fixture
def save(tmp_path):
    def saved(samples, suffix="wav", rate=RATE, **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir())):03}.{suffix}"
        soundfile.write(path, soxr.resample(samples, RATE, rate), rate, **options)
        return Clip(path.name, path)

    return saved


def originals(clips, runtime=None):
    return duplicates.find_duplicates(
        clips, inspect_clips(clips, runtime or Runtime(jobs=1))
    ).tolist()


@pytest.mark.parametrize("seconds", [0.4, 1.5, 40])
def test_duplicates_are_found_among_other_clips(save, seconds):
    x, cut = speech(0, seconds), round(min(seconds / 15, 1) * RATE) + 1
    others = [save(speech(seed)) for seed in (1, 2, 3)]
    made = [
        save(x),
        save(-0.2 * x[cut:-cut], "flac", 8000),
        save(np.pad(x[cut:], 5003), "mp3", compression_level=0.9),
        save(x[:-cut], "ogg", 22050, compression_level=1),
    ]
    if seconds < 10:
        made.append(save(x[7:], "ogg", 48000, subtype="OPUS", compression_level=0.95))

    assert originals(others + made) == [0, 1, 2] + [3] * len(made)


def test_a_segment_is_found_in_its_own_file_and_in_a_longer_one(save):
    parts = [speech(seed) for seed in range(3)]
    long = save(np.concatenate(parts))
    second = Clip(long.file, long.path, 1.2, 2.4)

    assert originals([second, save(parts[0], "mp3"), save(parts[1], "mp3")]) == [0, 1, 0]
    assert originals([long, save(speech(9)), save(parts[2], "mp3")]) == [0, 1, 0]


def test_many_duplicates_of_one_clip_are_one_set_and_cost_a_comparison_each(save, monkeypatch):
    clips = [save(speech(0)[shift:] * 0.9**shift) for shift in range(20)]
    compared, likeness = [], duplicates.likeness
    monkeypatch.setattr(duplicates, "likeness", lambda *both: compared.append(1) or likeness(*both))

    assert (originals(clips), len(compared)) == ([0] * 20, 19)


def vowel(rng):
    phase = np.cumsum(150 + np.repeat(rng.normal(0, 0.5, 100), 320)) / RATE
    return 0.2 * (phase % 1 - 0.5) + rng.normal(0, 1e-3, len(phase))


def hum(rng):
    return 0.003 * np.sin(2 * np.pi * 150 * np.arange(RATE) / RATE) + rng.normal(0, 1e-4, RATE)


def short_tone(rng):
    time_s = np.arange(rng.integers(2400, 5600)) / RATE
    return 0.2 * np.sin(2 * np.pi * 300 * time_s) + rng.normal(0, 0.02, len(time_s))


def after_a_jingle(rng):
    return np.r_[3 * speech(0, 0.6), speech(rng.integers(1, 999), 1)]


def click(rng):
    return np.r_[np.zeros(4000), 0.5, rng.normal(0, 0.01, 50), np.zeros(4000)]


@pytest.mark.parametrize("make", [vowel, hum, short_tone, after_a_jingle, click])
def test_clips_that_are_merely_alike_are_no_duplicates(save, make):
    rng = np.random.default_rng(0)

    assert originals([save(make(rng)) for _ in range(8)]) == list(range(8))


def test_takes_of_one_sentence_are_no_duplicates(save):
    voices = [USUAL_VOICE._replace(pitch_hz=150 + 1.5 * take) for take in range(8)]
    takes = [save(babble(voice, 1.2, np.random.default_rng(0))) for voice in voices]

    assert originals(takes) == list(range(8))


def test_cached_fingerprints_find_the_same(save, tmp_path):
    clips = [save(speech(0)), save(speech(1)), save(speech(0), "mp3")]
    runtime = Runtime(jobs=1, cache=Cache(tmp_path / "cache"))

    assert originals(clips, runtime) == originals(clips, runtime) == [0, 1, 0]


def test_arbitrary_labels_with_planted_duplicates_stay_at_chance(save):
    labels = np.random.default_rng(0).permutation(["a", "b"] * 15)
    rows = [
        (str(clip.path), label)
        for seed, label in enumerate(labels)
        for clip in (save(speech(seed, 0.8)), save(0.8 * speech(seed, 0.8)[99:], "mp3"))
    ]
    table = pd.DataFrame(rows, columns=["file", "label"])

    result = paravox.evaluate(
        paravox.load_corpus(table, "label", speaker="none"), systems="compare-svm", folds=5
    )

    folds = result.predictions.groupby("file").fold.first()[table.file].to_numpy()
    assert (folds[::2] == folds[1::2]).all()
    score = result.scores.set_index("system").loc["compare-svm"]
    assert score.low < 0.5 < score.high
    cautions = {issue.kind: issue.clips for issue in result.findings.audit}
    assert len(cautions["near duplicates"]) == 30


@pytest.fixture
def copied(table, save):
    """The last clip, of the last speaker, is an MP3 of the first."""
    table.loc[71, "file"] = str(save(soundfile.read(table.file[0])[0], "mp3").path)
    return table


def test_a_duplicate_under_another_speaker_joins_the_two(copied):
    corpus = paravox.load_corpus(copied, "style")
    audited = prepare.audit_corpus(corpus, Task.of(corpus, None), Runtime())

    groups = dict(zip(copied.speaker, speaker_groups(audited.corpus.clips).tolist(), strict=True))
    assert list(groups.values()) == [0, 1, 2, 3, 4, 0]
    assert [(issue.severity, issue.kind) for issue in audited.audit] == [
        ("caution", "near duplicates")
    ]


def test_a_duplicate_in_another_partition_or_in_the_test_corpus_is_a_fault(copied):
    tested = copied.speaker == "voice06"
    split = paravox.load_corpus(copied.assign(partition=np.where(tested, "test", "train")), "style")
    own, other = (paravox.load_corpus(copied[rows], "style") for rows in (~tested, tested))

    for corpus, options in ((split, {}), (own, {"test": other})):
        with pytest.raises(InputError, match=r"near duplicate(.|\n)*voice01_calm_1.* ~ .*\.mp3"):
            paravox.evaluate(corpus, systems="egemaps-svm", **options)


def test_unlabelled_duplicates_are_known_by_whom_they_repeat(table, save):
    corpus, runtime = paravox.load_corpus(table, "style"), Runtime()
    audited = prepare.audit_corpus(
        corpus.take(range(60)), Task.of(corpus, None), runtime, corpus.clips[60:]
    )
    first, second, tested = (soundfile.read(table.file[row])[0] for row in (24, 12, 71))
    sounds = [soundfile.read(table.file[13])[0][500:], tested, speech(0), np.r_[first, second]]
    extra = [save(sound, "mp3") for sound in sounds]

    found = pretraining.repeated_groups(
        audited, [*zip(extra, inspect_clips(extra, runtime), strict=True)], runtime
    )

    assert found.tolist() == [1, WITHHELD, NOBODY, WITHHELD]
