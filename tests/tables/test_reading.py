import csv
import datetime
import io
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from paravox import tables
from paravox.corpus import load_corpus
from paravox.errors import InputError

CLEAN = """\
file,speaker,emotion,start,end
wav/a.wav,01,anger,0.5,1.25
wav/é.wav,Al,None,0,2
wav/c.wav,1,,1.5,
"""
EXPECTED = [
    ("wav/a.wav", "01", "anger", 0.5, 1.25),
    ("wav/é.wav", "Al", "None", 0, 2),
    ("wav/c.wav", "1", None, 1.5, None),
]
ROWS = [line.split(",") for line in CLEAN.splitlines()]


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("wav").mkdir()
    for name, *_ in EXPECTED:
        Path(name).touch()


def from_text(text, **options):
    Path("t.csv").write_bytes(text.encode())
    return load_corpus("t.csv", **options)


def facts(corpus):
    return [
        (c.path.relative_to(Path.cwd()).as_posix(), c.speaker, c.label, c.start, c.end)
        for c in corpus.clips
    ]


def joined(separator, cell=str):
    return "".join(separator.join(map(cell, row)) + "\n" for row in ROWS)


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": joined("\t"),
    "bars": joined("|"),
    "semicolons and decimal commas": joined(";").replace(".5", ",5").replace(".25", ",250"),
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("1.5", '"1,5"'),
    "Excel's separator line": "sep=;\n" + joined(";"),
    "spaces everywhere": joined(",", lambda cell: f" {cell}\xa0 "),
    "spaces around quotes": joined(",", lambda cell: f' "{cell}" '),
    "other headers": CLEAN.replace("file,speaker", "File Name,SPEAKER").replace("end", "End (s)"),
    "titles": "My file list, 2024\nFile,export.xlsx\n,,,,\n" + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,\n\n  \n,,,,,,\n"),
    "short rows": CLEAN.replace("1.5,", "1.5"),
    "a repeated header": CLEAN.replace("wav/c", "file,speaker,emotion,start,end\nwav/c"),
    "a failed lookup": CLEAN.replace("1,,", "1,#N/A,"),
    "clock times": CLEAN.replace("0.5", "0 days 00:00:00.500000").replace(",2\n", ",0:02\n"),
    "durations": CLEAN.replace("end", "duration").replace("1.25", "0.75"),
    "backslashes and another case": CLEAN.replace("wav/", ".\\WAV\\"),
    "paths from another computer": CLEAN.replace("wav/", "C:\\Users\\me\\study\\wav\\"),
    "accents as on macOS": unicodedata.normalize("NFD", CLEAN),
    "R's write.csv": '"","file","speaker","emotion","start","end"\n'
    '"1","wav/a.wav","01","anger",0.5,1.25\n'
    '"2","wav/é.wav","Al","None",0,2\n'
    '"3","wav/c.wav","1",NA,1.5,NA\n',
    "R's write.table": '"file" "speaker" "emotion" "start" "end"\n'
    '"1" "wav/a.wav" "01" "anger" 0.5 1.25\n'
    '"2" "wav/é.wav" "Al" "None" 0 2\n'
    '"3" "wav/c.wav" "1" NA 1.5 NA\n',
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(form):
    assert facts(from_text(SAVED_AS[form], label="Emotion")) == EXPECTED


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.active.append(["Export summary"])
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("t.XLSX")
    return "t.XLSX"


def test_a_workbook_with_typed_cells_and_a_title():
    rows = [
        ["Table 1"],
        [None, *ROWS[0]],
        [None, "wav/a.wav", "01", "anger", 0.5, 1.25],
        [None, "wav/é.wav", "Al", "None", 0, datetime.time(0, 0, 2)],
        [],
        [None, "wav/c.wav", 1.0, None, 1.5, None],
    ]
    path = workbook(people=[["name", "age"], ["01", 30]], clips=rows)

    assert facts(load_corpus(path, label="emotion")) == EXPECTED


def test_a_merged_cell_belongs_to_each_of_its_rows():
    book = openpyxl.load_workbook(workbook(clips=ROWS))
    book["clips"].merge_cells("B2:B3")
    book.save("t.xlsx")

    assert [clip.speaker for clip in load_corpus("t.xlsx").clips] == ["01", "01", "1"]


@pytest.mark.parametrize(
    "second", [ROWS, [["file", "mood"], ["b", "joy"]], [["recording"], ["b.wav"], ["d.wav"]]]
)
def test_two_sheets_of_clips_are_not_chosen_between(second):
    path = workbook(train=ROWS, test=second)

    with pytest.raises(InputError, match=r"sheets 'train', 'test'.*--sheet"):
        load_corpus(path)
    assert facts(load_corpus(path, "emotion", sheet="Train")) == EXPECTED


def test_a_sheet_that_explains_the_columns_is_no_rival():
    codebook = [["Column", "Meaning"], ["file", "where the audio lies"], ["speaker", "who"]]

    assert len(load_corpus(workbook(codebook=codebook, clips=ROWS))) == 3


def test_a_table_above_the_table_is_not_taken_for_a_title():
    with pytest.raises(InputError, match=r"line 2: the row names a recording.*line 4"):
        from_text("file,label\nwav/a.wav,joy\n\n" + CLEAN)


@pytest.mark.parametrize("name", ["wav/{}.wav", "wav/{}"])
def test_rows_between_two_stray_quotes_are_rows(name):
    rows = [(name.format("a"), '"We go.', "x"), (name.format("c"), 'So be it."', "y")]
    text = "".join("\t".join(row) + "\n" for row in [("path", "text", "label"), *rows])

    assert [clip.label for clip in from_text(text).clips] == ["x", "y"]


