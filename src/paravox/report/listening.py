"""The report's tables of clips to hear."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paravox.audio.clip import Clip
from paravox.evaluation.results import HeardClip
from paravox.report import players
from paravox.report.columns import Column, Table, scores


@dataclass(frozen=True)
class Playlists:
    clips: Sequence[Clip]
    folder: Path | None  # Where the page will lie, if anywhere.
    embed: bool

    def table(self, name: str, heard: Sequence[HeardClip], *, all_right: bool = False) -> Table:
        clips = [self.clips[one.number] for one in heard]
        has_scores = any(one.truth_score is not None for one in heard)

        def player(row: int) -> players.Player:
            clip = clips[row]
            return players.embedded(clip) if self.embed else players.linked(clip, self.folder)

        columns = [Column("Clip", [clip.name for clip in clips], player=player)]
        if len({clip.corpus for clip in self.clips}) > 1:
            columns.append(Column("Corpus", [clip.corpus for clip in clips], style="muted"))
        if any(clip.speaker for clip in clips):
            columns.append(Column("Speaker", [clip.speaker for clip in clips], style="muted"))
        columns.append(Column("Label", [one.truth for one in heard]))
        if has_scores:
            columns.append(scores("Label's score (%)", [one.truth_score for one in heard]))
        if not (all_right and has_scores):
            columns.append(Column("Taken for", [one.prediction for one in heard]))
            if has_scores:
                columns.append(scores("Its score (%)", [one.prediction_score for one in heard]))
        return Table(name, columns)
