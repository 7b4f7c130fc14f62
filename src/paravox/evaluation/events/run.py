"""`evaluate` and `train` for events."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from paravox.audio import Recording
from paravox.corpus import Corpus
from paravox.corpus.splits import count_speakers
from paravox.evaluation import audit, record
from paravox.evaluation.events.prepare import EventCorpus, prepare
from paravox.evaluation.events.results import EventResults
from paravox.evaluation.events.scoring import Outcome, scoreboard
from paravox.evaluation.events.thresholds import TOO_LITTLE
from paravox.evaluation.events.training import EventFit, fit_detectors
from paravox.evaluation.protocol import Fold, Protocol, fit_folds, plan, training_split
from paravox.evaluation.results import CROSS_CORPUS
from paravox.inference.events import EventPredictor
from paravox.inference.model import SavedModel
from paravox.inference.provenance import Provenance, TrainingFingerprints
from paravox.options import EvaluateOptions, TrainOptions
from paravox.runtime import Runtime
from paravox.systems.fusion import FUSION
from paravox.systems.selection import Selection
from paravox.text import count
from paravox.version import __version__

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class EventEvaluation:
    results: EventResults
    outcomes: Sequence[Outcome]


def train(
    corpora: Sequence[Corpus], systems: Selection, options: TrainOptions, runtime: Runtime
) -> SavedModel:
    """Fit on all but the test partition, exactly as `evaluate` fits a fold."""
    corpus, recipe = prepare(corpora, systems, options, runtime, to_save=True)
    audited, recordings = corpus.audited, corpus.recordings
    (fitted,) = fit_detectors(recipe, corpus, [training_split(audited)], options, runtime)
    clips, labels = audited.corpus.clips, [e.label for one in recordings for e in one.events]
    left_out = (issue.message for issue in audited.audit if issue.kind in audit.LEFT_OUT)
    provenance = Provenance(
        corpus=", ".join(PurePath(name).name for name in dict.fromkeys(audited.corpora.tolist())),
        clips=len(recordings),
        speakers=count_speakers(clips) if clips[0].speaker else None,
        seconds=round(sum(one.seconds for one in recordings), 3),
        class_sizes=tuple(map(labels.count, audited.task.classes)),
        rating_range=None,
        seed=int(options["seed"]),
        release=__version__,
        notes=(*left_out, *_notes([fitted])),
    )
    ensemble = fitted.windows.ensemble.subset(recipe.output or "")
    fingerprints = TrainingFingerprints.of(clips, [one.stats for one in recordings])
    return SavedModel(
        audited.task, ensemble, None, provenance, fingerprints, detector=fitted.detector
    )


def evaluate(
    corpora: Sequence[Corpus],
    systems: Selection,
    tests: Sequence[Corpus],
    options: EvaluateOptions,
    runtime: Runtime,
) -> EventEvaluation:
    corpus, recipe = prepare(corpora, systems, options, runtime, tests=tests)
    audited, seed = corpus.audited, int(options["seed"])
    protocol = plan(audited, options["folds"], seed)
    # Devel's events take a whole detector to find, so it is scored like any other fold.
    folds = [fold.unheard() for fold in protocol.folds]
    fits = fit_folds(folds, lambda splits: fit_detectors(recipe, corpus, splits, options, runtime))
    outcomes = [one for fold in folds for one in _outcomes(corpus, fold, fits[fold], runtime)]
    groups = [one for group in protocol.groups for one in (*group.parts, group)]
    windows = {fold: one.windows for fold, one in fits.items()}
    results = EventResults(
        label=audited.task.label,
        classes=list(audited.task.classes[1:]),
        source=audited.corpus.source,
        protocol=_described(protocol),
        headline=FUSION,
        scoreboards=[scoreboard(group, outcomes, audited.task.classes[1:]) for group in groups],
        systems=record.system_runs(recipe, windows, audited.task, np.zeros(1)),
        detections={fold.name: one.detector.detection for fold, one in fits.items()},
        notes=_notes([*fits.values()]),
        audit=[*audited.audit, *protocol.cautions],
        seed=seed,
        versions=record.versions(module for system in recipe.systems for module in system.needs),
    )
    return EventEvaluation(results, outcomes)


def _notes(fits: Sequence[EventFit]) -> list[str]:
    """Warn once of too little background, although each fold had its own amount."""
    notes = dict.fromkeys(note for one in fits for note in one.notes)
    cautions = [note for note in notes if TOO_LITTLE in note][:1]
    for caution in cautions:
        logger.warning("%s", caution)
    return cautions + [note for note in notes if TOO_LITTLE not in note]


def _outcomes(corpus: EventCorpus, fold: Fold, fitted: EventFit, runtime: Runtime) -> list[Outcome]:
    """Find the events in a fold's recordings as `predict` does, but down to the lowest scores."""
    tested = [corpus.recordings[n] for n in np.unique(corpus.owners[fold.test])]
    ensemble, detector = fitted.windows.ensemble, fitted.detector
    classes = corpus.audited.task.classes
    predictor = EventPredictor(classes, ensemble.subset(ensemble.output), detector, threshold=0)
    outcomes = [Outcome(one, fold.name, detector.detection.threshold, []) for one in tested]
    recordings = [replace(Recording.of(one.clip), file=str(n)) for n, one in enumerate(tested)]
    for rows in predictor.predict(recordings, runtime):
        for row in rows:
            if row.error:
                raise row.error
            if row.label:
                outcomes[int(row.file)].candidates.append(row)
    return outcomes


def _described(protocol: Protocol) -> str:
    sentences = {
        "cross-validation": "The speakers were dealt into {}, and each was held out in turn.",
        CROSS_CORPUS: "Each corpus was held out in turn, and all are scored together.",
        "devel": "A detector was trained on the train partition, and scored on devel.",
        "test": "A detector was trained on all but the test recordings, and scored on those.",
    }
    told = [sentences[one.name].format(count(len(one.folds), "fold")) for one in protocol.groups]
    tuning = "All settings and thresholds were chosen on speakers held out of the training part."
    return " ".join([*told, tuning])
