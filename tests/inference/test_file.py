import json
import os
import pickle
import stat
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import paravox
from paravox import InputError, errors, load_model
from paravox.inference import description, file
from paravox.learners.boaw import BagOfWords
from paravox.report.model_card import describe
from paravox.systems.catalog import PRESETS, SAVED_SYSTEMS, SYSTEMS
from paravox.systems.ensemble import Ensemble, Member
from paravox.systems.settings import settings_of
from tests.inference.freeze import MODELS, scores_of

SVMS, NETWORK = MODELS / "format-1-svms.paravox", MODELS / "format-1-network.paravox"


def rewritten(source, target, edit):
    """Change a model as another release might have written it: with a valid checksum."""
    text, arrays = file.unpack(source)
    about = json.loads(text)
    del arrays[file.CHECKSUM]
    edit(about, arrays)
    target.write_bytes(file.pack(json.dumps(about), arrays))
    return target


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("files") / "changed.paravox"


def test_a_loaded_model_gives_the_scores_of_the_fold_that_left_the_same_speaker_out(corpus, model):
    folds = paravox.evaluate(corpus).predictions.query("system == 'fusion' & speaker == 'voice01'")
    table = model.predict([str(corpus.clips[0].path.parents[1] / name) for name in folds.file])

    assert len(table) == 12
    assert table.prediction.tolist() == folds.prediction.tolist()
    np.testing.assert_allclose(table.filter(like="score_"), folds.filter(like="score_"), atol=1e-5)


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.paravox")), ids=lambda path: path.stem)
def test_a_model_of_every_format_keeps_its_scores(path):
    found, kept = scores_of(load_model(path)), json.loads(path.with_suffix(".json").read_text())

    # Another processor rounds differently. Noise in the samples' last bit, which some features
    # magnify, moves these probabilities by up to 0.004 and these ratings by up to 1 %.
    np.testing.assert_allclose(found["scores"], kept["scores"], atol=0.01, rtol=0.01)
    assert found["warnings"] == kept["warnings"]


def test_the_present_format_has_a_kept_model():
    assert list(MODELS.glob(f"format-{description.FORMAT}-*.paravox"))


def test_every_system_that_a_file_may_name_is_still_there_with_its_settings():
    for kept in MODELS.glob("*-settings.txt"):
        for name, *saved in map(str.split, kept.read_text().splitlines()):
            learner = SYSTEMS[name].learner
            added = {f"{type(learner).__name__}.{s}" for s in settings_of(learner).keys() - saved}

            assert set(saved) <= settings_of(learner).keys(), f"files of {name} would not open"
            assert added <= description.ADDED_SETTINGS.keys(), "say there what older files mean"


def test_every_system_and_preset_comes_back_with_its_settings(model, scratch):
    in_presets = [system for preset in PRESETS.values() for system in preset.recipe.systems]
    for system in [*SYSTEMS.values(), *in_presets]:
        ensemble = Ensemble((Member(system, {"odd": np.eye(3).T[::2]}, (("C", 0.1),), 2.0),))
        scratch.write_bytes(file.to_bytes(replace(model.saved, ensemble=ensemble)))
        (member,) = file.read(scratch).ensemble.members

        assert (member.system.learner, member.system.features) == (system.learner, system.features)
        assert member.state["odd"].tolist() == [[1, 0, 0], [0, 0, 1]]


def test_a_changed_default_does_not_reach_a_saved_model(monkeypatch):
    before = scores_of(load_model(SVMS))
    later = replace(SYSTEMS["boaw-svm"], learner=BagOfWords(nearest=1), features=())
    monkeypatch.setitem(SAVED_SYSTEMS, "boaw-svm", later)

    assert scores_of(load_model(SVMS)) == before


def test_a_setting_added_later_takes_the_value_entered_for_older_files(scratch, monkeypatch):
    older = rewritten(
        SVMS, scratch, lambda about, _: about["members"][2]["settings"].pop("nearest")
    )
    with pytest.raises(InputError, match=r"lacks the setting boaw-svm\.nearest"):
        load_model(older)

    monkeypatch.setitem(description.ADDED_SETTINGS, "BagOfWords.nearest", 7)
    assert load_model(older).saved.ensemble.members[2].system.learner.nearest == 7


def test_saving_again_gives_the_same_bytes_and_honours_the_umask(model, model_path, tmp_path):
    usual = os.umask(0o027)
    try:
        again = model.save(tmp_path / "new folder" / "again.paravox")
    finally:
        os.umask(usual)

    assert again.read_bytes() == model_path.read_bytes()
    assert stat.S_IMODE(again.stat().st_mode) == 0o640
    assert list(again.parent.iterdir()) == [again]


