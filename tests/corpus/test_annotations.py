from pathlib import Path

import pytest
from praatio import textgrid
from pympi import Elan

import paravox
from paravox import load_corpus
from paravox.corpus.events import as_events
from paravox.errors import InputError

MOOD = [(0.5, 1, "calm"), (2, 3, 'très "tense"')]
WHO = [(0, 1.5, "ann"), (1.5, 3, "bob")]


def grid(name, form="long_textgrid", **tiers):
    document = textgrid.Textgrid()
    for tier, intervals in tiers.items():
        document.addTier(textgrid.IntervalTier(tier, intervals, 0, 3))
    document.save(name, form, includeBlankSpaces=True)
    return Path(name)


def facts(corpus):
    return [(clip.start, clip.end, clip.label) for clip in corpus.clips]


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_one_tier_of_a_textgrid_needs_no_option(wav, form, encoding):
    wav("a.wav")
    path = grid("a.TextGrid", form, mood=MOOD)
    path.write_bytes(path.read_text("utf-8").rstrip().replace("\n", "\r\n").encode(encoding))

    corpus = load_corpus(path)

    assert facts(corpus) == MOOD
    assert (corpus.label_name, corpus.clips[0].file) == ("mood", "a.wav")


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_that_is_cut_off_is_refused(wav, form):
    path = grid("a.TextGrid", form, mood=MOOD)
    path.write_text("".join(path.read_text("utf-8").splitlines(keepends=True)[:-4]), "utf-8")

    with pytest.raises(InputError, match=r"a\.TextGrid: it (is cut off|cannot be read)"):
        load_corpus(path, keep_missing=True)


def test_one_tier_gives_the_label_and_another_the_speaker(wav):
    wav("a.wav")
    path = grid("a.TextGrid", mood=MOOD, who=WHO)

    with pytest.raises(InputError, match="tiers are 'mood', 'who'"):
        load_corpus(path)
    with pytest.raises(InputError, match="Did you mean 'mood'"):
        load_corpus(path, "moods")
    corpus = load_corpus(path, speaker="who")
    assert facts(corpus) == MOOD
    assert [clip.speaker for clip in corpus.clips] == ["ann", "bob"]


def test_each_tier_may_be_a_speakers_or_a_raters(wav):
    wav("a.wav")

    by_speaker = load_corpus(grid("a.TextGrid", ann=MOOD[:1], bob=MOOD[1:]), speaker="tier")
    rated = load_corpus(grid("a.TextGrid", r1=MOOD, r2=MOOD, r3=[(0.5, 1, "sad")]), "r*")

    assert facts(by_speaker) == facts(rated) == MOOD
    assert [clip.speaker for clip in by_speaker.clips] == ["ann", "bob"]


def test_elan_links_its_recording_and_its_tiers_refer_to_each_other(wav):
    wav("media/take one.wav")
    document = Elan.Eaf()
    document.add_linked_file("file:///C:/x/take%20one.wav", "./media/take%20one.wav")
    document.add_linguistic_type("about", "Symbolic_Association", timealignable=False)
    document.add_tier("words", part="ann")
    document.add_tier("mood", "about", parent="words", part="ann")
    document.add_annotation("words", 1000, 2000, "hello")
    document.add_ref_annotation("mood", "words", 1500, "calm")
    document.media_descriptors[0]["TIME_ORIGIN"] = "500"
    document.to_file("session.eaf")

    (clip,) = load_corpus("session.eaf", "mood").clips

    assert (clip.path.name, clip.start, clip.end) == ("take one.wav", 1.5, 2.5)
    assert (clip.speaker, clip.label, clip.columns["words"]) == ("ann", "calm", "hello")


def test_audacity_labels_with_commas_frequencies_and_points(wav, caplog):
    wav("a.wav")
    Path("a.txt").write_text("0,5\t1\tcalm\n\\\t100\t200\n1.5\t1.5\tclick\n2\t2.5\t\n")

    assert facts(load_corpus("a.txt")) == MOOD[:1]
    assert "1 label marked a point" in caplog.text


def test_rttm_counts_channels_from_one_and_may_list_several_recordings(wav):
    wav("audio/call.wav", channels=2)
    wav("audio/talk.wav")
    turns = ["call 2 0.1 0.2 <NA> <NA> bob", "call 1 1 1 <NA> <NA> ann", "talk 1 0 1 <NA> <NA> cy"]
    Path("all.rttm").write_text(";; comment\n" + "".join(f"SPEAKER {t} <NA> <NA>\n" for t in turns))

    assert [(c.file, c.channel, c.end, c.speaker) for c in load_corpus("all.rttm").clips] == [
        ("call.wav", 1, 0.3, "bob"),
        ("call.wav", 0, 2, "ann"),
        ("talk.wav", 0, 1, "cy"),
    ]


