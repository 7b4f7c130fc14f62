import warnings
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from paravox.evaluation.findings.explanations import filter_responses
from paravox.outputs.canvas import styled
from paravox.report import figures
from paravox.report.page import render
from tests.report.evaluations import HOSTILE, evaluation, hostile

SVG = "{http://www.w3.org/2000/svg}"


def test_hostile_names_stay_text_in_well_formed_files_without_a_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        drawn = render(hostile()).svgs

    trees = {name: ElementTree.fromstring(svg) for name, svg in drawn.items()}
    assert not any(list(tree.iter(f"{SVG}script")) for tree in trees.values())
    for name in ("confusion-cross-validation", "speakers"):
        texts = {text.text for text in trees[name].iter(f"{SVG}text")}
        assert {HOSTILE[3], HOSTILE[5], "<script>wi…1</script>"} <= texts


def test_a_host_programs_settings_neither_change_nor_show():
    plain = render(evaluation()).svgs

    with matplotlib.rc_context({"text.usetex": True, "axes.grid": True, "font.size": 30}):
        before = dict(matplotlib.rcParams.copy())
        assert render(evaluation()).svgs == plain
        assert dict(matplotlib.rcParams.copy()) == before


def test_the_confusion_matrix_has_the_truth_in_rows():
    with styled():
        (axes,) = figures.confusion(np.array([[9, 1], [0, 2]]), ["a", "b"]).axes

    assert {t.get_position(): t.get_text() for t in axes.texts} == {
        (0, 0): "9",
        (1, 0): "1",
        (0, 1): "0",
        (1, 1): "2",
    }
    assert (axes.get_ylabel(), axes.yaxis_inverted()) == ("True", True)
    assert axes.collections[0].get_array().tolist() == [[0.9, 0.1], [0, 1]]


def test_the_scatter_plot_shows_what_its_scoreboard_scored(monkeypatch):
    whole = evaluation((), boards=("devel", "test"), speakers=4, clips=8, hidden=[0])
    truth = whole.scorer.truth
    drawn, scatter = [], figures.scatter

    def spy(truth, *rest):
        drawn.append(truth.tolist())
        return scatter(truth, *rest)

    monkeypatch.setattr(figures, "scatter", spy)
    render(whole)

    assert drawn == [list(truth[1:4]), list(truth[4:])]


def test_filters_are_sorted_by_their_peak_and_scaled_to_it():
    time_s = np.arange(64) / 16000
    kernels = [gain * np.cos(2 * np.pi * hz * time_s) for gain, hz in ((1, 6000), (50, 1000))]

    responses = filter_responses(np.array([*kernels, np.zeros(64)]) * np.hanning(64))

    assert responses.argmax(axis=1) * 16000 / 512 == pytest.approx([0, 1000, 6000])
    assert responses.max(axis=1) == pytest.approx([0, 1, 1])


def test_attention_and_the_spectrogram_share_a_time_axis():
    (example,) = evaluation(epochs=1).attention
    weights = np.eye(200)[150]

    with styled():
        (axes,) = figures.attention(replace(example, weights={"net": weights})).axes

    time_s, heights = axes.lines[0].get_data()
    assert time_s[heights.argmax()] == pytest.approx(1.5)
    assert axes.images[0].get_extent()[:2] == pytest.approx([0, 2])
