import json
from dataclasses import asdict
from pathlib import Path

import krippendorff
import numpy as np
import pytest

from paravox.corpus import load_corpora, read_inputs
from paravox.corpus.raters import Raters
from paravox.corpus.task import Task, for_task, with_labels
from paravox.errors import InputError

MOODS = "file,sex,label,level / a,f,calm,1 / b,m,Neutral,2.5 / c,f,joy,3 / d,m,fear,3.5 / e,f,,5"
RATED = "file,rater,label / a,1,x / a,2,x / a,3,y / b,1,x / b,2,y / b,3, / c,1,y"


@pytest.fixture
def labels(read):
    def of(text, **options):
        return {clip.file: clip.label for clip in read(text, keep_missing=True, **options).clips}

    return of


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"only": "label=joy,FEAR"}, {"c": "joy", "d": "fear"}),
        ({"only": {"sex": "f"}, "drop": ["label=", "level=3.0"]}, {"a": "calm"}),
        ({"map": "calm=neutral", "only": "label=neutral"}, {"a": "Neutral", "b": "Neutral"}),
        ({"map": {"calm": "neutral"}, "only": "label=calm"}, {"a": "Neutral"}),
        ({"map": "joy=fear,fear=joy", "only": "level=3,3.5"}, {"c": "fear", "d": "joy"}),
        (
            {"map": ["joy,fear=strong", "calm="], "only": "sex=f"},
            {"a": None, "c": "strong", "e": None},
        ),
    ],
)
def test_rows_are_selected_and_labels_renamed(labels, options, expected):
    assert labels(MOODS, **options) == expected


def test_a_rating_on_an_edge_belongs_to_the_class_above(labels):
    found = labels(MOODS, label="level", bins=[2.5, 3.5], map="below 2.5=low")

    assert list(found.values()) == ["low", *["2.5 to 3.5"] * 2, *["3.5 and above"] * 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "label=joy,feer"}, "--only: there is no label 'feer'. Did you mean 'fear'"),
        ({"drop": "sex=x"}, "--drop: there is no sex 'x'"),
        ({"drop": "six=f"}, "no column 'six'"),
        ({"map": "clam=neutral"}, "--map: there is no label 'clam'"),
        ({"only": "sex"}, "COL=A,B"),
        ({"map": "calm=a,calm=b"}, "two new names"),
        ({"only": "sex=f", "drop": "sex=f"}, "leave no row"),
        ({"label": "level", "bins": "2,50"}, "no rating is in the class '50 and above'"),
        ({"label": "level", "bins": "3,2"}, "rising numbers"),
        ({"bins": 2}, "'calm' is not a number"),
    ],
)
def test_a_value_that_matches_nothing_is_an_error(labels, options, message):
    with pytest.raises(InputError, match=message):
        labels(MOODS, **options)


def test_dropped_rows_need_no_audio_and_all_is_recorded(wav, read):
    wav("a.wav", "b.wav")

    (record,) = read(MOODS, only="label=neutral", map="calm=neutral").curation

    assert json.loads(json.dumps(asdict(record))) == {
        "corpus": "t.csv",
        "only": {"label": ["neutral"]},
        "drop": {},
        "bins": [],
        "map": {"calm": "neutral"},
        "left_out": 3,
        "raters": None,
    }
    assert "'calm' as 'neutral'" in record.sentences()[0]


def test_corpora_share_options_or_have_their_own(read):
    read(MOODS, "a.csv", keep_missing=True)
    read("file,my mood / x,hap / y,sad", "b c.csv", keep_missing=True)
    sources = ["a.csv", "b c.csv --label 'my mood' --map hap=joy"]

    first, second = load_corpora(sources, keep_missing=True, map=["calm=joy"])

    assert [first.clips[0].label, *(clip.label for clip in second.clips)] == ["joy", "joy", "sad"]
    with pytest.raises(InputError, match="no label 'bored'"):
        load_corpora(sources, keep_missing=True, map=["bored=sad"])
    with pytest.raises(InputError, match="--seed is no option"):
        load_corpora(["a.csv --seed 1"])


@pytest.mark.parametrize("shared", ["sex=f", ("sex=f",), ["sex=f"], {"sex": "f"}])
def test_own_selections_add_to_the_shared_ones_in_any_form(read, shared):
    read(MOODS, keep_missing=True)
    source = "t.csv --only level=1,2.5 --map joy=glad"

    (corpus,) = load_corpora([source], keep_missing=True, only=shared, map={"calm": "quiet"})

    assert [(clip.file, clip.label) for clip in corpus.clips] == [("a", "quiet")]


def test_raters_in_rows_or_columns_give_the_majority(read):
    wide = "file,r1,r2,r3 / a,x,x,y / b,x,y, / c,y,,"

    for text, label in (RATED, "label"), (wide, "r1,r2,r3"), (wide, "r*"):
        corpus = read(text, label=label, keep_missing=True)
        assert [(c.file, c.label) for c in corpus.clips] == [("a", "x"), ("b", None), ("c", "y")]
        assert set(corpus.clips[0].columns) == {"file", "label"}
        raters = corpus.curation[0].raters
        assert (raters.rule, raters.clips, raters.ratings, raters.undecided) == (
            "majority",
            3,
            6,
            1,
        )


def test_a_rater_is_dropped_before_the_vote_and_a_label_after_it(labels):
    assert labels(RATED, drop="rater=2") == {"a": None, "b": "x", "c": "y"}
    assert labels(RATED, only="label=y") == {"c": "y"}


def test_numbers_give_their_mean_unless_they_are_classes(read):
    corpus = read("file,label / a,1 / a,1 / a,4 / b,2 / b,3", keep_missing=True)

    assert for_task(corpus, "regression").ratings().tolist() == [2, 2.5]
    as_classes = for_task(corpus, None)
    assert [clip.label for clip in as_classes.clips] == ["1", None]
    assert as_classes.curation[0].raters.rule == "majority"


def test_a_models_predictions_are_not_scored_on_raters_rows(read):
    read(RATED, keep_missing=True)
    task = Task("label", ("x", "y"))

    assert with_labels(read_inputs([Path("t.csv")]), task, None) is None
    assert len(with_labels(read_inputs(["t.csv"], label="label"), task, "label")) == 3


@pytest.mark.parametrize(("rule", "level"), [("majority", "nominal"), ("mean", "interval")])
def test_agreement_is_krippendorffs_alpha(rule, level):
    rng = np.random.default_rng(0)
    ratings = (rng.integers(1, 4, 40) + rng.integers(0, 2, (4, 40))).astype(float)
    ratings[rng.random(ratings.shape) < 0.3] = np.nan
    votes = [tuple(f"{one:g}" for one in clip if one > 0) for clip in ratings.T]

    expected = krippendorff.alpha(ratings, level_of_measurement=level)
    assert Raters.of(votes, rule).alpha == pytest.approx(expected)


def test_a_column_may_give_both_the_speaker_and_the_label(read):
    renamed = read("file,speaker / a,ann / b,bob", label="speaker", map="ann=f", keep_missing=True)
    voted = read("file,speaker,r2 / a,ann,ann", label="speaker,r2", keep_missing=True)

    assert [(clip.speaker, clip.label) for clip in renamed.clips] == [("ann", "f"), ("bob", "bob")]
    assert [(clip.speaker, clip.label) for clip in voted.clips] == [("ann", "ann")]


def test_raters_columns_may_be_a_list(wav, read):
    wav("a.wav")

    corpus = read("file,x,y,z / a.wav,joy,fear,fear", label=["x", "y", "z"])

    assert corpus.clips[0].label == "fear"
