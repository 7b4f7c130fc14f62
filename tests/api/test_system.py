"""A user's own features and learner, against planted answers and scikit-learn's own results."""

import json
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model, svm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler

import paravox
from paravox import InputError, System
from paravox.corpus.task import Task
from paravox.evaluation.protocol import plan
from paravox.features import FeatureBatch
from paravox.learners.base import Context, Examples
from paravox.learners.estimator import Estimator
from paravox.runtime import Runtime
from paravox.systems import fitting
from tests import planted

QUICK = {"folds": 2, "quiet": True, "jobs": 1}


@pytest.fixture
def corpus(table):
    return paravox.load_corpus(table, "style")


@pytest.fixture
def own(table):
    """Features that tell the style, in a table whose rows are not in the corpus's order."""
    rng, flags = np.random.default_rng(0), pd.get_dummies(table["style"])
    features = (flags + rng.normal(0, 0.05, flags.shape)).astype(np.float32)
    return features.assign(file=table.file).sample(frac=1, random_state=0)


def rows_of(result, name="mine"):
    return result.predictions.query("system == @name").reset_index(drop=True)


def score(result, name="mine"):
    return result.findings.primary.row(name).score.value


def run(corpus, features, learner="lda", **options):
    return paravox.evaluate(corpus, System("mine", features, learner), **QUICK | options)


def test_a_users_pipeline_predicts_what_scikit_learn_does_on_our_folds(corpus):
    features = paravox.extract(corpus, features="egemaps", quiet=True).iloc[:, :8]
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.1))
    folds = paravox.folds(corpus, **QUICK)
    expected = cross_val_predict(model, features, folds.table.truth, cv=folds)

    assert list(rows_of(run(corpus, features[::-1], model)).prediction) == list(expected)
    # An estimator alone is standardised for it.
    assert list(rows_of(run(corpus, features, model[-1])).prediction) == list(expected)
    assert len(set(expected)) == 3


SAVERS = {
    "csv": lambda own, path: own.to_csv(path),  # With its row numbers.
    "txt": lambda own, path: own.to_csv(path, sep=";", decimal=",", index=False),
    "parquet": lambda own, path: own.set_index("file").to_parquet(path),
}


@pytest.mark.parametrize("suffix", SAVERS)
def test_a_table_in_any_format_is_matched_by_file(corpus, own, tmp_path, suffix):
    own = own.assign(file=own.file.str.replace(r".*/(.*)\.wav", r"\1", regex=True))
    stranger = own[:1].assign(file="not in the corpus")
    SAVERS[suffix](pd.concat([stranger, own]), path := tmp_path / f"own.{suffix}")

    result = run(corpus, path)

    assert score(result) == 1
    pd.testing.assert_frame_equal(rows_of(result), rows_of(run(corpus, own)), atol=1e-6)


@pytest.mark.parametrize("name", ["own.csv", "own.npz", "own.arff", "own.parquet"])
def test_what_extract_wrote_scores_as_the_set_itself(corpus, tmp_path, name):
    paravox.extract_to(tmp_path / name, corpus, features="gemaps", quiet=True)

    own, built_in = (rows_of(run(corpus, one)) for one in (tmp_path / name, "gemaps"))

    pd.testing.assert_frame_equal(own, built_in, atol=1e-4)


def test_segments_are_matched_by_their_times(table):
    halves = pd.concat([table[::3].assign(start=s, end=s + 0.3, half=s > 0) for s in (0, 0.3)])
    corpus = paravox.load_corpus(halves, "half")
    own = halves[["file", "start", "end"]].assign(
        late=halves.start + np.arange(len(halves)) % 2 / 99
    )

    assert score(run(corpus, own.sample(frac=1, random_state=0))) == 1
    with pytest.raises(InputError, match="could be any of"):
        run(corpus, own.drop(columns=["start", "end"]))


def with_cell(own, value):
    own = own.astype({"calm": object})
    own.iloc[3, 0] = value
    return own


