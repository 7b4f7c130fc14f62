"""Each published layout is rebuilt with synthetic audio, and read by the manual's own command."""

import re
import shlex
from pathlib import Path

import pytest

from paravox import load_corpus
from paravox.corpus import load_corpora

PAGE = (Path(__file__).parents[2] / "docs/guides/recipes.md").read_text("utf-8")
SECTIONS = {part.partition("\n")[0]: part for part in PAGE.split("\n## ")[1:]}


def recipe(name, source=None):
    """Run a section's Python, and return the corpus of each of its commands."""
    corpora = []
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", SECTIONS[name], re.DOTALL):
        if language == "python":
            exec(block, {})
            continue
        line = re.sub(r"\\\n|-o results|--folds \w+|--skip-unreadable", " ", block)
        _, _, path, *options = shlex.split(line)
        corpora += load_corpora([f"{source or path} {shlex.join(options)}"], keep_missing="some")
    return corpora


def facts(corpus):
    return sorted(
        (c.path.relative_to(Path.cwd()).as_posix(), c.speaker, c.partition, c.label)
        for c in corpus.clips
        if c.path.exists()
    )


def write(name, *lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\n".join(lines) + "\n")


def test_emodb(wav):
    wav(*(f"emodb/wav/03a01{letter}a.wav" for letter in "WLEAFTN"))

    assert ("emodb/wav/03a01Aa.wav", "03", None, "fear") in facts(*recipe("EmoDB"))


def test_ravdess(wav):
    wav(*(f"ravdess/Actor_12/03-01-0{n}-01-02-01-12.wav" for n in range(1, 9)))

    assert facts(*recipe("RAVDESS"))[4][1:] == ("12", None, "anger")


@pytest.mark.parametrize(("name", "folder"), [("EmoDB", "emodb/wav"), ("RAVDESS", "ravdess")])
def test_real_file_names_give_the_published_labels(shared, name, folder):
    listed = load_corpus(shared / "corpora" / name.lower() / "labels.csv", "emotion").clips

    (corpus,) = recipe(name, shared / "corpora" / folder)

    found = {clip.path: (clip.label[:3], clip.speaker) for clip in corpus.clips}
    assert found == {clip.path: (clip.label[:3], clip.speaker[-2:]) for clip in listed}


def test_crema_d(wav):
    wav("CREMA-D/AudioWAV/1001_DFA_ANG_XX.wav")

    assert facts(*recipe("CREMA-D"))[0][1:] == ("1001", None, "ANG")


def test_iemocap(wav):
    turns = {
        "F000": "ang",
        "M000": "exc",
        "M001": "hap",
        "M002": "neu",
        "M003": "sad",
        "M004": "xxx",
    }
    home = "IEMOCAP/Session1/sentences/wav/Ses01F_impro01/Ses01F_impro01"
    wav("IEMOCAP/Session1/dialog/wav/Ses01F_impro01.wav", *(f"{home}_{turn}.wav" for turn in turns))
    line = "[6.2901 - 8.2357]\tSes01F_impro01_{}\t{}\t[2.5000, 2.5000, 2.5000]\nC-E2:\tNeutral;\t()"
    write(
        "IEMOCAP/Session1/dialog/EmoEvaluation/Ses01F_impro01.txt",
        *(line.format(*turn) for turn in turns.items()),
    )

    found = facts(*recipe("IEMOCAP"))

    assert len(found) == 5
    assert found[:2] == [
        (f"{home}_F000.wav", "Ses01F", None, "ang"),
        (f"{home}_M000.wav", "Ses01M", None, "hap"),
    ]


def test_meld_whose_partitions_reuse_names_and_lack_a_file(wav):
    folders = {"train": "train_splits", "dev": "dev_splits_complete"}
    folders["test"] = "output_repeated_splits_test"
    for partition, folder in folders.items():
        wav(f"MELD.Raw/{folder}/dia0_utt0.mp4")
        write(
            f"MELD.Raw/{partition}_sent_emo.csv",
            "Sr No.,Utterance,Speaker,Emotion,Dialogue_ID,Utterance_ID,Season,StartTime,EndTime",
            *(f'1,"Oh, no",Ann,{partition},0,{n},8,"00:16:16,059","00:16:21,731"' for n in (0, 1)),
        )
    wav("MELD.Raw/train_splits/dia0_utt1.mp4")

    (corpus,) = recipe("MELD")

    assert [(path.split("/")[1], label) for path, _, _, label in facts(corpus)] == [
        (folders[partition], partition) for partition in ("dev", "test", "train", "train")
    ]
    assert (len(corpus), {clip.end for clip in corpus.clips}) == (6, {None})


def test_msp_podcast(wav):
    rows = [
        "A,127,Train",
        "H,54,Development",
        "N,3,Test1",
        "S,9,Test2",
        "X,9,Test2",
        "N,Unknown,Train",
    ]
    wav(*(f"MSP-Podcast/Audios/MSP-PODCAST_0001_000{n}.wav" for n in range(6)), seconds=8)
    write(
        "MSP-Podcast/Labels/labels_consensus.csv",
        "FileName,EmoAct,EmoVal,EmoDom,Gender,EmoClass,SpkrID,Split_Set",
        *(f"MSP-PODCAST_0001_000{n}.wav,2.2,4.0,2.6,Male,{row}" for n, row in enumerate(rows)),
    )

    (corpus,) = recipe("MSP-Podcast")

    assert [(c.label, c.speaker, c.test_set or c.partition) for c in corpus.clips] == [
        ("A", "127", "train"),
        ("H", "54", "devel"),
        ("N", "3", "Test1"),
        ("S", "9", "Test2"),
    ]


def test_daic_woz(wav):
    for partition, person, label in ("train", 303, 0), ("dev", 302, 1), ("test", 300, ""):
        wav(f"daic/{person}_P/{person}_AUDIO.wav")
        header, row = "Participant_ID,PHQ8_Binary,PHQ8_Score,Gender", f"{person},{label},4,1"
        write(f"daic/{partition}_split_Depression_AVEC2017.csv", header, row)
        turns = "0.5\t1\tEllie\thi", "1.5\t2.5\tParticipant\thello"
        write(
            f"daic/{person}_P/{person}_TRANSCRIPT.csv",
            "start_time\tstop_time\tspeaker\tvalue",
            *turns,
        )

    whole, turns = recipe("DAIC-WOZ")

    assert facts(whole) == facts(turns)
    assert facts(whole) == [
        ("daic/302_P/302_AUDIO.wav", "302", "devel", "1"),
        ("daic/303_P/303_AUDIO.wav", "303", "train", "0"),
    ]
    assert {(clip.start, clip.end) for clip in turns.clips} == {(1.5, 2.5)}


def test_common_voice(wav):
    header = (
        "client_id\tpath\tsentence\tup_votes\tdown_votes\tage\tgender\taccents\tlocale\tsegment"
    )
    ages = {"train": "twenties", "dev": "fifties", "test": ""}
    rows = [
        f'f{n}\tcv_{n}.mp3\t"Well\t2\t0\t{age}\t\t\ten\t' for n, age in enumerate(ages.values())
    ]
    wav(*(f"cv-corpus/en/clips/cv_{n}.mp3" for n in range(3)))
    write("cv-corpus/en/validated.tsv", header, *rows)
    for partition, row in zip(ages, rows, strict=True):
        write(f"cv-corpus/en/{partition}.tsv", header, row)

    assert facts(*recipe("Common Voice")) == [
        ("cv-corpus/en/clips/cv_0.mp3", "f0", None, "twenties"),
        ("cv-corpus/en/clips/cv_1.mp3", "f1", None, "fifties"),
    ]
    by_partition = facts(*recipe("Common Voice", "cv-corpus/en"))
    assert [partition for _, _, partition, _ in by_partition] == ["train", "devel"]


def test_esc_50(wav):
    wav("ESC-50/audio/1-100032-A-0.wav", seconds=5)
    header = "filename,fold,target,category,esc10,src_file,take"
    write("ESC-50/meta/esc50.csv", header, "1-100032-A-0.wav,1,0,dog,True,100032,A")

    assert facts(*recipe("ESC-50"))[0][::3] == ("ESC-50/audio/1-100032-A-0.wav", "dog")


def test_coswara_with_a_person_who_has_no_recording(wav):
    states = [
        "healthy",
        "positive_mild",
        "positive_moderate",
        "positive_asymp",
        "recovered_full",
    ] * 3
    home = "Coswara-Data/Extracted_data/20200413"
    wav(*(f"{home}/x{n}/cough-{kind}.wav" for n in range(15) for kind in ("heavy", "shallow")))
    rows = (f"x{n},28,{state},male" for n, state in enumerate([*states, "healthy"]))
    write("Coswara-Data/combined_data.csv", "id,a,covid_status,g", *rows)

    found = facts(*recipe("Coswara"))

    assert len(found) == 12
    assert found[1] == (f"{home}/x1/cough-heavy.wav", "x1", None, "positive")
