import arff
import numpy as np
import pytest

from paravox.corpus import load_corpus, read_predictions, write_submission
from paravox.errors import InputError

WAVS = ["train_1.wav", "devel_1.wav", "test_1.wav", "test_2.wav"]
LABELS_2019 = {"lab/labels.csv": "file_name,label\ntrain_1.wav,m\ndevel_1.wav,l\ntest_1.wav,?\n"}
LABELS_2021 = {
    "lab/train.csv": "filename,label\ntrain_1.wav,m\n",
    "lab/devel.csv": "filename,label\ndevel_1.wav,l\n",
    "lab/test.csv": "filename,label\ntest_1.wav,?\ntest_2.wav,?\n",
}
LABELS_2018 = {
    "lab/ComParE2018_Mood.tsv": "file_name\tValence\tAge\ntrain_1.wav\tm\t3\ndevel_1.wav\tl\t4\n"
}


def package(root, files):
    for name, text in (files | {f"wav/{wav}": "" for wav in WAVS}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root.parent if root.name == "dist" else root


def submit(corpus, folder):
    scores = np.array([[0.1, 0.2, 0.7], [0.6, 0.3, 0.1]])
    return write_submission(corpus, corpus.clips[2:], ["m", "h"], ["h", "l", "m"], scores, folder)


@pytest.mark.parametrize(
    ("root", "files", "year", "start"),
    [
        ("any", LABELS_2018, 2018, "@relation ComParE2018_Mood_Predictions_Paravox\n"),
        ("any", LABELS_2019, 2019, "file_name,prediction\ntest_1.wav,m\ntest_2.wav,h\n"),
        ("ComParE2020_Mask", LABELS_2019, 2020, "file_name,prediction\ntest_1.wav,m\n"),
        ("any/dist", LABELS_2021, 2021, "filename,prediction\ntest_1.wav,m\n"),
        ("ComParE22-KSF/dist", LABELS_2021, 2022, "filename,prediction,true\ntest_1.wav,m,?\n"),
    ],
)
def test_each_year_runs_from_package_to_submission(tmp_path, root, files, year, start):
    corpus = load_corpus(package(tmp_path / root, files))

    assert corpus.challenge.year == year
    assert [(clip.file, clip.partition, clip.label) for clip in corpus.clips] == [
        ("train_1.wav", "train", "m"),
        ("devel_1.wav", "devel", "l"),
        ("test_1.wav", "test", None),
        ("test_2.wav", "test", None),
    ]
    path = submit(corpus, tmp_path / "out")
    assert path.read_text().startswith(start)
    (read_back,) = read_predictions(path)
    assert (read_back.files, read_back.labels) == (("test_1.wav", "test_2.wav"), ("m", "h"))


def test_the_2018_file_follows_the_order_of_the_packages_features(tmp_path):
    features = (
        "@relation x\n@attribute name string\n@attribute f[1] numeric\n@attribute class {l,m,h}\n"
        "@data\n'test_2.wav',1.0,?\n'test_1.wav',2.0,?\n"
    )
    files = LABELS_2018 | {"arff/ComParE2018_Mood.ComParE.test.arff": features}

    written = arff.loads(submit(load_corpus(package(tmp_path, files)), tmp_path).read_text())

    assert written["attributes"] == [
        ("instance_name", "STRING"),
        ("prediction", ["l", "m", "h"]),
        *[(f"score_{name}", "NUMERIC") for name in "lmh"],
    ]
    assert written["data"] == [
        ["test_2.wav", "h", 0.3, 0.1, 0.6],
        ["test_1.wav", "m", 0.2, 0.7, 0.1],
    ]


def test_hidden_test_speakers_are_each_another_person(tmp_path):
    table = "file_name\tlabel\tSubject (id)\ntrain_1.wav\t0\t7\ndevel_1.wav\t1\t8\ntest_1.wav\t\t\n"

    corpus = load_corpus(
        package(tmp_path, {"lab/ComParE2018_X.tsv": table}), speaker="Subject (id)"
    )

    assert [clip.speaker for clip in corpus.clips] == ["7", "8", "test_1.wav", "test_2.wav"]


def test_a_package_with_two_labels_needs_one_named(tmp_path):
    table = "filename_audio,filename_text,A_cat,V_cat\ntrain_1.wav,t.txt,L,H\n"
    folder = package(tmp_path, {"lab/labels.csv": table})

    assert load_corpus(folder).label_name is None
    assert load_corpus(folder, label="V_cat").clips[0].label == "H"


def test_only_a_package_takes_a_submission(tmp_path):
    corpus = load_corpus(package(tmp_path, {}))

    with pytest.raises(InputError, match="not a ComParE package"):
        submit(corpus, tmp_path)
