"""One call of a model: its predictions as they come, and what is to be said of them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Self

from paravox.api.sources import Sources
from paravox.corpus.task import with_labels
from paravox.errors import InputError
from paravox.evaluation.assessment import Assessment, assess
from paravox.evaluation.events.assessment import assess as assess_events
from paravox.features.cautions import CautionLog
from paravox.inference.input_checks import WarningCode
from paravox.inference.model import SavedModel
from paravox.inference.predict import predictor_for
from paravox.inference.prediction import Prediction
from paravox.options import PredictOptions

logger = logging.getLogger(__name__)


@dataclass
class Summary:
    """What there is to know about predictions beside their rows."""

    rows: int = 0
    problems: list[str] = field(default_factory=list)  # Why each bad input has an empty row.
    warnings: Counter[WarningCode] = field(default_factory=Counter)  # Of the rows that have scores.
    assessment: Assessment | None = None


class Predictions:
    """An iterator of predictions. Its `summary` is complete once all have been taken."""

    def __init__(self, model: SavedModel, sources: Sources, options: PredictOptions) -> None:
        self.summary, self._model, self._labelled = Summary(), model, None
        predictor = predictor_for(model, options)
        if sources.events:
            self._labelled = sources.events
        elif sources.corpus and not predictor.cutting:
            self._labelled = with_labels(sources.corpus, model.task, options.get("label"))
        elif options.get("label") is not None:
            raise InputError(
                "--label scores a corpus's whole clips, not their parts or signals. Leave it out."
            )
        run = sources.runtime(options)
        self._cautions = CautionLog(predictor.cutting)
        self.batches = self._counted(predictor.predict(sources.recordings, run))
        self._rows = chain.from_iterable(self.batches)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Prediction:
        return next(self._rows)

    def _counted(self, batches: Iterable[list[Prediction]]) -> Iterator[list[Prediction]]:
        kept: list[Prediction] = []
        for batch in batches:
            self.summary.rows += len(batch)
            for prediction in batch:
                self._cautions.add(prediction.file, prediction.cautions)
                if prediction.error:
                    logger.warning("%s", prediction.error)
                    self.summary.problems.append(str(prediction.error))
                elif prediction.scores is not None:
                    self.summary.warnings.update(prediction.warnings)
            if self._labelled:
                kept += batch
            yield batch
        self._cautions.warn()
        if self._labelled:
            score = assess_events if self._model.detector else assess
            self.summary.assessment = score(self._model, self._labelled, kept)