def test_a_folder_of_annotations(wav):
    wav("d/s1_a.wav", "d/s2_a.wav", "d/s3_a.wav")
    grid("d/s1_a.TextGrid", mood=MOOD)
    grid("d/s2_a.TextGrid", mood=MOOD[:1])

    corpus = load_corpus("d", pattern="{speaker}_{}")

    assert [clip.speaker for clip in corpus.clips] == ["s1", "s1", "s2"]
    assert "1 recording had no annotation: s3_a" in corpus.cautions[0]
    assert len(load_corpus("d", start="none")) == 3


def test_alignments_beside_a_folder_per_class_leave_its_recordings_whole(wav):
    wav("d/joy/a.wav", "d/fear/b.wav")
    grid("d/joy/a.TextGrid", words=MOOD)
    grid("d/fear/b.TextGrid", words=MOOD)

    assert facts(load_corpus("d")) == [(0, None, "fear"), (0, None, "joy")]
    assert facts(load_corpus("d", "words")) == MOOD * 2


@pytest.mark.parametrize("suffix", [".TextGrid", ".txt", ".csv", ".tsv", ".parquet"])
def test_what_a_model_writes_is_read_back(wav, suffix):
    wav("a.wav", rate=16000)
    model = paravox.load_model(Path(__file__).parents[1] / "inference/models/format-1-svms.paravox")
    (predicted,) = set(model.predict("a.wav", window=1).prediction)

    model.predict_to(f"a{suffix}", "a.wav", window=1)

    is_table = suffix not in (".TextGrid", ".txt")
    clips = load_corpus(f"a{suffix}", "prediction" if is_table else None).clips
    assert {(clip.path.name, clip.label) for clip in clips} == {("a.wav", predicted)}
    assert (clips[0].start, clips[-1].end) == (0, 3)


@pytest.mark.parametrize(
    ("name", "tier", "clips", "first"),
    [
        ("bobby_words.TextGrid", "word", 4, 0.065),
        ("mary.TextGrid", "word", 4, 0.315),
        ("north_wind_utf16.TextGrid", None, 15, 0.068),
        ("audacity.txt", None, 61, 0),
        ("audacity_spectral.txt", None, 18, 0.101),
        ("audacity_comma.txt", None, 2, 43352.824),
    ],
)
def test_real_annotations(shared, name, tier, clips, first):
    corpus = load_corpus(shared / "formats/labels" / name, tier, keep_missing=True)

    assert (len(corpus), round(corpus.clips[0].start, 3)) == (clips, first)


def test_a_start_before_the_recording_does_not_lose_its_sign(wav):
    path = grid("a.TextGrid", mood=[(0, 1, "calm")])
    path.write_text(path.read_text().replace("xmin = 0 ", "xmin = -0.25 "))

    assert facts(load_corpus(path, keep_missing=True)) == [(0, 1, "calm")]


def test_a_stray_annotation_leaves_a_folder_of_recordings_whole(wav):
    wav("d/a.wav", "d/b.wav", "d/c.wav")
    Path("d/all.rttm").write_text("SPEAKER a 1 0 1 <NA> <NA> ann <NA> <NA>\n")

    assert facts(load_corpus("d")) == [(0, None, None)] * 3
    assert facts(load_corpus("d", "speaker")) == [(0, 1, "ann")]


@pytest.fixture
def nights(wav):
    """Each speaker has a recording with an event, and one whose annotation is empty."""
    for name in ("train_ann", "test_bob"):
        wav(f"d/{name}_1.wav", f"d/{name}_2.wav")
        grid(f"d/{name}_1.TextGrid", sound=[(1, 2, "cry")])
        grid(f"d/{name}_2.TextGrid", sound=[])
    return "d"


@pytest.mark.parametrize(
    "options",
    [
        {"pattern": "{Partition}_{Speaker}_{}"},
        {"pattern": "{split}_{speaker_id}_{}"},
        {"pattern": "{side}_{child}_{}", "speaker": "child", "partition": "side"},
    ],
)
def test_a_recording_without_intervals_stays_with_its_speaker(nights, options):
    clips = as_events(load_corpus(nights, **options)).clips

    found = sorted((clip.speaker, clip.partition) for clip in clips)
    assert found == [("ann", "train")] * 2 + [("bob", "test")] * 2


@pytest.mark.parametrize("selection", [{"only": "speaker=ANN"}, {"drop": "partition=test"}])
def test_a_selection_reaches_recordings_without_intervals(nights, selection):
    corpus = load_corpus(nights, pattern="{partition}_{speaker}_{}", **selection)

    assert [clip.file for clip in as_events(corpus).clips] == ["train_ann_1.wav", "train_ann_2.wav"]


def test_several_inputs_keep_their_recordings_without_intervals(nights):
    corpus = paravox.read_inputs([nights, nights])

    assert [clip.label for clip in as_events(corpus).clips].count("background") == 4
