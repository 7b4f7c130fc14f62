"""No output replaces an input, nor without `force` a file that Paravox did not write."""

import errno
import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import paravox
from paravox import InputError
from paravox.demo import write_corpus
from paravox.evaluation import run
from paravox.features import registry
from paravox.runtime.outputs import destination, replace_together

FORMATS = ["csv", "tsv", "arff", "parquet", "npz"]
FROZEN = Path(__file__).parents[1] / "inference/models/format-1-svms.paravox"
QUICK = "--label", "style", "--systems", "egemaps-svm"


@pytest.fixture(autouse=True)
def here(voices, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(voices.parent, tmp_path / "corpus"))
    shutil.copy("wav/voice01_calm_1.wav", "a.wav")
    shutil.copy(FROZEN, "m.paravox")
    pd.read_csv("labels.csv").head(2).to_csv("two.csv", index=False)


@pytest.fixture
def refused(command, monkeypatch):
    """Check that a command stops before any work, and leaves a file as it is."""

    def check(path, *arguments, saying="--force"):
        before = Path(path).read_bytes()
        with monkeypatch.context() as patch:
            for module, work in (run, "evaluate"), (run, "train"), (registry, "compute"):
                patch.delattr(module, work)
            status, _, messages = command(*arguments, "--no-cache")
        assert (status, saying in messages, Path(path).name in messages) == (2, True, True), (
            messages
        )
        assert Path(path).read_bytes() == before

    return check


@pytest.mark.parametrize("format", [*FORMATS, "opensmile"])
def test_features_replace_earlier_features_of_any_set_level_and_label(format):
    for options in (
        {"features": "gemaps,egemaps", "label": "style"},
        {"features": "compare", "level": "deltas"},
        {"features": "mel", "label": "speaker"},
        {"features": "compare"},
        {"features": "gemaps", "window": 1},
    ):
        assert paravox.extract_to("out", "two.csv", format=format, **options) == []


@pytest.mark.parametrize("format", FORMATS)
def test_predictions_replace_predictions_but_not_features_and_the_reverse(format, refused, command):
    extract = "extract", "a.wav", "--features", "gemaps", "-o", f"out.{format}"
    predict = "predict", "m.paravox", "missing.wav", "a.wav", "-o", f"out.{format}"
    assert command(*extract)[0] == 0
    refused(f"out.{format}", *predict)
    for force in ["--force"], []:
        assert "1 of 2 inputs" in command(*predict, *force)[2]
    refused(f"out.{format}", *extract)


@pytest.mark.parametrize(
    "text",
    [
        "file,start,end,emotion\na.wav,0.0,1.5,joy\n",
        "file,start,end,arousal,valence\na.wav,0.0,1.5,0.5,0.25\n",
        "file,start,end\na.wav,0.0,1.5\n",
        "file,start,end,prediction,warning,checked\na.wav,0.0,1.5,joy,,yes\n",
        # As openSMILE's package and its program write them, and as a spreadsheet saves ours.
        "file,start,end,loudness_sma3_amean\na.wav,0 days,0 days 00:00:01.5,0.25\n",
        "name;frameTime;loudness_sma3_amean\n'a.wav';0.000000;2.500000e-01\n",
        "@relation openSMILE_features\n\n@attribute name string\n@attribute loudness_sma3_amean "
        "numeric\n@attribute class numeric\n\n@data\n\n'a.wav',2.500000e-01,?\n",
        "file,start,end,loudness_sma3_amean\na.wav,0,1.5,0.25\n",
        "file,start,end,loudness_sma3_amean,my notes\na.wav,0.0,1.5,0.25,hoarse\n",
        "PAR1",
        "PK\x03\x04",
        "file,\xe9",
    ],
)
def test_a_table_that_only_looks_like_ours_is_kept(text, refused):
    Path("theirs.csv").write_text(text, "latin-1")
    refused("theirs.csv", "extract", "two.csv", "-o", "theirs.csv")
    refused("theirs.csv", "predict", "m.paravox", "a.wav", "-o", "theirs.csv")


def test_features_that_someone_else_saved_are_kept(refused):
    table = paravox.extract("a.wav", features="gemaps")
    table.reset_index().to_parquet("f.parquet", index=False)
    np.savez("f.npz", features=table.to_numpy())
    for name in ("f.parquet", "f.npz"):
        refused(name, "extract", "a.wav", "-o", name)


@pytest.mark.parametrize("name", ["a.TextGrid", "a.txt", "a.png"])
def test_labels_and_pictures_may_have_been_corrected(name, refused, command):
    arguments = "predict", "m.paravox", "a.wav", "--window", 1, "-o", name
    assert command(*arguments)[0] == 0
    refused(name, *arguments)
    assert command(*arguments, "--force")[0] == 0


