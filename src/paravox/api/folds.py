"""The folds of `evaluate`, for those who train elsewhere."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.errors import InputError
from paravox.evaluation.prepare import AuditedCorpus
from paravox.evaluation.protocol import Protocol

if TYPE_CHECKING:
    import pandas as pd


class Folds:
    """The folds that `evaluate` uses: a scikit-learn splitter, and a `table`.

    Its indices count the corpus's clips, in the order of `table`. Clips without a label, and a test
    partition, are on neither side of any split, so that a search over settings cannot meet them.
    """

    def __init__(
        self, corpora: Sequence[Corpus], audited: AuditedCorpus, protocol: Protocol
    ) -> None:
        if audited.task.is_trace:
            raise InputError("Traces are split step by step. See the predictions of evaluate.")
        self._clips = [clip for corpus in corpora for clip in corpus.clips]
        self._names = np.full(len(self._clips), None, object)
        self._truth = np.full(len(self._clips), None, object)
        self._splits = []
        places, classes = _places(audited.corpus.clips, self._clips), audited.task.classes
        labels = [clip.label for clip in audited.corpus.clips]
        self._truth[places] = labels if classes else audited.truth
        self._names[places] = "train"
        for fold in protocol.folds:
            self._names[places[fold.test]] = fold.name
            if audited.corpus.clips[fold.test[0]].partition != "test":
                self._splits.append((places[fold.learnt], places[fold.test]))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each clip: its `file`, `start`, `end`, `speaker`, `fold` and `truth`.

        `fold` names the fold that holds the clip out. It is "train" for a clip that is only learnt
        from, and missing for one that takes no part. With a column `prediction`, the held-out rows
        are a file for `fuse`.
        """
        import pandas as pd

        clips = self._clips
        columns: dict[str, Any] = {
            "file": [clip.file for clip in clips],
            "start": [clip.start for clip in clips],
            "end": np.array([clip.end for clip in clips], float),
        }
        if any(clip.channel is not None for clip in clips):
            columns["channel"] = pd.array([clip.channel for clip in clips], "Int64")
        columns["speaker"] = [clip.speaker for clip in clips]
        return pd.DataFrame(columns | {"fold": self._names, "truth": self._truth}).infer_objects()

    def split(
        self,
        X: Any = None,  # noqa: N803
        y: Any = None,
        groups: Any = None,
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the indices of each fold's training clips and of its held-out clips.

        Args:
            X: The features, with a row for each clip in the order of `table`. It is only checked.
            y: Unused, as the corpus has the labels.
            groups: Unused, as the corpus has the speakers.
        """
        if X is not None:
            self._check(X)
        return ((train.copy(), test.copy()) for train, test in self._splits)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:  # noqa: N803
        """Return the number of folds.

        Args:
            X: Ignored.
            y: Ignored.
            groups: Ignored.
        """
        return len(self._splits)

    def __repr__(self) -> str:
        return f"<Folds: {len(self._splits)} of {len(self._clips):,} clips>"

    def _check(self, rows: Any) -> None:
        """Indices into other rows than the corpus's would put a speaker on both sides."""
        files = [clip.file for clip in self._clips]
        advice = "Give a row for each clip, in the order of the folds' table."
        if (size := rows.shape[0] if hasattr(rows, "shape") else len(rows)) != len(files):
            raise InputError(
                f"X has {size:,} rows, but the corpus has {len(files):,} clips. {advice}"
            )
        if not hasattr(rows, "iloc"):
            return
        named = [rows.index.get_level_values(level) for level in range(rows.index.nlevels)]
        named += [rows["file"]] if "file" in getattr(rows, "columns", ()) else []
        for theirs in ([*map(str, own)] for own in named):
            if theirs != files and sorted(theirs) == sorted(files):
                raise InputError(f"X lists the corpus's files in another order. {advice}")


def _places(audited: Sequence[Clip], given: Sequence[Clip]) -> np.ndarray:
    """Return where each clip that passed the audit stands among those that were given."""

    def key(clip: Clip) -> object:
        return clip.path, clip.start, clip.end, clip.channel

    places: dict[object, deque[int]] = defaultdict(deque)
    # Of two rows for one clip, the audit drops that without a label.
    for place in sorted(range(len(given)), key=lambda place: given[place].label is None):
        places[key(given[place])].append(place)
    return np.array([places[key(clip)].popleft() for clip in audited])
