"""One call of a model: its inputs, its answers as they come, and what is to be said of them."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from paravox.api.sources import Sources
from paravox.audio.windows import Windowing
from paravox.corpus import Clip, Corpus
from paravox.corpus.task import with_labels
from paravox.errors import InputError
from paravox.evaluation.assessment import Assessment, assess
from paravox.features.recordings import Recording
from paravox.inference.model import SavedModel
from paravox.inference.predict import Prediction, answers
from paravox.outputs import prediction_table, timeline
from paravox.runtime import Runtime
from paravox.runtime.outputs import output_path, refuse_overwriting
from paravox.tables.writers import table_format, write_table

logger = logging.getLogger(__name__)


@dataclass
class Summary:
    """What there is to know about predictions beside their rows."""

    rows: int = 0
    problems: list[str] = field(default_factory=list)  # Why each bad input has an empty row.
    warnings: Counter[str] = field(default_factory=Counter)  # Of the rows that have scores.
    assessment: Assessment | None = None


class PredictionRun:
    """The constructor checks the inputs. Either `batches` or `write` then does the work, once."""

    def __init__(
        self,
        model: SavedModel,
        sources: Sources,
        windowing: Windowing | None,
        label: str | None,
        runtime: Runtime,
    ) -> None:
        self._model, self._windowing, self._runtime = model, windowing, runtime
        self._sources = sources
        self._labelled: Corpus | None = None
        if sources.corpus and not windowing:
            self._labelled = with_labels(sources.corpus, model.task, label)
        elif label is not None:
            raise InputError(
                "--label scores a corpus's whole clips, not windows or signals. Leave it out."
            )
        self.summary = Summary()

    def batches(self) -> Iterator[list[Prediction]]:
        """Yield the answers. The summary is complete once all have been taken."""
        kept: list[Prediction] = []
        for batch in answers(self._model, self._sources.items, self._windowing, self._runtime):
            self.summary.rows += len(batch)
            for answer in batch:
                if answer.problem:
                    logger.warning("%s", answer.problem)
                    self.summary.problems.append(answer.problem)
                elif answer.warning and answer.scores is not None:
                    self.summary.warnings.update(answer.warning.split("; "))
            if self._labelled:
                kept += batch
            yield batch
        if self._labelled:
            self.summary.assessment = assess(self._model, self._labelled, kept)

    def write(self, output: str | os.PathLike[str] | None) -> None:
        path = output_path(output)
        refuse_overwriting(path, self._sources.files())
        task = self._model.task
        if path and timeline.is_timeline(path):
            whole = self._sort_by_time(path)
            timeline.write_timeline(path, task, whole, chain.from_iterable(self.batches()))
            return
        try:
            table_format(path)
        except InputError as error:
            raise InputError(f"{error} For a timeline: {', '.join(timeline.SUFFIXES)}.") from None
        with write_table(path, prediction_table.columns(task)) as table:
            for batch in self.batches():
                table.append(prediction_table.cells(task, batch))

    def _sort_by_time(self, path: Path) -> Recording:
        """Put the clips in order of time, and return the recording that all are part of."""
        items = self._sources.items
        order = timeline.time_order(path, [Recording(item).clip for item in items])
        self._sources = replace(self._sources, items=[items[place] for place in order])
        self._labelled = self._labelled and self._labelled.take(order)
        first = items[0]
        return Recording(Clip(first.file, first.path) if isinstance(first, Clip) else first)
