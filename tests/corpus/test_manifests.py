import gzip
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile

import paravox
from paravox import load_corpus, tables
from paravox.audio import Recording
from paravox.errors import InputError

ROWS = [
    {"audio_filepath": "a.wav", "offset": 1, "duration": 0.5, "speaker": "01", "label": "joy"},
    {"audio_filepath": "b.wav", "duration": 3.0, "speaker": "02", "label": None},
]
EXPECTED = [("a.wav", 1, 1.5, "01", "joy"), ("b.wav", 0, 3, "02", None)]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def facts(corpus):
    return [(c.path.name, c.start, c.end, c.speaker, c.label) for c in corpus.clips]


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(gzip.compress(text.encode()) if ".gz" in name else text.encode())
    return name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.jsonl", lines(ROWS)),
        ("m.json", "\ufeff" + lines(ROWS).replace("\n", "\r\n\r\n")),
        ("m.jsonl.gz", lines(ROWS)),
        ("m.json", json.dumps(ROWS, indent=1)),
        ("m.json", json.dumps({"data": ROWS})),
        ("m.json.gz", json.dumps(dict(enumerate(ROWS))).replace("a.wav", "a")),
        ("m.json", json.dumps(dict(enumerate(ROWS))).replace('path": "', 'path": "{data_root}/')),
    ],
)
def test_a_manifest_reads_the_same_in_every_form(wav, name, text):
    wav("a.wav", "b.wav")

    assert facts(load_corpus(write(name, text))) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(ROWS) + '{"audio_filepath": ', "line 3: it is not valid JSON"),
        ('{"u": {"wav": "a.wav"}, "u": {"wav": "b.wav"}}', "'u' stands twice"),
        ("[1, 2]", "entry 1: expected an object"),
        ("[" * 100_000, "cannot be read as JSON"),
        ('{"text": "hello"}', "no column 'file' among text"),
    ],
    ids=range(5),
)
def test_a_damaged_manifest_is_named(wav, text, message):
    with pytest.raises(InputError, match=message):
        load_corpus(write("m.json", text))


def test_the_limit_holds_for_what_a_gzipped_table_unpacks_to(wav, monkeypatch):
    monkeypatch.setattr(tables, "MOST_TABLE_BYTES", 5000)

    with pytest.raises(InputError, match="a table may have"):
        load_corpus(write("t.csv.gz", "file\n" + "a.wav\n" * 10_000))


def test_lhotse_supervisions_find_their_recordings_and_channels(wav):
    wav("call.wav", channels=2)
    wav("left.wav", "right.wav")

    def source(channels, file, kind="file"):
        return {"type": kind, "channels": channels, "source": file}

    recordings = [
        {"id": "r1", "sources": [source([0, 1], "call.wav")]},
        {"id": "r2", "sources": [source([0], "left.wav"), source([1], "right.wav")]},
    ]
    turn = {"start": 1, "duration": 1, "speaker": "s", "custom": {"emotion": "joy"}}
    channels = [("r1", 1), ("r1", [0, 1]), ("r2", 1)]
    turns = [turn | {"recording_id": name, "channel": channel} for name, channel in channels]
    write("x_recordings_all.jsonl.gz", lines(recordings))
    name = write("x_supervisions_all.jsonl.gz", lines(turns))

    clips = load_corpus(name, "emotion").clips

    assert [(c.file, c.channel) for c in clips] == [
        ("call.wav", 1),
        ("call.wav", None),
        ("right.wav", 0),
    ]
    assert {(c.start, c.end, c.label) for c in clips} == {(1, 2, "joy")}
    recordings[0]["sources"] = [source([0, 1], "touch ran", "command")]
    write("x_recordings_all.jsonl.gz", lines(recordings))
    with pytest.raises(InputError, match="runs no commands"):
        load_corpus(name)


def encoded(level):
    file = io.BytesIO()
    soundfile.write(file, np.full(1600, level), 16000, format="FLAC")
    return file.getvalue()


