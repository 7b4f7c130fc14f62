"""The held-out clips worth hearing: confident mistakes, typical clips, and suspect labels."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from paravox.evaluation.results import EvaluationResults, HeardClip, Listening
from paravox.evaluation.scoring import FoldPredictions, Scorer, SystemPredictions, means_by
from paravox.metrics.decisions import with_priors

SUSPECT_ODDS = 3.0
SUSPECT_DEVIATIONS = 3.5  # The usual bound on a z-score that rests on the median deviation.
MOST_CLASSES_WITH_TWO = 8  # More classes get one clip of each kind.
_DEVIATION_IN_SD = 0.6745  # A normal distribution's median absolute deviation.
_LEAST_SCORE = 1e-12


def with_listening(
    results: EvaluationResults, scorer: Scorer, outputs: SystemPredictions
) -> EvaluationResults:
    """Add the headline's clips, if it gave ratings or probabilities for some with a label."""
    if scorer.task.is_trace:  # A step is too short to hear.
        return results
    output = outputs[results.headline]
    output = output.take(~np.isnan(scorer.truth[output.rows]))
    row = results.headline_row
    if not results.primary or not row or (results.classes and output.scores is None):
        return results
    truth = scorer.truth[output.rows]
    each = 2 if len(results.classes) <= MOST_CLASSES_WITH_TWO else 1
    if output.scores is None:
        doubt = np.abs(output.predicted - truth)
        wrong = doubt > np.median(doubt)
        groups = np.digitize(truth, np.quantile(truth, [1 / 3, 2 / 3]))
    else:
        doubt, wrong, groups = _odds_against(truth, output.scores), output.predicted != truth, truth

    def picked(order: np.ndarray) -> list[int]:
        """Return each group's first places in `order`, from different speakers."""
        keys = np.column_stack([groups[order], scorer.speakers[output.rows[order]]])
        order = order[np.sort(np.unique(keys, axis=0, return_index=True)[1])]
        return [n for group in np.unique(groups) for n in order[groups[order] == group][:each]]

    ranked = np.argsort(-doubt, kind="stable")
    mistakes = sorted(picked(ranked[wrong[ranked]]), key=lambda place: -doubt[place])
    typical = picked(ranked[~wrong[ranked]][::-1])
    listening = Listening(_heard(scorer, output, mistakes), _heard(scorer, output, typical))
    if row.score.low > results.primary.chance:  # Otherwise its doubts say nothing.
        suspects = _suspects(scorer, output, equal_priors=bool(results.equal_priors))
        listening = replace(listening, suspects=suspects)
    return replace(results, listening=listening)


def _suspects(scorer: Scorer, output: FoldPredictions, *, equal_priors: bool) -> list[HeardClip]:
    """Return the likeliest first. Where speakers are scored, one clip stands for each speaker."""
    truth = scorer.truth[output.rows]
    scores = output.predicted[:, None] if output.scores is None else output.scores
    if scorer.by_speaker:
        first, scores = means_by(np.column_stack([scorer.speakers[output.rows], truth]), scores)
        output, truth = output.take(first), truth[first]
    if output.scores is None:
        output = replace(output, predicted=scores[:, 0])
        doubt = np.abs(output.predicted - truth)
        bound = SUSPECT_DEVIATIONS * (np.median(doubt) / _DEVIATION_IN_SD or doubt.std())
    else:
        if equal_priors:  # A label of a common class takes more evidence to overturn.
            scores = with_priors(scores, np.bincount(truth.astype(int), minlength=scores.shape[1]))
        output = replace(output, predicted=scores.argmax(axis=1), scores=scores)
        doubt, bound = _odds_against(truth, scores), SUSPECT_ODDS
    ranked = np.argsort(-doubt, kind="stable")
    return _heard(scorer, output, ranked[doubt[ranked] > bound])


def _odds_against(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return how many times as probable as its label each clip's likeliest other class is."""
    is_label = np.eye(scores.shape[1], dtype=bool)[truth.astype(int)]
    return np.where(is_label, 0, scores).max(axis=1) / np.maximum(scores[is_label], _LEAST_SCORE)


def _heard(scorer: Scorer, output: FoldPredictions, places: Iterable[int]) -> list[HeardClip]:
    classes, heard = scorer.task.classes, []
    for place in places:
        row = int(output.rows[place])
        clip = scorer.corpus.clips[row]
        truth, predicted = float(scorer.truth[row]), float(output.predicted[place])
        one = HeardClip(
            row, clip.file, clip.start, clip.end, clip.channel, clip.speaker, truth, predicted
        )
        if output.scores is not None:
            one = replace(
                one,
                truth=classes[int(truth)],
                prediction=classes[int(predicted)],
                truth_score=float(output.scores[place, int(truth)]),
                prediction_score=float(output.scores[place, int(predicted)]),
            )
        heard.append(one)
    return heard