FAULTS = {
    r"no row for 1 of 72 clips: .*voice01_calm_1.wav": lambda own: own.drop(index=0),
    "position 3, column 'calm': 'high' is not a number": lambda own: with_cell(own, "high"),
    "position 3, column 'calm': inf is too large": lambda own: with_cell(own, np.inf),
    "column 'remark': 'fine' is not a number": lambda own: own.assign(remark="fine"),
    "two rows that differ": lambda own: pd.concat([own, own[:1].assign(calm=9)]),
    "row is empty for 1 clip": lambda own: own[["file"]].merge(own[1:], how="left"),
    "never matched to clips by their order": lambda own: own.drop(columns="file"),
    "never by order": lambda own: own.to_numpy(),
    # Neither a first window nor a first frame passes for its whole clip.
    r"no row for 72 .*\(0 s to 0.2 s\)": lambda own: own.assign(start=0, end=0.2),
    "Keep one row per clip": lambda own: pd.concat(
        [own.assign(frameTime=0), own.assign(frameTime=0.01, calm=9)]
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_tables_faults_are_named(corpus, own, message):
    with pytest.raises(InputError, match=message):
        run(corpus, FAULTS[message](own))


def test_labels_raters_speakers_and_row_numbers_in_a_table_are_no_features(table, caplog):
    code = pd.factorize(table["style"])[0]
    noise = np.random.default_rng(0).normal(size=len(table))
    table = table.assign(
        a=code, b=code, who=pd.factorize(table.speaker)[0], noise=noise, twice=7 - code
    )
    corpus = paravox.load_corpus(table.drop(columns="speaker"), "a,b", speaker="who")

    result = run(corpus, table.reset_index(), task="classification")

    assert score(result) < 0.55
    assert result.findings.systems[0].notes[:2] == [
        "Taken from a DataFrame: 1 column (noise).",
        "Left out, as no features: index, speaker, style, a, b, who, twice.",
    ]
    run(corpus, table[["file"]].assign(hidden=2 - code), task="classification")
    assert "The label itself seems to be among them, under another name: hidden" in caplog.text


def test_sets_tables_and_functions_are_joined_in_order_and_fused(corpus, own):
    seen = []

    class Spy(KNeighborsClassifier):
        def fit(self, x, y):
            seen.append(x)
            return super().fit(x[:, -3:], y)

        def predict_proba(self, x):
            return super().predict_proba(x[:, -3:])

    joined = [lambda signal, rate: {"rate": rate}, "gemaps", lambda signal: [1, 2], own]
    systems = [System("My system", joined, make_pipeline(Spy())), "egemaps-svm"]
    result = paravox.evaluate(corpus, systems, **QUICK)

    assert {tuple(row) for x in seen for row in x[:, [0, 63, 64]]} == {(16000, 1, 2)}
    assert score(result, "My system") == 1
    assert set(result.findings.systems[2].folds[0].choice) == {"My system", "egemaps-svm"}


def test_a_function_hears_each_changed_clip_and_cannot_harm_the_others(corpus):
    def level(signal, sr=22050):
        assert sr == 16000
        found = np.log(signal.std())
        signal[:] = 0
        return found

    systems = [System("mine", level), System("beside", lambda signal: np.log(signal.std()))]
    result = paravox.evaluate(corpus.take(range(0, 72, 4)), systems, stress=True, **QUICK)

    mine, beside = (rows_of(result, name).drop(columns="system") for name in ("mine", "beside"))
    pd.testing.assert_frame_equal(mine, beside)
    assert any(row.differences["mine"].value for row in result.findings.stress.changes)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda signal: 1 / 0,
            r"voice01_calm_1.wav: the function <lambda> raised ZeroDivisionError",
        ),
        (lambda signal: signal[::1000], "the same values for every clip"),
        (lambda signal: np.ones((5, 3)), r"shape \(5, 3\)"),
        (lambda signal: None, "gives None"),
        (lambda signal: {"f0": "high"}, "as 'f0', 'high'"),
        (lambda signal: -np.inf, "infinite"),
    ],
)
def test_a_functions_faults_are_named(corpus, function, message):
    with pytest.raises(InputError, match=message):
        run(corpus, function)