def test_a_model_replaces_only_a_model(refused, command):
    Path("notes.xlsx").write_bytes(b"PK a month of notes")
    refused("notes.xlsx", "train", "labels.csv", *QUICK, "-o", "notes.xlsx")
    with pytest.raises(InputError, match="--force"):
        paravox.load_model("m.paravox").save("notes.xlsx")
    assert command("train", "labels.csv", *QUICK, "-o", "m.paravox")[0] == 0
    assert command("train", "labels.csv", *QUICK, "-o", "notes.xlsx", "--force")[0] == 0
    assert paravox.load_model("notes.xlsx").classes == ("calm", "lively", "tense")


@pytest.mark.parametrize(
    "name", ["results.json", "report.html", "predictions.csv", "figures/speakers.svg"]
)
def test_results_replace_only_results(name, refused, command):
    arguments = "evaluate", "labels.csv", *QUICK, "--folds", 2, "-o", "out"
    Path("out/figures").mkdir(parents=True)
    Path("out", name).write_text('{"files": {}, "accuracy": 0.9}')
    refused(Path("out", name), *arguments)
    if name == "results.json":
        assert [command(*arguments, *force)[0] for force in (["--force"], [])] == [0, 0]


@pytest.mark.parametrize(
    ("path", "arguments"),
    [
        ("two.csv", ["extract", "two.csv"]),
        ("a.wav", ["extract", "a.wav", "--format", "csv"]),
        ("m.paravox", ["predict", "m.paravox", "a.wav"]),
        ("labels.csv", ["train", "labels.csv", *QUICK]),
        ("wav/voice02_calm_1.wav", ["train", "labels.csv", *QUICK]),
        ("a.wav", ["train", "labels.csv", *QUICK, "--unlabelled", "a.wav"]),
    ],
)
def test_not_even_force_replaces_an_input(path, arguments, refused):
    refused(path, *arguments, "-o", path, "--force", saying="one of the inputs")


def test_a_result_and_a_model_remember_their_inputs():
    corpus = paravox.load_corpus("labels.csv", "style")
    paravox.evaluate(corpus, "egemaps-svm", folds=2, output="out")
    fused = paravox.fuse(["out/predictions.csv"], corpus)
    model = paravox.train(corpus, "egemaps-svm")
    os.chdir("wav")

    for save, path in (fused.save, "../out"), (model.save, "../labels.csv"):
        with pytest.raises(InputError, match="one of the inputs"):
            save(path, force=True)


def test_the_demo_replaces_its_own_voices_but_no_recording(refused):
    write_corpus(Path("demo/synthetic"), speakers=1, takes=1)
    write_corpus(Path("demo/synthetic"), speakers=1, takes=1, seed=1)
    refused("demo/synthetic/labels.csv", "demo", "-o", "demo")
    Path("demo/synthetic/labels.csv").unlink()
    Path("demo/synthetic/wav/voice01_calm_1.wav").write_bytes(b"RIFF of my own")
    refused("demo/synthetic/wav/voice01_calm_1.wav", "demo", "-o", "demo")


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_replaced_file_stays_private():
    for name in ("f.csv", "results.json", "new.json"):
        Path(name).touch(0o644 if name == "new.json" else 0o600)
    paravox.extract_to("f.csv", "a.wav", features="gemaps")
    replace_together({Path("results.json"): Path("new.json")})

    assert [stat.S_IMODE(Path(n).stat().st_mode) for n in ("f.csv", "results.json")] == [0o600] * 2


@pytest.mark.parametrize("failing", range(6))
def test_a_locked_file_leaves_all_earlier_results(failing, monkeypatch):
    Path("out").mkdir()
    earlier = {Path("out", name): f"old {name}" for name in ("a", "b", "stale")}
    new = {Path("out", name): Path(name) for name in "abc"}
    for path, text in (earlier | dict.fromkeys(new.values(), "new")).items():
        path.write_text(text)
    moves, move = iter(range(100)), os.replace

    def locked(source, target):
        if next(moves) == failing:
            raise PermissionError
        move(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PermissionError):
        replace_together(new, remove=[Path("out/stale")])

    assert {path: path.read_text() for path in Path("out").iterdir()} == earlier


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named(command):
    status, _, messages = command("extract", "a.wav", "-o", "/dev/full")
    assert (status, messages) == (1, "Error: /dev/full: No space left on device.\n")

    with pytest.raises(OSError, match=r"out\.csv'$"), destination(Path("out.csv")):
        raise OSError(errno.ENOSPC, "No space left on device")
