import io
import tracemalloc
from itertools import pairwise

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from paravox import InputError, WarningCode
from paravox.corpus.task import Task
from paravox.inference.prediction import Prediction
from paravox.inference.stretches import stretches
from paravox.outputs.timeline import write_audacity, write_textgrid

SILENT = WarningCode.SILENT
TASK = Task("mood", ("glad", 'so "so"', "wü\ttend"))


def windows(classes, length, hop):
    """An answer per window. None stands for silence."""
    for place, number in enumerate(classes):
        said = ((SILENT,),) if number is None else ((), np.eye(3)[number], TASK.classes[number])
        yield Prediction("a.wav", round(place * hop, 9), round(place * hop + length, 9), *said)


def audacity(answers):
    file = io.BytesIO()
    write_audacity(file, stretches(answers))
    rows = [line.split("\t") for line in file.getvalue().decode().splitlines()]
    return [(float(start), float(end), text) for start, end, text in rows]


def tiers(path):
    grid = textgrid.openTextgrid(path, includeEmptyIntervals=True, reportingMode="error")
    assert grid.validate()
    return {tier.name: [tuple(entry) for entry in tier.entries] for tier in grid.tiers}


def test_overlapping_windows_meet_halfway_and_silence_keeps_all_of_its_window():
    # 0   1   2   3   4   5   6   7
    # [ glad  ]   [ silent]
    #     [ glad  ]   [ wütend]
    #         [ so so ]   [ wütend]
    assert audacity(windows([0, 0, 1, None, 2, 2], length=2, hop=1)) == [
        (0, 2.5, "glad"),
        (2.5, 3, 'so "so"'),
        (5, 7, "wü tend"),
    ]


def test_gaps_between_windows_get_no_label():
    assert audacity(windows([0, 0], length=1, hop=3)) == [(0, 1, "glad"), (3, 4, "glad")]


@given(
    st.lists(st.sampled_from([0, 1, 2, None]), min_size=1, max_size=30),
    st.sampled_from([0.3, 1.0, 2.5]),
    st.sampled_from([0.1, 0.3, 1.0, 4.0]),
)
def test_a_textgrid_tiles_the_time_and_agrees_with_the_windows(
    tmp_path_factory, classes, length, hop
):
    answers, path = (
        list(windows(classes, length, hop)),
        tmp_path_factory.getbasetemp() / "a.TextGrid",
    )
    with path.open("wb") as file:
        write_textgrid(file, stretches(answers), TASK.label, answers[-1].end + 1)
    intervals = tiers(path)["mood"]

    assert (intervals[0][0], intervals[-1][1]) == (0, pytest.approx(answers[-1].end + 1))
    assert all(one[1] == other[0] and one[2] != other[2] for one, other in pairwise(intervals))
    for time in np.arange(0.013, answers[-1].end, 0.1):
        over = [answer for answer in answers if answer.start < time < answer.end]
        (text,) = (text for start, end, text in intervals if start < time < end)
        if not over or any(answer.warning for answer in over):
            assert text == ""
        else:
            nearest = min(over, key=lambda answer: abs(answer.start + length / 2 - time))
            assert text == nearest.label.replace("\t", " ")


def test_a_window_scores_as_that_segment_does_and_silence_gets_no_class(model, interview):
    found = model.predict(interview, window=1)
    heard = found.dropna()
    segments = model.predict(heard[["file", "start", "end"]])

    assert heard.start.tolist() == [0, 1, 2, 6, 7, 8, 11]
    assert set(found.drop(heard.index).warning) == {SILENT}
    np.testing.assert_allclose(
        heard.filter(like="score_"), segments.filter(like="score_"), atol=1e-9
    )


def test_labels_and_textgrid_say_the_same_and_leave_the_pauses_out(command, model_path, interview):
    labels, grid = interview.with_suffix(".txt"), interview.with_suffix(".textgrid")
    for output in (labels, grid):
        arguments = "--window", 1, "--hop", 0.5, "-o", output
        assert command("predict", model_path, interview, *arguments)[0] == 0
    found = tiers(grid)

    rows = pd.read_csv(labels, sep="\t", header=None).itertuples(index=False, name=None)
    assert list(rows) == [interval for interval in found["style"] if interval[2]]
    assert [(start, end) for start, end, text in found["style"] if not text] == [(3, 6), (9, 11)]
    assert [(start, end) for start, end, t in found["warning"] if t == SILENT] == [(3, 6), (9, 11)]


def test_segments_in_any_order_become_labels_at_their_own_times(model, interview, tmp_path):
    segments = pd.DataFrame({"file": interview, "start": [6.5, 1], "end": [8, 2.5]})
    model.predict_to(tmp_path / "a.TextGrid", segments)
    found = tiers(tmp_path / "a.TextGrid")["style"]

    assert [start for start, _, _ in found] == [0, 1, 2.5, 6.5, 8]
    assert found[-1] == (8, 12, "")
    assert model.predict(segments, window=1).start.tolist() == [6.5, 7, 1, 1.5]


def test_what_one_time_axis_cannot_hold_is_refused(model, interview, table, tmp_path):
    overlapping = pd.DataFrame({"file": interview, "start": [0, 1], "end": [2, 3]})

    with pytest.raises(InputError, match="one recording, but 2 are given"):
        model.predict_to(tmp_path / "a.txt", table.file[:2])
    with pytest.raises(InputError, match="overlaps"):
        model.predict_to(tmp_path / "a.txt", overlapping)
    with pytest.raises(InputError, match="no such file"):
        model.predict_to(tmp_path / "a.txt", "absent.wav", window=1)
    assert not (tmp_path / "a.txt").exists()


def test_the_picture_is_grey_for_just_the_silent_share_of_the_time(model, interview, tmp_path):
    model.predict_to(tmp_path / "a.png", interview, window=1)
    pixels = (255 * matplotlib.image.imread(tmp_path / "a.png")[..., :3]).round()
    grey, blue = (pixels == 0xD4).all(axis=2), pixels[..., 2] > pixels[..., 0] + 4
    row = np.argmax(grey.sum(axis=1) * blue.any(axis=1))

    assert grey[row].sum() / (grey | blue)[row].sum() == pytest.approx(5 / 12, abs=0.02)


def test_a_file_that_breaks_off_keeps_its_windows_and_gets_an_empty_row(model, speech, tmp_path):
    path = tmp_path / "cut.flac"
    soundfile.write(path, np.concatenate(speech * 6), 16000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    found = model.predict([path], window=1, hop=10)

    assert found.prediction.notna().tolist() == [True] * (len(found) - 1) + [False]
    assert (len(found) > 2, found.warning.iloc[-1]) == (True, "unreadable")
    assert len(model.predict_to(tmp_path / "cut.txt", path, window=1, hop=10).problems) == 1


def test_memory_does_not_grow_with_the_recording(model, speech, tmp_path):
    peaks = []
    for minutes in (2, 20):
        soundfile.write(tmp_path / "a.wav", np.resize(speech[0], minutes * 960000), 16000)
        tracemalloc.start()
        model.predict_to(
            tmp_path / f"{minutes}.TextGrid", tmp_path / "a.wav", window=1, hop=5, jobs=1
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()

    assert peaks[1] < 1.5 * peaks[0]