def test_changed_code_and_changed_tables_are_never_served_from_the_cache(
    corpus, own, tmp_path, monkeypatch
):
    monkeypatch.setattr("paravox.systems.jobs.WORTH_KEEPING_S", -1)
    state = {"shift": 0, "value": 0}

    class Nearest(LinearDiscriminantAnalysis):
        def predict_proba(self, x):
            return np.roll(super().predict_proba(x), state["shift"], axis=1)

    seen = []

    def constant(signal):
        seen.append(state["value"])
        return state["value"]

    own.to_csv(path := tmp_path / "own.csv")
    systems = [System("code", [own, constant], Nearest()), System("table", path)]
    before = paravox.evaluate(corpus, systems, **QUICK)
    state |= {"shift": 1, "value": 1}
    own.assign(calm=0, lively=0, tense=0).to_csv(path)
    after = paravox.evaluate(corpus, systems, **QUICK)

    assert (score(before, "code"), score(after, "code")) == (1, 0)
    assert (score(before, "table"), score(after, "table")) == (1, pytest.approx(1 / 3))
    assert seen.count(0) == seen.count(1) >= len(corpus)


def test_the_grid_is_chosen_on_other_speakers_than_those_fitted_or_scored(corpus, own, table):
    class Recalls(ClassifierMixin, BaseEstimator):
        """It reads the class from one column, and fails on meeting a speaker again."""

        def __init__(self, column=0):
            self.column = column

        def fit(self, x, y):
            self.speakers_ = set(x[:, 0])
            return self

        def predict(self, x):
            assert not self.speakers_ & set(x[:, 0])
            return x[:, self.column].round() % 3

    who, code = pd.factorize(table.speaker)[0], pd.factorize(table["style"], sort=True)[0]
    features = table[["file"]].assign(who=who, wrong=code + 1.1 - who / 99, right=code + who / 99)
    grid = {"recalls__column": np.arange(3)}
    system = System("mine", features, make_pipeline(Recalls()), grid=grid)

    result = paravox.evaluate(corpus, system, **QUICK)

    assert score(result) == 1
    assert [run.choice for run in result.findings.systems[0].folds] == [{"recalls__column": 2}] * 2


def fitted(estimator, train, **fields):
    learner = Estimator(estimator, **fields)
    return learner, learner.fit(train, (), Context())


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        make_pipeline(StandardScaler(), svm.LinearSVC()),
        LinearDiscriminantAnalysis(),
        KNeighborsClassifier(90),
    ],
    ids=str,
)
def test_unequal_classes_get_equal_priors_with_or_without_weights(estimator):
    rng = np.random.default_rng(0)
    y, y_test = np.repeat([0, 1], [2700, 300]), np.repeat([0, 1], 1000)
    x, x_test = (FeatureBatch.of(rng.normal(own, 1)[:, None]) for own in (y, y_test))
    learner, state = fitted(estimator, Examples(x, y, np.arange(len(y)), 2))

    # Left to itself, each would give the rare class about 2 % of the clips.
    assert learner.load(state)(x_test).argmax(axis=1).mean() == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("estimator", [LogisticRegression(), KNeighborsClassifier(3)], ids=str)
def test_labels_shuffled_between_speakers_score_at_chance(estimator):
    speakers, scores = np.repeat(np.arange(12), 4), []
    for seed in range(20):
        y = np.random.default_rng(seed).permutation([0] * 7 + [1] * 5)[speakers]
        x = planted.vectors(speakers, y, signal=0, seed=seed)
        folds = plan(planted.audited(speakers, y), None, seed).folds
        dataset, recipe = planted.dataset(x, y, speakers, 2), planted.recipe(Estimator(estimator))
        fits = fitting.fit(recipe, dataset, [fold.train for fold in folds], seed, Runtime(jobs=1))
        right = np.empty(len(y))
        for fold, fit in zip(folds, fits, strict=True):
            said = fit.ensemble.answer(dataset.inputs_of(fold.test)).argmax(axis=1)
            right[fold.test] = said == y[fold.test]
        scores.append((right[y == 0].mean() + right[y == 1].mean()) / 2)

    assert np.mean(scores) == pytest.approx(0.5, abs=0.05)


