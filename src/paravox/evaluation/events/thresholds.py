"""The scores that a detector asks of a window, set on held-out speakers."""

import math

import numpy as np

from paravox.metrics.events import count_alarms
from paravox.systems.detector import paired
from paravox.text import duration

# Held-out background tells little of the sounds that a model will meet. So by default the threshold
# is as high as it can be while it misses only this share of the held-out bouts of events.
_MISSED = 0.03
_USUAL_RATE = 3.0  # Who allows more false alarms an hour than these gets fewer misses.
_MARGIN = 0.6  # It takes at most this share of a typical bout's log odds.
_FLOOR_MISSES = 0.04  # Of the windows that hold an event.
TOO_LITTLE = "too little background"


def thresholds(
    excerpts: np.ndarray, scores: np.ndarray, false_alarms: float | None
) -> tuple[float, float, list[str]]:
    """Return the floor and the threshold for held-out windows' scores, and any caution."""
    is_event, is_quiet = excerpts["y"] > 0, excerpts["quiet_s"] > 0
    peaks = _peaks(excerpts[is_event], scores[is_event])
    threshold, cautions = _missing(peaks, _MISSED), []
    if false_alarms is not None:
        seconds = float(excerpts["quiet_s"].sum())
        allowed = math.floor(false_alarms * seconds / 3600 + 1e-9)
        if allowed:  # A lower threshold than this would buy little but false alarms.
            threshold = _missing(peaks, _MISSED * min(1, _USUAL_RATE / false_alarms))
        else:
            cautions.append(
                f"There is {TOO_LITTLE} to vouch for --false-alarms {false_alarms:g}: that takes "
                f"{duration(3600 / false_alarms)} of it, and {duration(seconds)} could be held "
                "out. A threshold is set, but false alarms may be more frequent. Add recordings "
                "without events, with --noise."
            )
        threshold = max(threshold, _allowing(excerpts[is_quiet], scores[is_quiet], max(allowed, 1)))
    floor = np.quantile(scores[is_event], _FLOOR_MISSES) if is_event.any() else 0.5
    return min(float(floor), threshold), threshold, cautions


def _peaks(events: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return each bout's best score as a decoder has it: of a window and the one before."""
    order = np.lexsort((events["start"], events["bout"]))
    firsts = np.unique(events["bout"][order], return_index=True)[1]
    bouts = np.split(scores[order], firsts)[1:]
    return np.array([paired(own[:-1], own[1:]).max() if own[1:].size else own[0] for own in bouts])


def _missing(peaks: np.ndarray, share: float) -> float:
    """A new bout falls below the k-th lowest of n with probability k / (n + 1)."""
    if not len(peaks):
        return 0.5
    typical = float(np.clip(np.median(peaks), 0.5, 1 - 1e-9))
    highest = 1 / (1 + (1 / typical - 1) ** _MARGIN)
    if rank := math.floor(share * (len(peaks) + 1)):
        return min(float(np.sort(peaks)[rank - 1]), highest)
    return min(float(peaks.min()), 0.5)


def _allowing(quiet: np.ndarray, scores: np.ndarray, allowed: int) -> float:
    """Return the lowest threshold under which the background raises no more alarms than these."""
    starts: dict[int, list[float]] = {}
    alarms: dict[int, int] = {}
    for place in np.argsort(-scores):
        own = starts.setdefault(owner := int(quiet["owner"][place]), [])
        own.append(quiet["start"][place])
        alarms[owner] = count_alarms(own)
        if sum(alarms.values()) > allowed:
            return float(scores[place])
    return 0.0
