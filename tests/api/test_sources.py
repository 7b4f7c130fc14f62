"""Whatever holds a recording, the result is the same."""

import inspect
import io
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import paravox
from paravox import InputError

FROZEN = Path(__file__).parents[1] / "inference/models/format-1-svms.paravox"


@pytest.fixture
def wav(voices):
    return voices.parent / "wav/voice01_calm_1.wav"


def just_written(path):
    buffer = io.BytesIO()
    buffer.write(path.read_bytes())
    return buffer


HOLDERS = {
    "bytes": Path.read_bytes,
    "bytearray": lambda path: bytearray(path.read_bytes()),
    "buffer": just_written,
    "array": lambda path: {"array": soundfile.read(path)[0], "sampling_rate": 16000, "path": None},
    "undecoded": lambda path: {"bytes": path.read_bytes(), "path": "a.wav"},
    "path": lambda path: {"bytes": None, "path": str(path)},
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_every_holder_gives_the_files_values(wav, holder):
    held, model = HOLDERS[holder](wav), paravox.load_model(FROZEN)
    expected = paravox.extract(wav, features="gemaps").to_numpy()

    assert np.array_equal(paravox.extract(held, features="gemaps"), expected)
    assert np.array_equal(paravox.extract([held, wav], features="gemaps"), [*expected, *expected])
    assert np.array_equal(paravox.FeatureExtractor("gemaps").transform([held]), expected)
    assert model.predict(held).iloc[:, 1:].equals(model.predict(wav).iloc[:, 1:])


def test_an_open_file_gives_its_name_to_its_row(wav):
    with wav.open("rb") as file:
        assert paravox.extract(file, features="gemaps").index[0][0] == str(wav)
    with pytest.raises(InputError, match="closed"):
        paravox.extract(file)
    with wav.open() as text, pytest.raises(InputError, match="'rb'"):
        paravox.extract(text)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ({"waveform": [0.0], "sample_rate": 16000}, {}, "dict with 'array' and 'sampling_rate'"),
        ({"array": np.zeros(9)}, {}, "Give sampling_rate="),
        (b"not audio", {}, "signal: "),
        (b"", {}, "empty"),
        (b"RIFF", {"pattern": "{speaker}.wav"}, "pattern= says how to read a table"),
        (b"RIFF", {"label": "style"}, "names a column"),
        (b"RIFF", {"features": "emobase"}, "no older set. The nearest is 'compare'"),
        (b"RIFF", {"features": "IS09_emotion"}, "no older set"),
        (b"RIFF", {"features": "config/is09-13/IS13_ComParE.conf"}, "The nearest is 'compare'"),
        (b"RIFF", {"features": "ComParE_2016"}, "has ComParE 2016 as 'compare'"),
        (b"RIFF", {"features": "FeatureSet.GeMAPSv01b"}, "The nearest is 'gemaps'"),
        (b"RIFF", {"features": "eGeMAPSv01a"}, "The nearest is 'egemaps'"),
    ],
)
def test_what_will_not_do_is_named(source, options, message):
    with pytest.raises(InputError, match=message):
        paravox.extract(source, **options)


def test_extract_and_predict_read_a_table_as_the_commands_do(wav, tmp_path):
    pd.DataFrame({"piste": [wav], "é": ["gêné"]}).to_csv(tmp_path / "t.csv", encoding="latin-1")
    read = {"file": "piste", "encoding": "latin-1"}
    table = paravox.extract(tmp_path / "t.csv", features="gemaps", label="é", **read)

    assert (table.shape, table["é"].tolist()) == ((1, 63), ["gêné"])
    assert len(paravox.load_model(FROZEN).predict(tmp_path / "t.csv", **read)) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_spelled_out(wav, tmp_path):
    path = shutil.copy(wav, tmp_path / os.fsdecode(b"caf\xe9.wav"))

    assert paravox.extract(path, features="gemaps").index[0][0].endswith(r"caf\udce9.wav")
    assert paravox.load_model(FROZEN).predict(path).file[0].endswith(r"caf\udce9.wav")


def test_the_cache_may_be_in_the_home_folder_and_jobs_may_count_from_the_end(
    wav, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    paravox.extract([wav, wav], features="gemaps", cache="~/x", jobs=-1)

    assert [path.as_posix() for path in Path().glob("*/*")] == ["home/x"]


def test_a_function_shows_its_keywords_and_takes_no_others():
    assert inspect.signature(paravox.evaluate).parameters["seed"].default == 0
    with pytest.raises(TypeError, match=r"train\(\) got an unexpected keyword argument 'folds'"):
        paravox.train(None, folds=2)