def parquet(name, levels, labels):
    audio = [{"bytes": encoded(level), "path": "clip.flac"} for level in levels]
    features = {"label": {"_type": "ClassLabel", "names": ["calm", "tense"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    Path(name).parent.mkdir(exist_ok=True)
    columns = {"file": ["/gone/clip.flac"] * len(audio), "audio": audio, "label": labels}
    pq.write_table(pa.table(columns, metadata=metadata), name)
    return name


def levels(corpus):
    return [float(Recording.of(clip).read().samples[0]) for clip in corpus.clips]


def test_parquet_holds_its_audio_and_the_names_of_its_classes(wav):
    name = parquet("t.parquet", [0.5, 0.25, 0.125], [1, 0, -1])

    corpus = load_corpus(name)

    assert [clip.label for clip in corpus.clips] == ["tense", "calm", None]
    assert levels(corpus) == levels(load_corpus(pd.read_parquet(name))) == [0.5, 0.25, 0.125]
    assert len({clip.file for clip in corpus.clips}) == 3


def test_a_dataframe_may_hold_decoded_audio_and_a_damaged_cell_costs_one_row(wav):
    cells = [{"array": np.full(8000, 0.5), "sampling_rate": 16000}, {"bytes": b"junk"}, None]

    table = paravox.extract(pd.DataFrame({"audio": cells}), features="mel")

    assert list(table[table.isna().all(axis=1)].index.get_level_values("file")) == [
        "row-2",
        "row-3",
    ]


def test_shards_of_each_partition_are_joined(wav):
    parquet("data/train-00000-of-00002.parquet", [0.5], [0])
    parquet("data/train-00001-of-00002.parquet", [0.25], [1])
    parquet("data/test-00000-of-00001.parquet", [0.125], [1])

    corpus = load_corpus(".")

    assert [clip.partition for clip in corpus.clips] == ["test", "train", "train"]
    assert levels(corpus) == [0.125, 0.5, 0.25]
    assert len({clip.file for clip in corpus.clips}) == 3


@pytest.mark.parametrize(
    "table", ["d/{}/metadata.csv", "d/data/{}/metadata.csv", "d/{}.csv", "d/{}/labels.tsv"]
)
def test_a_table_per_partition_with_equal_names_in_each(wav, table):
    home = "d/data" if "data/" in table else "d"
    for name, header in {
        "train": "file_name,label",
        "dev": "File Name,Label",
        "test": "path",
    }.items():
        wav(f"{home}/{name}/a.wav")
        write(table.format(name), f"{header}\na.wav{',joy' * (name != 'test')}\n")

    corpus = load_corpus("d", "label")

    assert [(c.path.parent.name, c.partition, c.label) for c in corpus.clips] == [
        ("dev", "devel", "joy"),
        ("test", "test", None),
        ("train", "train", "joy"),
    ]
    assert len({clip.file for clip in corpus.clips}) == len(corpus.tables) == 3


def test_two_tables_of_one_partition_are_asked_about_but_test_sets_are_kept_apart(wav):
    for name in ("train", "train_small", "test_clean", "test_noisy"):
        wav(f"{name}.wav")
        write(f"{name}.csv", f"file\n{name}.wav\n")

    with pytest.raises(
        InputError, match=r"train\.csv, train_small\.csv are tables of one.*--tables"
    ):
        load_corpus(".")
    clips = load_corpus(".", tables="train.csv,test_*.csv").clips
    assert [clip.test_set for clip in clips] == [None, "test clean", "test noisy"]


def test_recordings_that_the_tables_leave_out_are_named(wav):
    wav("joy/a.wav", "fear/b.wav", "fear/c.wav")
    write("metadata.jsonl", lines({"file_name": name} for name in ("joy/a.wav", "fear/b.wav")))

    corpus = load_corpus(".")

    assert [clip.label for clip in corpus.clips] == ["joy", "fear"]
    assert "leave out 1 recording: fear/c.wav" in corpus.cautions[0]


def test_tables_about_something_else_leave_a_folder_as_it_is(wav):
    wav("joy/a.wav", "fear/b.wav")
    write("metadata.csv", "microphone,room\nX1,booth\n")

    assert [clip.label for clip in load_corpus(".").clips] == ["fear", "joy"]


def test_a_list_of_rows_may_stand_beside_other_keys(wav):
    wav("a.wav", "b.wav")
    text = json.dumps({"version": 1, "classes": ["joy"], "data": ROWS})

    assert facts(load_corpus(write("m.json", text))) == EXPECTED


def test_a_list_of_one_segment_is_not_used_where_longer_lists_would_be_passed_over(wav):
    wav("a.wav", "b.wav")
    word = {"start": 1, "end": 2}
    rows = [{"file": "a.wav", "segments": [word]}, {"file": "b.wav", "segments": [word, word]}]

    with pytest.raises(InputError, match="'segments' could hold times"):
        load_corpus(write("m.jsonl", lines(rows)))
    assert [clip.end for clip in load_corpus("m.jsonl", start="none").clips] == [None, None]


def test_declared_audio_wins_over_old_paths_in_numbered_shards(wav):
    names = ["d/test/0000.parquet", "d/train/0000.parquet", "d/train/0001.parquet"]
    about = {"huggingface": json.dumps({"info": {"features": {"speech": {"_type": "Audio"}}}})}
    for seconds, name in enumerate(names, 1):
        wav("a.wav", seconds=seconds)
        cells = {"file": ["/gone/a.wav"], "speech": [{"bytes": Path("a.wav").read_bytes()}]}
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(cells, metadata=about), name)

    found = [(clip.partition, Recording(clip.path).seconds()) for clip in load_corpus("d").clips]

    assert found == [("test", 1), ("train", 2), ("train", 3)]


def test_embedded_recordings_are_deleted_when_python_ends(wav, tmp_path):
    wav("a.wav")
    pq.write_table(pa.table({"audio": [Path("a.wav").read_bytes()]}), "t.parquet")
    (scratch := tmp_path / "scratch").mkdir()
    program = "import paravox; print(paravox.load_corpus('t.parquet').clips[0].path)"

    printed = subprocess.check_output(
        [sys.executable, "-c", program], env=os.environ | {"TMPDIR": str(scratch)}, text=True
    )

    assert printed.startswith(str(scratch))
    assert not list(scratch.iterdir())
