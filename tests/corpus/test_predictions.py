import csv
import io
from zipfile import ZipFile

import arff
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paravox.corpus import read_predictions
from paravox.errors import InputError
from paravox.tables.cells import escape_formula
from paravox.tables.writers import Matrix, Text, write_table

OURS = """\
system,file,start,end,speaker,fold,truth,prediction,score_01,score_NA
svm,a.wav,0,1.5,s1,1,01,01,0.75,0.25
svm,'=b.wav,0,,s2,2,01,NA,0.1,0.9
gru,a.wav,0,1.5,s1,1,01,NA,0.4,0.6
"""
ARFF = """\
% From another team
@RELATION ComParE2018_Task_Predictions_site
@attribute instance_name string
@attribute prediction { l, h }
@attribute score_l numeric
@attribute 'score_h' numeric

@data
'a.wav',l,7.5e-001,0.25
b.wav, h, 0.1, 0.9
"""


def read(folder, text, name="theirs.csv"):
    (folder / name).write_bytes(text.encode())
    return read_predictions(folder / name)


def test_our_own_file_gives_each_system(tmp_path):
    svm, gru = read(tmp_path, OURS)

    assert (svm.system, svm.files, svm.labels) == ("svm", ("a.wav", "=b.wav"), ("01", "NA"))
    assert (svm.starts, svm.ends, svm.folds) == ((0, 0), (1.5, None), ("1", "2"))
    assert (svm.classes, svm.scores.tolist()) == (("01", "NA"), [[0.75, 0.25], [0.1, 0.9]])
    assert (gru.system, gru.labels) == ("gru", ("NA",))


def test_a_respelled_system_or_fold_is_not_another(tmp_path):
    svm, _ = read(tmp_path, OURS.replace("svm,'=b.wav,0,,s2,2", "SVM,b.wav,0,,s2,1.0"))

    assert (svm.files, svm.folds) == (("a.wav", "b.wav"), ("1", "1"))


def test_a_clip_that_got_no_class_stays_in(tmp_path):
    text = (
        "file,start,end,prediction,warning,score_l,score_h\na.wav,,,,silent,,\nb.wav,0,2,h,,0,1\n"
    )

    (found,) = read(tmp_path, text)

    assert found.labels == (None, "h")
    np.testing.assert_array_equal(found.scores, [[np.nan, np.nan], [0, 1]])


@pytest.mark.parametrize(
    "text",
    [
        ARFF,
        "Filename;Predicted;PROB_L;PROB_H\r\na.wav;l;0,75;0,25\r\nb.wav;h;0,1;0,9\r\n",
        "file,l,h,age,predicted\na.wav,0.75,0.25,31,l\nb.wav,0.1,0.9,40,h\n",
        "file,label,score_l,score_h\na.wav,h,0.75,0.25\nb.wav,h,0.1,0.9\n",
        "path\tl\th\na.wav\t0.75\t0.25\nb.wav\t0.1\t0.9\n",
    ],
)
def test_other_peoples_scores(tmp_path, text):
    (found,) = read(tmp_path, text)

    assert (found.system, found.files, found.labels) == ("theirs", ("a.wav", "b.wav"), ("l", "h"))
    assert (found.classes, found.scores.tolist()) == (("l", "h"), [[0.75, 0.25], [0.1, 0.9]])
    assert (found.starts, found.folds) == (None, None)


@pytest.mark.parametrize(
    "text",
    [
        "file_name,prediction\na.wav,1\nb.wav,0\n",
        "filename,prediction,true\na.wav,1.0,?\nb.wav,0.0,?\n",
        ",file,label\n0,a.wav,1\n1,b.wav,0\n",
        "file,label,pred,score_1\na.wav,0,1,0.9\nb.wav,0,0,0.2\n",
    ],
)
def test_other_peoples_labels(tmp_path, text):
    (found,) = read(tmp_path, text)

    assert (found.labels, found.classes, found.scores) == (("1", "0"), None, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label,guess\na.wav,l,h\n", "no column 'prediction'"),
        ("file,truth\na.wav,l\n", "no column 'prediction'"),
        ("inst,prediction\n1,l\n", "no row names a column 'file'"),
        (OURS.replace("0.75", "high"), "line 2, column 'score_01': 'high'"),
        (OURS.replace("NA,0.1", "joy,0.1"), "line 3: the prediction is 'joy'"),
        (ARFF.replace(", 0.9", ""), "line 10: the row has 3 values"),
        (ARFF.partition("@data")[0], "no rows"),
    ],
)
def test_an_unclear_file_gets_a_message(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("name", ["compare2016_arff.csv", "emobase_arff.csv", "egemaps.arff"])
def test_real_feature_files_are_not_taken_for_predictions(shared, name):
    with pytest.raises(InputError, match=r"no column '(prediction|file)'"):
        read_predictions(shared / "formats" / "features" / name)


texts = st.text("aé=+-@'\",; \\%{", max_size=6).map(lambda start: f"{start.lstrip()}x")
rows = st.lists(st.tuples(texts, st.floats(0, 1)), min_size=1, max_size=5)


junk = st.text("\0\t\n\r \"',;|{}%@-.:/\\09eé", max_size=4)


@given(rows=rows, label=texts, as_arff=st.booleans())
def test_any_text_and_score_is_read_back(tmp_path_factory, rows, label, as_arff):
    header = ["file", "prediction", "score_other", f"score_{label}"]
    cells = [[file, label, score, 1 - score] for file, score in rows]
    if as_arff:
        # This writer does not escape the names of attributes.
        header[3], label = "score_x", "x"
        attributes = list(zip(header, ["STRING", "STRING", "REAL", "REAL"], strict=True))
        data = [[file, label, *scores] for file, _, *scores in cells]
        text = arff.dumps({"relation": "r", "attributes": attributes, "data": data})
    else:
        buffer = io.StringIO()
        csv.writer(buffer).writerows(
            [escape_formula(str(c)) for c in row] for row in [header, *cells]
        )
        text = buffer.getvalue()

    (found,) = read(tmp_path_factory.getbasetemp(), text)

    assert list(zip(found.files, found.scores[:, 0], strict=True)) == rows
    assert (set(found.labels), found.classes) == ({label}, ("other", label))


@given(text=st.sampled_from([OURS, ARFF]), at=st.integers(0, 230), junk=junk)
def test_a_damaged_file_gives_whole_rows_or_a_message(tmp_path_factory, text, at, junk):
    try:
        systems = read(tmp_path_factory.getbasetemp(), text[:at] + junk + text[at + 2 :])
        outcome = all(len(found.files) == len(found.labels) > 0 for found in systems)
    except InputError as error:
        outcome = "theirs.csv" in str(error)
    assert outcome


def test_an_archive_of_predictions_reads_back_and_a_pickle_in_one_is_refused(tmp_path):
    columns = [Text("file"), Matrix("scores", ["score_no", "score_yes"])]
    with write_table(tmp_path / "p.npz", columns) as table:
        table.append([["a.wav"], [[0.25, 0.75]]])
    with ZipFile(tmp_path / "q.npz", "w") as archive, archive.open("file.npy", "w") as member:
        np.save(member, np.array([{}], object))

    (found,) = read_predictions(tmp_path / "p.npz")

    assert (found.files, found.labels) == (("a.wav",), ("yes",))
    with pytest.raises(InputError, match="no archive of arrays"):
        read_predictions(tmp_path / "q.npz")
