"""Runs on events, with planted counts for each speaker."""

import numpy as np
import pytest
from scipy import stats

import paravox
from paravox.evaluation.events.results import EventResults, EventScoreboard
from paravox.metrics.events import Counts
from paravox.report.folder import to_json
from paravox.systems.detector import Detection
from tests.comparison.test_comparison import FIRST_RELEASE

FOUND = np.array([12, 15, 9, 18, 14, 11, 16, 13])
ALARMS = np.array([3, 1, 4, 1, 5, 9, 2, 6])


@pytest.fixture
def run(tmp_path):
    """Save the results of a detector on speakers who have 20 events in half an hour."""

    def save(name, found, alarms, events=20, rate=None):
        speakers = {
            f"s{n}": list(Counts(events, hit, 1, 1, hit + false, hit, 20, 20, 10, false, 0.5, 0, 0))
            for n, (hit, false) in enumerate(zip(found.tolist(), alarms.tolist(), strict=True))
        }
        board = EventScoreboard("test", [], 8, 8, {}, {}, {"events": 20 * len(found)}, speakers, [])
        detections = {"test": Detection(1, 16000, 0.1, 0.5, 0.1, 0.1, rate)}
        results = EventResults(
            "sound", ["cry"], "", "", "fusion", [board], [], detections, [], [], 0
        )
        (tmp_path / name).mkdir()
        (tmp_path / name / "results.json").write_text(to_json(results, {}))
        return tmp_path / name

    return save


def test_events_found_and_false_alarms_are_paired_on_the_shared_speakers(run, tmp_path):
    found, alarms = FOUND[:6] + np.array([1, 0, 2, -1, 0, 1]), ALARMS[:6] + np.arange(6) % 2 + 5
    runs = [run("eager", found, alarms, rate=20.0), run("wary", FOUND, ALARMS, rate=5.0)]

    compared = paravox.compare(runs, output=tmp_path / "out")

    rows = compared.differences.set_index("metric")
    hourly = stats.ttest_rel(2 * alarms, 2 * ALARMS[:6])
    assert rows.loc["false alarms an hour", ["low", "high", "p_holm"]].tolist() == pytest.approx(
        [*hourly.confidence_interval(), 4 * hourly.pvalue]
    )
    assert rows.p["events found"] == pytest.approx(stats.ttest_rel(found, FOUND[:6]).pvalue)
    assert (
        "of 6 speakers, eager is above wary in false alarms an hour, by +11.0" in compared.verdict
    )
    assert compared.settings.loc["false alarms"].tolist() == ["20", "5"]


def test_other_true_events_and_runs_on_clips_are_refused(run):
    first = run("first", FOUND, ALARMS)

    with pytest.raises(paravox.InputError, match="other true events for s0"):
        paravox.compare([first, run("second", FOUND, ALARMS, events=21)])
    with pytest.raises(paravox.InputError, match="cannot be paired with clips"):
        paravox.compare([first, FIRST_RELEASE])
