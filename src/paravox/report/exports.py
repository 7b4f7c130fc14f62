"""An outcome as plain data: the table of scores, the table of predictions, and JSON."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from paravox.evaluation.results import EvaluationResults, Outcome
from paravox.metrics import Estimate

_NO_ESTIMATE = Estimate(math.nan, math.nan, math.nan)


def score_table(findings: EvaluationResults) -> dict[str, list[Any]]:
    """Return columns by name, with a row for each system on each scoreboard."""
    cells = [(board, row) for board in findings.scoreboards for row in board.rows]
    behind = [row.behind_headline or _NO_ESTIMATE for _, row in cells]
    picked = findings.headline if findings.headline_optimistic else None
    return {
        "scoreboard": [board.name for board, _ in cells],
        "system": [row.system for _, row in cells],
        "metric": [findings.metric] * len(cells),
        "score": [row.score.value for _, row in cells],
        "low": [row.score.low for _, row in cells],
        "high": [row.score.high for _, row in cells],
        "chance": [board.chance for board, _ in cells],
        "behind_headline": [gap.value for gap in behind],
        "behind_low": [gap.low for gap in behind],
        "behind_high": [gap.high for gap in behind],
        "optimistic": [bool(board.optimistic) or row.system == picked for board, row in cells],
    }


def prediction_tables(outcome: Outcome) -> Iterator[tuple[dict[str, np.ndarray], np.ndarray]]:
    """Yield each system's columns by name, and its (clips, classes) scores.

    A gap is None in text, and NaN in numbers.
    """
    clips, classes = outcome.corpus.clips, outcome.findings.classes
    about_clips = {
        "file": np.array([clip.file for clip in clips], object),
        "start": np.array([clip.start for clip in clips], float),
        "end": np.array([clip.end for clip in clips], float),
        "speaker": np.array([clip.speaker for clip in clips], object),
    }
    names = np.array([*classes, None], object)

    def labels(values: np.ndarray) -> np.ndarray:
        return names[np.nan_to_num(values, nan=-1).astype(int)] if classes else values

    for system, predictions in outcome.predictions.items():
        rows, scores = predictions.rows, predictions.scores
        if scores is None:
            scores = np.full((len(rows), len(classes)), np.nan)
        about = {
            "system": np.full(len(rows), system, object),
            **{name: column[rows] for name, column in about_clips.items()},
            "fold": predictions.folds.astype(object),
            "truth": labels(outcome.truth[rows]),
            "prediction": labels(predictions.predicted),
        }
        yield about, scores


def results_json(findings: EvaluationResults, files: Mapping[str, str]) -> str:
    """Return the findings as strict JSON, with the digests of the `files` saved beside them."""
    fields = _plain({**vars(findings), "files": files})
    return json.dumps(fields, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int | str):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    return value