CLASSIFIERS = [
    LogisticRegression(),
    linear_model.RidgeClassifier(),
    linear_model.SGDClassifier(),
    svm.LinearSVC(),
    svm.SVC(kernel="linear"),
    LinearDiscriminantAnalysis(),
    make_pipeline(MinMaxScaler(), SelectKBest(k=4), PCA(3), LogisticRegression()),
    make_pipeline(SimpleImputer(strategy="median", add_indicator=True), svm.LinearSVC()),
]
REGRESSORS = [Ridge(), svm.SVR(kernel="linear"), linear_model.PoissonRegressor()]


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [*((one, n) for one in CLASSIFIERS for n in (2, 4)), *((one, 0) for one in REGRESSORS)],
    ids=str,
)
def test_a_linear_model_as_arrays_decides_as_the_estimator_does(estimator, classes):
    rng = np.random.default_rng(0)
    y = np.arange(160) % (classes or 5)
    x = (rng.normal(size=(160, 6)) + 3 * np.eye(6)[y]) * [1, 1, 1, 1, 1e3, 1e-3] + 5
    x[rng.random(x.shape) < 0.03] = np.nan
    train, test = FeatureBatch.of(x[:120]), FeatureBatch.of(x[120:])
    learner, state = fitted(estimator, Examples(train, y[:120], np.arange(120), classes))

    arrays = learner.to_arrays(state, train)

    assert all(array.dtype.kind in "if" for array in arrays.values())
    scores = Estimator().load(arrays)(test)
    assert scores == pytest.approx(learner.load(state)(test), abs=1e-6)
    expected = state["fitted"][0].predict(learner._prepared(state, test.matrix()))
    decided = scores.argmax(axis=1) if classes else scores[:, 0]
    assert np.mean(np.isclose(decided, expected)) >= 0.95  # An SVC breaks tied votes otherwise.


def test_an_estimators_parameters_may_name_classes_and_columns():
    y, x = np.arange(40) % 2, FeatureBatch.of(np.c_[np.arange(40) % 2, np.arange(40) % 7])
    train, about = Examples(x, y, np.arange(40), 2), {"task": Task("mood", ("calm", "tense"))}

    def decisions(column, **parameters):
        columns = make_column_transformer(("passthrough", [column]))
        model = make_pipeline(columns, LogisticRegression(**parameters))
        learner, state = fitted(model, train, columns=("telling", "idle"), **about)
        return learner.load(state)(x).argmax(axis=1)

    assert (decisions("telling") == y).all()
    assert (decisions("idle", class_weight={"tense": 9}) == 1).all()


def test_an_estimators_warnings_are_said_once_and_its_errors_name_it(corpus, own, caplog):
    with warnings.catch_warnings(action="error"):
        result = run(corpus, own, LogisticRegression(max_iter=1))

    assert "ConvergenceWarning" in result.findings.systems[0].notes[-1]
    assert caplog.text.count("ConvergenceWarning") == 1
    with pytest.raises(InputError, match=r"LogisticRegression\(C=-1.* could not be fitted"):
        run(corpus, own, LogisticRegression(C=-1))


@pytest.mark.parametrize("label", ["style", "rating"])
def test_a_saved_model_gives_the_scores_of_its_fold(table, label, tmp_path, command):
    ratings = label == "rating"
    corpus = paravox.load_corpus(table.assign(rating=pd.factorize(table["style"])[0]), label)
    model, setting = (Ridge(), "alpha") if ratings else (LogisticRegression(), "C")
    systems = [
        System("guard", "egemaps+gemaps", model, grid={setting: [0.1, 10]}),
        System("a.b/c", "egemaps", "svm", grid={"C": [0.01]}),
        System("words", "mel", "boaw", grid={"words": 8, "C": 0.01}),
    ]
    options = {"task": "regression" if ratings else None, "settings": {"A.b/c.trim": True}}
    fold = rows_of(paravox.evaluate(corpus, systems, **QUICK | options), "fusion").query(
        "fold == '2'"
    )
    rest = corpus.take(np.flatnonzero(~table.file.isin(fold.file)))

    path = paravox.train(rest, systems, **options).save(tmp_path / "model")

    predicted = paravox.load_model(path).predict(list(fold.file))
    columns = ["prediction"] if ratings else ["score_calm", "score_lively", "score_tense"]
    assert predicted[columns].to_numpy(float) == pytest.approx(fold[columns].to_numpy(), abs=1e-5)
    assert f"guard: {model}, after standardising, on egemaps and gemaps" in command("info", path)[1]


