import csv
import os
import stat
import threading

import arff
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paravox.errors import InputError
from paravox.runtime.outputs import check_output
from paravox.tables.writers import Matrix, Number, Text, parquet, write_table

COLUMNS = [Text("file"), Number("start"), Matrix("features", ["a[1]", "b 2.0"])]
FORMATS = ["csv", "tsv", "arff", "parquet", "npz"]


def read_back(path):
    """Return the three columns, as an independent reader finds them."""
    if path.suffix == ".npz":
        with np.load(path) as archive:
            assert archive["columns"].tolist() == ["a[1]", "b 2.0"]
            return [f or None for f in archive["file"]], archive["start"], archive["features"]
    if path.suffix == ".parquet":
        table = pq.read_table(path).to_pydict()
        header, rows = list(table), list(zip(*table.values(), strict=True))
    elif path.suffix == ".arff":
        table = arff.loads(path.read_text("utf-8"))
        header, rows = [name for name, _ in table["attributes"]], table["data"]
    else:
        with path.open(newline="", encoding="utf-8") as text:
            lines = csv.reader(text, delimiter="," if path.suffix == ".csv" else "\t")
            header, *rows = ([cell or None for cell in line] for line in lines)
    assert header == ["file", "start", "a[1]", "b 2.0"]
    numbers = np.array([row[1:] for row in rows], float).reshape(-1, 3)
    return [row[0] for row in rows], numbers[:, 0], numbers[:, 1:].astype(np.float32)


@pytest.mark.parametrize("format", FORMATS)
def test_every_float_and_every_gap_reads_back_in_order(tmp_path, format, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 1000)
    rng = np.random.default_rng(0)
    values = rng.integers(2**32, size=(2500, 2), dtype=np.uint32).view(np.float32)
    values[~np.isfinite(values)] = np.nan
    starts, files = rng.random(2500), [f"{n // 7}.wav" if n % 100 else None for n in range(2500)]
    path = tmp_path / f"table.{format}"

    with write_table(path, COLUMNS) as table:
        for rows in (slice(1), slice(1, 1), slice(1, 1200), slice(1200, None)):
            table.append([files[rows], starts[rows], values[rows]])

    found = read_back(path)
    assert found[0] == files
    np.testing.assert_array_equal(found[1], starts)
    np.testing.assert_array_equal(found[2], values)


@pytest.mark.parametrize("format", FORMATS)
@given(texts=st.lists(st.text("ab é語,;'\"\\\t\r\n%?{}[]null", max_size=8), max_size=4))
def test_any_text_reads_back(tmp_path_factory, format, texts):
    texts = [f"x{text}x" for text in texts]
    path = tmp_path_factory.getbasetemp() / f"text.{format}"
    with write_table(path, COLUMNS) as table:
        table.append([texts, np.zeros(len(texts)), np.zeros((len(texts), 2))])

    assert read_back(path)[0] == texts


def test_a_spreadsheet_runs_no_cell_and_keeps_negative_numbers(tmp_path):
    formulas = ["=1+1", "+SUM(A1)", "-2+3", "@A1", "\t=1", "'=1"]
    harmless = ["-1", "-0.5e3", "a=b", "'quoted'"]
    with write_table(tmp_path / "t.csv", [Text("=header"), Number("x")]) as table:
        table.append([formulas + harmless, [-1.5] * 10])

    found = pd.read_csv(tmp_path / "t.csv", dtype=str)
    assert found["'=header"].tolist() == [f"'{text}" for text in formulas] + harmless
    assert set(found["x"]) == {"-1.5"}


def test_a_file_name_that_is_not_utf8_is_written_with_escapes(tmp_path):
    with write_table(tmp_path / "t.csv", [Text("file")]) as table:
        table.append([[os.fsdecode(b"caf\xe9.wav")]])

    assert (tmp_path / "t.csv").read_text() == "file\ncaf\\udce9.wav\n"


@pytest.mark.parametrize("format", FORMATS)
def test_an_interrupted_run_leaves_the_old_file_and_nothing_else(tmp_path, format):
    path = tmp_path / f"table.{format}"
    path.write_text("old")

    def interrupted():
        with write_table(path, COLUMNS) as table:
            table.append([["a.wav"], [0], [[1, 2]]])
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(found, found.read_text()) for found in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe, heard = tmp_path / "pipe", []
    os.mkfifo(pipe)
    listener = threading.Thread(target=lambda: heard.append(pipe.read_text()), daemon=True)
    listener.start()
    with write_table(pipe, [Number("x")]) as table:
        table.append([[2.5]])
    listener.join(10)

    assert heard == ["x\n2.5\n"]
    assert stat.S_ISFIFO(pipe.stat().st_mode)


@pytest.mark.parametrize(
    ("name", "message"),
    [("t.xlsx", ".parquet"), ("folder.csv", "is a folder"), ("file/t.csv", "file is not a folder")],
)
def test_an_impossible_output_is_refused(tmp_path, name, message):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message), write_table(tmp_path / name, COLUMNS):
        pass


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "labels.csv").touch()
    (tmp_path / "link.csv").symlink_to("labels.csv")
    inputs = [tmp_path / "gone.wav", tmp_path / "labels.csv"]
    with pytest.raises(InputError, match="one of the inputs"):
        check_output(tmp_path / "link.csv", inputs, force=True)
