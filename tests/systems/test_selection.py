import pytest

from paravox import InputError, errors
from paravox.systems.catalog import PRESETS
from paravox.systems.selection import select
from tests.features.encoders import tiny


def names(recipe):
    return [system.name for system in recipe.systems]


def test_only_our_own_presets_trim_normalise_and_copy():
    assert list(select().fused) == names(select()) == ["contours-lda", "compare-lda"]
    for name, preset in PRESETS.items():
        for system in preset.recipe.systems:
            steps = system.robustness.trim, system.robustness.normalise, system.robustness.copies
            assert [*map(bool, steps)] == [name in ("standard", "best")] * 3


def test_a_list_fuses_everything_and_the_first_mention_of_a_system_counts():
    recipe = select("egemaps-svm, Wagner2018")
    assert list(recipe.fused) == names(recipe)
    assert names(recipe).count("egemaps-svm") == 1
    assert (max(recipe.systems[0].learner.C), max(recipe.systems[-1].learner.C)) == (0.1, 0.01)
    assert select(["compare-svm", "compare-svm"]).output == "compare-svm"


def test_all_sets_every_system_and_a_systems_own_setting_wins():
    settings = {"compare-lda.Trim": "on", "all.trim": "off", "all.changes": "room, noise"}
    contours, compare = select(settings=settings).systems
    assert [one.features[0].preparation.trim for one in (contours, compare)] == [False, True]
    assert contours.robustness.changes_met == ("noise", "room")


def test_training_a_preset_fits_only_what_it_fuses():
    assert names(select("su2018-all").deployed_only()) == names(select("su2018"))


def test_settings_are_read_as_their_types():
    settings = {"compare-svm.c": "1e-3, 0.1", "compare-svm.upsample": "No", "fusion.rule": "vote"}
    recipe = select("su2018", epochs=3, settings=settings | {"blstm-modattn.dropout": 0})
    _, svm, network = (system.learner for system in recipe.systems)
    assert (svm.C, svm.upsample, recipe.fusion.rule) == ((0.001, 0.1), False, "vote")
    assert (network.epochs, network.dropout) == (3, 0)


@pytest.mark.parametrize(
    ("systems", "settings", "message"),
    [
        ("compare_svm", {}, "Did you mean 'compare-svm'"),
        ("compare-svm", {"compare-svm.upsampel": 1}, "Did you mean 'upsample'"),
        ("compare-svm", {"boaw-svm.words": 5}, "no system in this run"),
        ("compare-svm", {"C": 1}, "SYSTEM.SETTING=VALUE"),
        ("compare-svm", {"compare-svm.C": "0,1"}, "a number above 0"),
        ("compare-svm", {"compare-svm.C": "nan"}, "a number above 0"),
        ("compare-svm", {"compare-svm.features": "egmaps"}, "Did you mean 'egemaps'"),
        ("audeep-svm", {"audeep-svm.dropout": 1}, "of 0 or more and at most 0.99"),
        ("audeep-svm", {"audeep-svm.cells": 10**6}, "at most 2048"),
        ("audeep-svm", {"audeep-svm.max_seconds": 1e9}, "at most 600"),
        ("audeep-svm", {"audeep-svm.floors_db": "-30,0"}, "a number below 0"),
        ("compare-svm", {"compare-svm.copis": 1}, "Did you mean 'copies'"),
        ("emobase", {}, "nearest feature set is 'compare': try --systems compare-svm"),
        ("IS09-svm", {}, "try --systems compare-svm"),
        ("eGeMAPSv01b", {}, "try --systems egemaps-svm"),
        ("compare2081", {}, "Did you mean 'compare2018'"),
        ("compare-svm", {"compare-svm.features": "IS10_paraling"}, "The nearest is 'compare'"),
        ("standard", {"all.changes": "reverb"}, "noise or room"),
        ("boaw-svm", {"boaw-svm.words": 2.5}, "a whole number"),
        ("boaw-svm", {"boaw-svm.sampling": "kmeans"}, r"random\+\+ or uniform"),
    ],
)
def test_what_is_unknown_or_out_of_range_is_refused(systems, settings, message):
    with pytest.raises(InputError, match=message):
        select(systems, settings=settings)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr(errors, "installed", lambda module: False)
    with pytest.raises(InputError, match=r"blstm-modattn needs torch.*pip install .*\[deep\]"):
        select("su2018")


def test_a_systems_needs_follow_its_features(tmp_path):
    tiny.save("wav2vec2", tmp_path)
    settings = {"egemaps-svm.features": tmp_path, "wav2vec2-svm.features": "egemaps"}

    encoded, acoustic = select("egemaps-svm,wav2vec2-svm", settings=settings).systems

    assert ("transformers" in encoded.needs, acoustic.needs) == (True, ())


def test_only_our_own_presets_depart_from_the_papers_to_be_calibrated():
    assert [name for name in PRESETS if PRESETS[name].recipe.fusion.calibrate] == [
        "standard",
        "best",
    ]
    assert [one.learner.equal_priors for one in select("su2018").systems] == [False, True, False]