class Derived(LogisticRegression):
    pass


@pytest.mark.parametrize(
    ("system", "reason"),
    [
        (
            System("s", "egemaps", RandomForestClassifier()),
            "RandomForestClassifier would take a pickle",
        ),
        (System("s", "egemaps", Derived()), "Derived would take a pickle"),
        (
            System("s", "egemaps", make_pipeline(PolynomialFeatures(), Derived())),
            "PolynomialFeatures",
        ),
        (System("s", "egemaps", svm.SVC(), grid={"kernel": ["linear", "rbf"]}), "SVC would take"),
        (System("s", ["egemaps", partial(np.std)]), "the function std would take a pickle"),
        (System("s", "own.csv"), "the table own.csv holds them only for these"),
    ],
)
def test_train_refuses_before_it_reads_any_audio(corpus, system, reason, monkeypatch):
    monkeypatch.setattr("paravox.evaluation.prepare.inspect_clips", None)
    with pytest.raises(InputError, match=f"s can be evaluated, but not saved: .*{reason}"):
        paravox.train(corpus, system)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Fusion", "egemaps"), "one of Paravox's own names"),
        # A saved model would take these for the systems of events.
        (("boundaries", "egemaps"), "one of Paravox's own names"),
        (("whisper-rbf", "egemaps"), "one of Paravox's own names"),
        (("", "egemaps"), "Give a short text"),
        (("s", "egemap"), "Did you mean 'egemaps'"),
        (("s", "egemaps", "svn"), "Did you mean 'svm'"),
        (("s", "egemaps", LogisticRegression), "Give an instance"),
        (("s", "egemaps", StandardScaler()), "has no predict"),
        (("s", "egemaps", LogisticRegression(), {"c": [1]}), "Invalid parameter 'c'"),
        (("s", "egemaps", "svm", {"upsample": [True, False]}), "chooses among values of C"),
        (("s", np.std, "boaw"), "reads frames"),
        (("s", "mel", "raw-gru"), "do not line up"),
    ],
)
def test_a_system_that_cannot_work_is_refused_where_it_is_made(arguments, message):
    with pytest.raises(InputError, match=message):
        System(*arguments)


def test_what_does_not_suit_a_run_is_refused(corpus, own):
    with pytest.raises(InputError, match="is a regressor, but style is read as classes"):
        run(corpus, own, Ridge())
    with pytest.raises(InputError, match="--stress changes the audio"):
        run(corpus, own, stress=True)
    with pytest.raises(InputError, match="neither trimmed nor changed"):
        run(corpus, own, settings={"mine.copies": 1})
    with pytest.raises(InputError, match="Two systems are named"):
        paravox.evaluate(corpus, [System("a", own), System("A", own)])


def test_the_command_line_takes_a_table_and_never_writes_over_it(voices, own, tmp_path, command):
    own.to_csv(path := tmp_path / "own.csv", index=False)
    usual = "evaluate", voices, "--label", "style", "--folds", 2, "-o", tmp_path, "--force"

    assert command(*usual, "--features", path, "--learner", "svm")[0] == 0

    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["headline"], results["scoreboards"][0]["rows"][0]["score"]["value"]) == (
        "own",
        1,
    )
    path = path.rename(tmp_path / "predictions.csv")
    changed = "--systems", "egemaps-svm", "--set", f"egemaps-svm.features={path}"
    for way in (("--features", path), changed):
        status, _, messages = command(*usual, *way)
        assert (status, "input" in messages) == (2, True)
