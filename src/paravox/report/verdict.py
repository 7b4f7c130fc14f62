"""The answer in plain words, and everything that speaks against believing it."""

import math
from dataclasses import dataclass

from paravox.evaluation.results import SHORTCUT, EvaluationResults, Row, Scoreboard
from paravox.metrics.wording import difference, score, span
from paravox.systems.fusion import FUSION
from paravox.text import count, listing

# Equal scores can differ by this much, since their sums are rounded in different orders.
_TIE = 1e-9


@dataclass(frozen=True)
class Remark:
    text: str
    warns: bool = True


@dataclass(frozen=True)
class Verdict:
    sentence: str
    remarks: list[Remark]


def answer(findings: EvaluationResults) -> str:
    """Return the verdict as one paragraph."""
    judged = verdict(findings)
    return " ".join([judged.sentence, *(remark.text for remark in judged.remarks)])


def verdict(findings: EvaluationResults) -> Verdict:
    board = findings.scoreboards[-1] if findings.scoreboards else None
    headline = board.row(findings.headline) if board else None
    if board is None or headline is None:
        return Verdict(
            f"No predicted clip has a label, so {findings.headline} made its predictions of "
            f"{findings.label} without being scored.",
            [],
        )
    if math.isnan(headline.score.value):
        return Verdict(
            f"The {findings.metric} of {headline.system} is undefined on {extent(board)}: "
            "neither the labels nor the predictions vary.",
            [],
        )
    remarks = [
        _against_chance(findings, board, headline),
        _against_shortcut(findings, board),
        _against_members(findings, board),
        _against_others(findings, board),
        *(Remark(why) for why in (board.optimistic, findings.headline_optimistic) if why),
        _on_intervals(board),
        _on_missed_classes(findings, headline),
    ]
    return Verdict(result_sentence(findings, board, headline), [r for r in remarks if r])


def result_sentence(findings: EvaluationResults, board: Scoreboard, row: Row) -> str:
    metric = findings.metric
    optimistic = board.optimistic or findings.headline_optimistic
    return (
        f"On {extent(board)}, {row.system} predicts {findings.label} with "
        f"{'an optimistic' if optimistic else 'a'} {metric} of {score(row.score.value, metric)} "
        f"(95 % interval {span(row.score, metric)})."
    )


def extent(board: Scoreboard) -> str:
    """Say what was scored, such as "742 devel clips of 9 speakers"."""
    partition = f"{board.name} " if board.name in ("train", "devel", "test") else ""
    if board.speakers is None:
        return count(board.clips, f"{partition}clip")
    if board.unit == "speaker":
        return f"{count(board.speakers, f'{partition}speaker')} with {count(board.clips, 'clip')}"
    return f"{count(board.clips, f'{partition}clip')} of {count(board.speakers, 'speaker')}"


def fused_systems(findings: EvaluationResults) -> set[str]:
    """Return the systems that had a say in the fusion of any fold."""
    runs = (run for system in findings.systems if system.name == FUSION for run in system.folds)
    return {member for run in runs for member, weight in run.choice.items() if weight}


def _against_chance(findings: EvaluationResults, board: Scoreboard, headline: Row) -> Remark:
    chance = score(board.chance, findings.metric)
    if headline.score.low > board.chance + _TIE:
        return Remark(f"It beats chance ({chance}).", warns=False)
    place = "lies below" if headline.score.high < board.chance - _TIE else "includes"
    return Remark(f"It does not beat chance: the interval {place} {chance}.")


def _against_shortcut(findings: EvaluationResults, board: Scoreboard) -> Remark | None:
    shortcut = board.row(SHORTCUT)
    if shortcut is None or shortcut.behind_headline is None:
        return None
    beats = shortcut.behind_headline.low > _TIE
    return Remark(
        f"It {'beats' if beats else 'does not beat'} the shortcut, which scores "
        f"{score(shortcut.score.value, findings.metric)} from duration, level, silence and sample "
        f"rate alone: the difference is {difference(shortcut.behind_headline, findings.metric)}.",
        warns=not beats,
    )


def _against_members(findings: EvaluationResults, board: Scoreboard) -> Remark | None:
    best = _best(board, fused_systems(findings)) if findings.headline == FUSION else None
    if best is None or best.behind_headline is None:
        return None
    gain, metric = best.behind_headline, findings.metric
    alone = f"{best.system} alone scores {score(best.score.value, metric)}"
    if gain.value <= _TIE:
        return Remark(f"Fusing did not help: {alone}.")
    outcome = "helped" if gain.low > _TIE else "gained no more than luck could"
    return Remark(
        f"Fusing {outcome}: {alone}, a difference of {difference(gain, metric)}.", warns=False
    )


def _against_others(findings: EvaluationResults, board: Scoreboard) -> Remark | None:
    discussed = fused_systems(findings) | {findings.headline, SHORTCUT}
    best = _best(board, {row.system for row in board.rows} - discussed)
    if best is None or best.behind_headline is None:
        return None
    lead, metric = best.behind_headline, findings.metric
    rival = f"{best.system} ({score(best.score.value, metric)})"
    if lead.value < -_TIE:
        return Remark(f"It scores less than {rival}: the difference is {difference(lead, metric)}.")
    size = "clear" if lead.low > _TIE else "no more than luck could give"
    return Remark(f"Its lead over {rival} is {size}: {difference(lead, metric)}.", warns=False)


def _on_intervals(board: Scoreboard) -> Remark | None:
    if board.intervals_over == "clips":
        return Remark(
            "The speakers are unknown, so the intervals are clip-level. They are too narrow if "
            "anyone speaks in several clips."
        )
    if board.speakers == 1:
        return Remark("One speaker cannot show how a score varies, so the interval is wide open.")
    return None


def _on_missed_classes(findings: EvaluationResults, headline: Row) -> Remark | None:
    missed = [findings.classes[n] for n, recall in enumerate(headline.recalls) if recall == 0]
    return Remark(f"It never recognises {listing(missed)}.") if missed else None


def _best(board: Scoreboard, systems: set[str]) -> Row | None:
    rows = (row for row in board.rows if row.system in systems and not math.isnan(row.score.value))
    return max(rows, key=lambda row: row.score.value, default=None)