def test_a_file_names_no_speaker_and_no_folder_even_of_skipped_clips(table, tmp_path):
    (tmp_path / "clinic").mkdir()
    table.loc[0, "file"] = "voice01_lost.wav"
    table.to_csv(tmp_path / "clinic/labels.csv", index=False)
    corpus = paravox.load_corpus(tmp_path / "clinic/labels.csv", "style", keep_missing=True)
    model = paravox.train(corpus, "egemaps-svm", skip_unreadable=True)
    content = model.save(tmp_path / "m.paravox").read_bytes()

    assert b"skipped" in content
    assert b"voice0" not in content
    assert b"clinic" not in content


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda about, _: about.update(format=2), "newer Paravox: it uses format 2"),
        (lambda about, _: about["members"][0]["settings"].update(kernel="rbf"), "newer.*kernel"),
        (
            lambda about, _: about.update(feature_version=99),
            "newer Paravox: it uses version 99 of the features",
        ),
        (lambda about, _: about["members"][0].update(temperature=0), "not positive"),
        (lambda about, _: about["members"][0].update(features=[["os", "frames"]]), "no feature"),
        (lambda about, _: about["members"].pop(), "members are not those"),
        (lambda about, _: about["task"]["classes"].pop(), "classes do not add up"),
        (lambda _, arrays: arrays.pop("egemaps-svm/normals"), "arrays do not fit"),
        (lambda _, arrays: arrays["egemaps-svm/biases"].fill(np.nan), "arrays do not fit"),
        (lambda _, arrays: arrays.update({"guard/gain": np.ones(3)}), "arrays do not fit"),
    ],
)
def test_a_file_that_this_release_cannot_follow_is_refused(scratch, edit, message):
    with pytest.raises(InputError, match=message):
        load_model(rewritten(SVMS, scratch, edit))


def test_a_system_is_a_row_of_the_table_and_never_a_class_to_import(scratch):
    def edit(about, _):
        about.update(members=[about["members"][0] | {"system": "collections.Counter"}], weights={})

    with pytest.raises(InputError, match=r"the system 'collections\.Counter'"):
        load_model(rewritten(SVMS, scratch, edit))


@pytest.mark.parametrize(
    "content",
    [b"", b"file,label\n", pickle.dumps({"a": 1}), safetensors.numpy.save({"w": np.ones(2)})],
    ids=["empty", "table", "pickle", "other safetensors"],
)
def test_a_foreign_file_is_called_so(scratch, content):
    scratch.write_bytes(content)
    with pytest.raises(InputError, match="is not a Paravox model"):
        load_model(scratch)


def test_a_folder_or_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="it is not a file"):
        load_model(tmp_path)
    with pytest.raises(InputError, match=r"absent\.paravox: there is no such file"):
        load_model(tmp_path / "absent.paravox")


def test_a_missing_extra_is_named_and_info_needs_none(monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda module: None)

    with pytest.raises(InputError, match=r'blstm-modattn needs torch.*pip install "\.\[deep\]"'):
        load_model(NETWORK)
    assert 'pip install ".[deep]"' in describe(file.read(NETWORK))


@settings(max_examples=300)
@given(st.data())
def test_any_changed_byte_is_noticed(scratch, data):
    content = bytearray(SVMS.read_bytes())
    header = 8 + int.from_bytes(content[:8], "little")
    place = data.draw(st.integers(0, header - 1) | st.integers(header, len(content) - 1))
    content[place] ^= 1 << data.draw(st.integers(0, 7))
    scratch.write_bytes(content)

    with pytest.raises(InputError, match=r"damaged|newer"):
        file.read(scratch)


@given(st.floats(0.001, 0.9999))
def test_a_file_cut_off_anywhere_is_called_so(scratch, share):
    content = SVMS.read_bytes()
    scratch.write_bytes(content[: int(share * len(content))])

    with pytest.raises(InputError, match="cut off"):
        load_model(scratch)


def places(value):
    """Yield every container within parsed JSON, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


NUMBERS = st.integers(-2, 999) | st.floats(-2, 999) | st.sampled_from([np.nan, np.inf, 10**400])
LEAVES = st.none() | st.booleans() | NUMBERS | st.text(max_size=8)
JSON = LEAVES | st.lists(LEAVES, max_size=3) | st.dictionaries(st.text(max_size=3), LEAVES)


@settings(max_examples=250)
@given(st.data())
def test_any_description_and_arrays_give_a_message_or_a_model_that_works(scratch, speech, data):
    def edit(about, arrays):
        if data.draw(st.integers(0, 3)):
            owner, key = data.draw(st.sampled_from(list(places(about))))
            owner[key] = data.draw(JSON)
        else:
            name = data.draw(st.sampled_from(sorted(arrays)))
            shape = data.draw(st.just(arrays[name].shape) | st.lists(st.integers(0, 3), max_size=3))
            arrays[name] = np.ones(shape, data.draw(st.sampled_from(["f2", "f4", "i8", "u1", "?"])))

    try:
        model = load_model(rewritten(SVMS, scratch, edit))
    except InputError as error:
        assert str(scratch) in str(error)  # noqa: PT017
    else:
        assert model.predict(speech[0], 16000).prediction[0] in model.classes
        assert model.saved.fingerprints.has_audio(["a digest"]).tolist() == [False]
        assert repr(model).startswith("Predicts")


def test_a_fusions_temperature_and_a_members_range_come_back(model, scratch):
    members = tuple(replace(one, rating_range=(0.25, 0.5)) for one in model.saved.ensemble.members)
    ensemble = replace(model.saved.ensemble, members=members, temperature=0.4)
    scratch.write_bytes(file.to_bytes(replace(model.saved, ensemble=ensemble)))

    read = file.read(scratch).ensemble

    assert (read.temperature, read.members[0].rating_range) == (0.4, (0.25, 0.5))