def test_stray_quotes_in_a_csv_are_refused_but_a_cell_may_have_several_lines():
    with pytest.raises(InputError, match="line 2: a cell opens a quotation mark"):
        from_text('file,text\nwav/a.wav,"We go.\nwav/c.wav,So be it."\n')
    text = 'file\ttext\tlabel\nwav/a.wav\t"One\nTwo"\tx\n'
    assert from_text(text).column("text") == ["One\nTwo"]


def test_a_dataframe_with_an_audformat_index_and_its_parquet_file():
    names, speakers, labels, starts, ends = zip(*EXPECTED, strict=True)
    times = [pd.to_timedelta(np.array(column, float), unit="s") for column in (starts, ends)]
    index = pd.MultiIndex.from_arrays([names, *times], names=["file", "start", "end"])
    frame = pd.DataFrame({"speaker": speakers, "emotion": pd.Categorical(labels)}, index)
    frame.to_parquet("t.parquet")

    assert facts(load_corpus(frame, label="emotion")) == EXPECTED
    assert facts(load_corpus("t.parquet", label="emotion")) == EXPECTED


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float32"])
def test_numbers_read_as_they_were_typed_from_every_source(dtype):
    frame = pd.DataFrame({"file": [row[0] for row in EXPECTED]})
    frame["label"] = pd.array([1, None, 0.1], dtype)
    frame.to_parquet("t.parquet")
    frame.to_csv("t.csv")

    for source in (frame, "t.parquet", "t.csv"):
        assert [clip.label for clip in load_corpus(source).clips] == ["1", None, "0.1"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_read_only_when_named(encoding):
    Path("t.csv").write_bytes(CLEAN.encode(encoding))

    with pytest.raises(InputError, match=r"not UTF-8.*--encoding"):
        load_corpus("t.csv")
    assert facts(load_corpus("t.csv", label="emotion", encoding=encoding)) == EXPECTED


def test_quotes_in_unquoted_tab_separated_text_swallow_no_rows():
    corpus = from_text('file\ttext\nwav/a.wav\t"Well\nwav/c.wav\tshe said "no" twice\n')

    assert corpus.column("text") == ['"Well', 'she said "no" twice']


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        ("file,label\n\n", {}, "no rows"),
        ("wav/a.wav,joy\n", {}, "no row names a column 'file'.*--file"),
        (CLEAN, {"label": "emoton"}, "Did you mean 'emotion'"),
        (CLEAN, {"encoding": "klingon"}, "no encoding 'klingon'"),
        (CLEAN.replace(",Al,", ",,"), {}, "line 3: there is no speaker"),
        (SAVED_AS["R's write.csv"].replace('"Al"', "NA"), {}, "line 3: there is no speaker"),
        (CLEAN + ",2,Total,2,3\n", {}, "line 5: the row has no file"),
        (CLEAN.replace("0.5", "0,5"), {}, "line 2: the row has 6 cells.*decimal comma"),
        (CLEAN.replace("anger", '"anger'), {}, "line 2: a cell opens a quotation mark"),
        (CLEAN.replace("0.5", "about 1"), {}, "line 2, column 'start': 'about 1'"),
        (CLEAN.replace("0.5", "nan"), {}, "line 2: the segment has an end but no start"),
        (CLEAN.replace("emotion", "speaker"), {}, "2 columns are named 'speaker'"),
        ("file,onset\nwav/a.wav,0\nwav/a.wav,1\n", {}, "'onset' could be times"),
        ("file,partition\nwav/a.wav,fold1\n", {}, "line 2: the partition is 'fold1'"),
        ("file,partition\na,dev\nb,eval\nc,test\n", {"keep_missing": True}, "unclear.*'eval'"),
    ],
)
def test_an_unclear_table_gets_a_message_that_names_the_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        from_text(text, **options)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".numbers", ".pkl", ".wav"])
def test_a_file_that_is_no_table_is_named(suffix):
    Path(f"t{suffix}").write_text(CLEAN)

    with pytest.raises(InputError, match=rf"^t\{suffix}"):
        load_corpus(f"t{suffix}")


def test_a_table_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(tables, "MOST_TABLE_BYTES", 10)

    with pytest.raises(InputError, match="a table may have"):
        from_text(CLEAN)


def test_reading_a_csv_or_a_folder_imports_nothing_heavy():
    from_text(CLEAN)
    script = (
        "import sys; from paravox.corpus import read_inputs; read_inputs(['t.csv', 'wav']); "
        "print({'pandas', 'pyarrow', 'yaml', 'python_calamine'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


names = st.text("abé卞 ,;|\t\n\"'\\", max_size=8).map(lambda middle: f"x{middle}y")


junk = st.text("\0\t\n\r \"',;|{}%@-.:/\\09eé", max_size=4)


@example(rows=[('x" \ny', 'x" ,y')], separator=",", quoting=csv.QUOTE_ALL, line_end="\n", title="")
@given(
    rows=st.lists(st.tuples(names, names), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "Study 2; all files, final\n\n"]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(
    tmp_path_factory, rows, separator, quoting, line_end, title
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([("note", "file"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes((title + text.getvalue()).encode())

    corpus = load_corpus(path, keep_missing=True)

    assert [(clip.columns["note"], clip.file) for clip in corpus.clips] == rows


@given(form=st.sampled_from(list(SAVED_AS.values())), at=st.integers(0, 120), junk=junk)
def test_a_damaged_table_gives_sound_clips_or_a_message(tmp_path_factory, form, at, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes((form[:at] + junk + form[at + 2 :]).encode())

    try:
        clips = load_corpus(path, label="emotion", keep_missing=True).clips
        outcome = all(
            clip.file and np.isfinite([clip.start, clip.end or 0]).all() for clip in clips
        )
    except InputError as error:
        outcome = "damaged.csv" in str(error)
    assert outcome
