"""The results in words: the verdict, what speaks against it, and a paragraph for a paper."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from paravox.evaluation.audit import LEFT_OUT
from paravox.evaluation.results import SHORTCUT, CorpusSummary, EvaluationResults, Row, Scoreboard
from paravox.metrics.wording import difference, number, score, settings, span
from paravox.systems.fusion import FUSION
from paravox.text import count, duration, listing

# Equal scores can differ by this much, since their sums are rounded in different orders.
_TIE = 1e-9
METRICS = {
    "UAR": "the unweighted average recall (UAR), which weighs every class the same",
    "CCC": "the concordance correlation coefficient (CCC)",
}


@dataclass(frozen=True)
class Remark:
    text: str
    warns: bool = True


@dataclass(frozen=True)
class Verdict:
    sentence: str
    remarks: list[Remark]


def answer(results: EvaluationResults) -> str:
    """Return the verdict as one paragraph."""
    judged = verdict(results)
    return " ".join([judged.sentence, *(remark.text for remark in judged.remarks)])


def verdict(results: EvaluationResults) -> Verdict:
    scoreboard = results.primary
    headline = scoreboard.row(results.headline) if scoreboard else None
    if scoreboard is None or headline is None:
        return Verdict(
            f"No predicted clip has a label, so {results.headline} made its predictions of "
            f"{results.label} without being scored.",
            [],
        )
    if math.isnan(headline.score.value):
        return Verdict(
            f"The {results.metric} of {headline.system} is undefined on {extent(scoreboard)}: "
            "neither the labels nor the predictions vary.",
            [],
        )
    remarks = [
        _against_chance(results, scoreboard, headline),
        _against_shortcut(results, scoreboard),
        _against_members(results, scoreboard),
        _against_others(results, scoreboard),
        *(Remark(why) for why in (scoreboard.optimistic, results.headline_optimistic) if why),
        _on_intervals(scoreboard),
        _on_missed_classes(results, headline),
    ]
    return Verdict(result_sentence(results, scoreboard, headline), [r for r in remarks if r])


def result_sentence(results: EvaluationResults, scoreboard: Scoreboard, row: Row) -> str:
    metric = results.metric
    optimistic = scoreboard.optimistic or results.headline_optimistic
    return (
        f"On {extent(scoreboard)}, {row.system} predicts {results.label} with "
        f"{'an optimistic' if optimistic else 'a'} {metric} of {score(row.score.value, metric)} "
        f"(95 % interval {span(row.score, metric)})."
    )


def extent(scoreboard: Scoreboard) -> str:
    """Say what was scored, such as "742 devel clips of 9 speakers"."""
    partition = f"{scoreboard.name} " if scoreboard.name in ("train", "devel", "test") else ""
    clips, speakers = scoreboard.clips, scoreboard.speakers
    if speakers is None:
        return count(clips, f"{partition}clip")
    if scoreboard.unit == "speaker":
        return f"{count(speakers, f'{partition}speaker')} with {count(clips, 'clip')}"
    return f"{count(clips, f'{partition}clip')} of {count(speakers, 'speaker')}"


def fused_systems(results: EvaluationResults) -> set[str]:
    """Return the systems that had a say in the fusion of any fold."""
    runs = (run for system in results.systems if system.name == FUSION for run in system.folds)
    return {member for run in runs for member, weight in run.choice.items() if weight}


def _against_chance(results: EvaluationResults, scoreboard: Scoreboard, headline: Row) -> Remark:
    chance = score(scoreboard.chance, results.metric)
    errors, of_mean = "", scoreboard.rmse_of_mean
    if of_mean is not None:
        rmse, guessed = (number(one, "RMSE") for one in (headline.others["RMSE"].value, of_mean))
        errors = f" Its RMSE is {rmse}, and that of always guessing the mean is {guessed}."
    if headline.score.low > scoreboard.chance + _TIE:
        if of_mean is not None and headline.others["RMSE"].value >= of_mean:
            return Remark(
                f"It follows the ratings somewhat, but errs more than their mean.{errors}"
            )
        return Remark(f"It beats chance ({chance}).{errors}", warns=False)
    place = "lies below" if headline.score.high < scoreboard.chance - _TIE else "includes"
    return Remark(f"It does not beat chance: the interval {place} {chance}.{errors}")


def _against_shortcut(results: EvaluationResults, scoreboard: Scoreboard) -> Remark | None:
    shortcut = scoreboard.row(SHORTCUT)
    if shortcut is None or shortcut.behind_headline is None:
        return None
    beats = shortcut.behind_headline.low > _TIE
    return Remark(
        f"It {'beats' if beats else 'does not beat'} the shortcut, which scores "
        f"{score(shortcut.score.value, results.metric)} from duration, level, silence and sample "
        f"rate alone: the difference is {difference(shortcut.behind_headline, results.metric)}.",
        warns=not beats,
    )


def _against_members(results: EvaluationResults, scoreboard: Scoreboard) -> Remark | None:
    best = _best(scoreboard, fused_systems(results)) if results.headline == FUSION else None
    if best is None or best.behind_headline is None:
        return None
    gain, metric = best.behind_headline, results.metric
    alone = f"{best.system} alone scores {score(best.score.value, metric)}"
    if gain.value <= _TIE:
        return Remark(f"Fusing did not help: {alone}.")
    evaluation = "helped" if gain.low > _TIE else "gained no more than luck could"
    return Remark(
        f"Fusing {evaluation}: {alone}, a difference of {difference(gain, metric)}.", warns=False
    )


def _against_others(results: EvaluationResults, scoreboard: Scoreboard) -> Remark | None:
    discussed = fused_systems(results) | {results.headline, SHORTCUT}
    best = _best(scoreboard, {row.system for row in scoreboard.rows} - discussed)
    if best is None or best.behind_headline is None:
        return None
    lead, metric = best.behind_headline, results.metric
    rival = f"{best.system} ({score(best.score.value, metric)})"
    if lead.value < -_TIE:
        return Remark(f"It scores less than {rival}: the difference is {difference(lead, metric)}.")
    size = "clear" if lead.low > _TIE else "no more than luck could give"
    return Remark(f"Its lead over {rival} is {size}: {difference(lead, metric)}.", warns=False)


def _on_intervals(scoreboard: Scoreboard) -> Remark | None:
    if scoreboard.intervals_over == "clips":
        return Remark(
            "The speakers are unknown, so the intervals are clip-level. They are too narrow if "
            "anyone speaks in several clips."
        )
    if scoreboard.speakers == 1:
        return Remark("One speaker cannot show how a score varies, so the interval is wide open.")
    return None


def _on_missed_classes(results: EvaluationResults, headline: Row) -> Remark | None:
    missed = [results.classes[n] for n, recall in enumerate(headline.recalls) if recall == 0]
    return Remark(f"It never recognises {listing(missed)}.") if missed else None


def _best(scoreboard: Scoreboard, systems: set[str]) -> Row | None:
    rows = (
        row for row in scoreboard.rows if row.system in systems and not math.isnan(row.score.value)
    )
    return max(rows, key=lambda row: row.score.value, default=None)


def size(corpus: CorpusSummary) -> str:
    """Say how large a corpus is, such as "535 clips (25 min) of 10 speakers"."""
    length = "" if corpus.seconds is None else f" ({duration(corpus.seconds)})"
    speakers = "" if corpus.speakers is None else f" of {count(corpus.speakers, 'speaker')}"
    return count(corpus.clips, "clip") + length + speakers


def methods(results: EvaluationResults) -> str:
    systems = (
        f"{system.name}, {system.description}" + (f" ({system.source})" if system.source else "")
        for system in results.systems
    )
    return " ".join(
        [
            *_material(results),
            f"The {'system was' if len(results.systems) == 1 else 'systems were'}: "
            f"{'; '.join(systems)}.",
            *_departures(results),
            results.protocol,
            *_scoring(results),
        ]
    )


def _material(results: EvaluationResults) -> list[str]:
    classes = results.classes
    target = f"{len(classes)} classes: {listing(classes, most=12)}" if classes else "a rating"
    tool = " ".join(filter(None, ["Paravox", results.versions.get("paravox")]))
    seed = "" if results.seed is None else f", with seed {results.seed},"
    sentences = [
        f"We used {tool}{seed} to study {results.label} ({target}) in {size(results.corpus)}."
    ]
    if results.test_corpus:
        sentences.append(f"A second corpus, {size(results.test_corpus)}, served as the test set.")
    if results.corpus.seconds is not None:
        sentences.append("All audio was converted to 16 kHz mono.")
    return sentences


def _departures(results: EvaluationResults) -> Iterator[str]:
    if results.changed_settings:
        yield f"These settings differed from the defaults: {settings(results.changed_settings)}."
    yield from (issue.message for issue in results.audit if issue.kind in LEFT_OUT)


def _scoring(results: EvaluationResults) -> list[str]:
    if (scoreboard := results.primary) is None:
        return []
    left_out = scoreboard.intervals_over.removesuffix("s")
    row = scoreboard.row(results.headline)
    return [
        f"The score is {METRICS[results.metric]}, pooled over all scored {scoreboard.unit}s.",
        f"Its 95 % intervals, and those of paired differences, come from the leave-one-{left_out} "
        "jackknife with Student's t.",
        *([result_sentence(results, scoreboard, row)] if row else []),
        f"Chance is {score(scoreboard.chance, results.metric)}.",
        *filter(None, [scoreboard.optimistic, results.headline_optimistic]),
    ]
