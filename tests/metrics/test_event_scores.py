import math
import sys
from importlib.util import find_spec
from types import ModuleType

import numpy as np
import pytest

from paravox.metrics.events import METRICS, Counts, Event, count_events


def score(name, *counts):
    return float(METRICS[name](np.sum(counts, axis=0)))


def test_a_case_worked_by_hand():
    #  s      0    2    4    6   ...  20   22   ...  40  42  ...  60
    # true     [cry]  [cry]           [cry]
    # said     [cry]       [cry]      [cough]        [cry] [cry]
    truth = [Event(0.5, 2, "cry"), Event(3, 4, "cry"), Event(20, 22, "cry")]
    said = [Event(0.6, 2.25, "cry"), Event(6, 7, "cry"), Event(20, 22, "cough")]
    said += [Event(40, 41, "cry"), Event(43, 44, "cry")]

    counts = count_events(truth, said, 60)

    assert counts[:6] == (3, 1, 2, 1, 5, 1)
    assert (counts.false_alarms, counts.background_alarms) == (3, 1)
    assert counts.background_hours * 3600 == pytest.approx(60 - 9 - 12)
    assert score("false_alarms_per_hour", counts) == pytest.approx(180)
    assert score("event_f1", counts) == 2 / 8


def test_no_alarm_in_an_hour_still_allows_poissons_bound():
    quiet = Counts(*[0.0] * len(Counts._fields))._replace(hours=0.1)

    estimate = METRICS["false_alarms_per_hour"].estimate(np.array([quiet] * 10))

    assert (estimate.value, estimate.low) == (0, 0)
    assert estimate.high == pytest.approx(-math.log(0.025))
    assert math.isnan(METRICS["events_found"].estimate(np.array([quiet] * 10)).value)


@pytest.fixture(scope="module")
def sed_eval():
    with pytest.MonkeyPatch.context() as patch:
        if not find_spec("pkg_resources"):  # Its helper imports this, but only to find examples.
            patch.setitem(sys.modules, "pkg_resources", ModuleType("pkg_resources"))
        yield pytest.importorskip("sed_eval")


def test_both_f1_scores_equal_sed_evals(sed_eval):
    rng, labels = np.random.default_rng(0), ["cough", "cry"]
    by_event = sed_eval.sound_event.EventBasedMetrics(
        labels, t_collar=0.2, percentage_of_length=0.2
    )
    by_segment = sed_eval.sound_event.SegmentBasedMetrics(labels, time_resolution=1.0)
    counts = []
    for _ in range(30):  # So dense that events overlap, and compete for a match.
        starts = rng.uniform(1, 12, rng.integers(25)).round(2)
        truth = [Event(s, s + round(rng.uniform(0.5, 3), 2), rng.choice(labels)) for s in starts]
        said = [
            Event(*(np.array(event[:2]) + rng.uniform(-0.24, 0.24, 2)).round(2), event.label)
            for event in truth
            for _ in range(rng.integers(3))
        ]
        counts.append(count_events(truth, said, 20))
        lists = [
            [{"filename": "a", "onset": a, "offset": b, "event_label": c} for a, b, c in events]
            for events in (truth, said)
        ]
        by_event.evaluate(*lists)
        by_segment.evaluate(*lists)

    for name, oracle in ("event_f1", by_event), ("segment_f1", by_segment):
        expected = oracle.results_overall_metrics()["f_measure"]["f_measure"]
        assert 0.3 < expected < 0.95
        assert score(name, *counts) == pytest.approx(expected, abs=1e-12)
