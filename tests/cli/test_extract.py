import io
import subprocess
import sys
from pathlib import Path

import arff
import numpy as np
import pandas as pd
import pytest

from paravox import extract
from tests.sounds import saved, voice


@pytest.fixture
def run(tmp_path, monkeypatch, command):
    """Run a command line in a folder that holds a small corpus."""
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["a.wav", "b's.wav", "c.wav"]):
        saved(tmp_path / name, voice(seed=seed))
    Path("labels.csv").write_text("file,mood,age\nc.wav,so so,1.5\na.wav,glad,-2\nb's.wav,?,\n")

    return lambda line: command("extract", *line.split())


def test_a_corpus_goes_to_standard_output_in_its_order_with_its_label(run):
    status, out, _ = run("labels.csv --features egemaps --label mood")
    table = pd.read_csv(io.StringIO(out))
    expected = extract([voice(seed=seed) for seed in (2, 0, 1)], 16000, features="egemaps")

    assert status == 0
    assert list(table.columns) == ["file", "start", "end", *expected.columns, "mood"]
    assert table["file"].tolist() == ["c.wav", "a.wav", "b's.wav"]
    assert table["mood"].fillna("").tolist() == ["so so", "glad", ""]
    np.testing.assert_array_equal(table[expected.columns].astype(np.float32), expected)


def test_a_bad_file_costs_one_empty_row_and_status_2(run):
    Path("bad.wav").write_bytes(b"")
    status, _, err = run("a.wav bad.wav c.wav -o out.parquet")
    table = pd.read_parquet("out.parquet").set_index(["file", "start", "end"])

    assert status == 2
    assert "bad.wav: the file is empty" in err
    assert table.isna().sum(axis=1).tolist() == [0, 6373, 0]


@pytest.mark.parametrize(
    ("options", "kind", "labels"),
    [
        ("", "NUMERIC", [None] * 3),
        ("--label mood", ["glad", "so so"], ["so so", "glad", None]),
        ("--label age", ["-2", "1.5"], ["1.5", "-2", None]),
        ("--label age --task regression", "NUMERIC", [1.5, -2, None]),
    ],
)
def test_arff_has_opensmiles_layout(run, options, kind, labels):
    assert run(f"labels.csv --features egemaps -o out.arff {options}")[0] == 0
    table = arff.loads(Path("out.arff").read_text())

    assert len(table["attributes"]) == 90
    assert table["attributes"][0] == ("name", "STRING")
    assert table["attributes"][-1] == ("class", kind)
    assert [row[0] for row in table["data"]] == ["c.wav", "a.wav", "b's.wav"]
    assert [row[-1] for row in table["data"]] == labels


def test_arff_has_the_header_of_a_file_that_opensmile_wrote(run, shared):
    theirs = (shared / "formats/features/compare2016_arff.csv").read_text()
    run("a.wav -o out.arff")

    assert Path("out.arff").read_text().partition("@data")[0] == theirs.partition("@data")[0]


@pytest.mark.parametrize("options", ["--level frames", "--window 0.5"])
def test_rows_along_a_recording_carry_their_time_in_arff(run, options):
    run(f"a.wav --features gemaps -o out.arff {options}")
    assert arff.loads(Path("out.arff").read_text())["attributes"][1] == ("frameTime", "NUMERIC")


def test_opensmiles_csv_has_semicolons_quoted_names_and_the_time(run):
    header, _, second, *_ = run("a.wav --level frames --format opensmile")[1].splitlines()

    assert header.startswith("name;frameTime;F0final_sma;")
    assert second.startswith("'a.wav';0.01;")
    assert second.count(";") == 66


@pytest.mark.parametrize(
    "line",
    ["labels.csv -o labels.csv", ". -o wav.scp --format csv", "labels.csv -o a.wav --format csv"],
)
def test_an_input_is_never_overwritten(run, line):
    Path("wav.scp").write_text("a a.wav\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = run(line)

    assert status == 2
    assert "one of the inputs" in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_terminal_gets_a_preview_on_its_side(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    status, out, err = run("a.wav --features gemaps --level frames")

    assert status == 0
    assert "Loudness_sma3" in out.splitlines()[4]
    assert "preview" in err


def test_one_clip_imports_nothing_that_it_does_not_need(run):
    command = "from paravox.cli import main; main()"
    arguments = "extract", "a.wav", "--features", "compare,egemaps"
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", command, *arguments],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}

    assert "soundfile" in loaded
    assert not loaded & {"pandas", "pyarrow", "sklearn", "torch", "matplotlib", "rich.console"}
