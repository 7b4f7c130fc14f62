"""The results in words: the verdict, and what speaks for and against it."""

import math
from dataclasses import dataclass

from paravox.evaluation.confounds import notable
from paravox.evaluation.results import (
    BASELINES,
    DEMOGRAPHICS,
    SHORTCUT,
    EvaluationResults,
    Repeats,
    Row,
    Scoreboard,
)
from paravox.metrics import Estimate
from paravox.metrics.wording import difference, in_percent, number, score, span
from paravox.systems.fusion import FUSION
from paravox.text import count, listing, significant

# Equal scores can differ by this much, since their sums are rounded in different orders.
_TIE = 1e-9
# Under stress a system holds if it loses this much at most, and fails if it loses this share of
# its lead over chance.
_HOLDS, _FAILS = 0.05, 1 / 3
UNEQUAL = 1.5  # The largest class's size over the smallest's.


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
    scoreboard, headline = results.primary, results.headline_row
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
        _at_operating_point(results, scoreboard, headline),
        _over_repeats(results, scoreboard),
        _against_chance(results, scoreboard, headline),
        _against_shortcut(results, scoreboard),
        _against_demographics(results, scoreboard),
        _on_measures(results),
        _on_parts(results, scoreboard),
        _under_stress(results, scoreboard),
        _on_more_speakers(results, scoreboard),
        _against_members(results, scoreboard),
        _against_others(results, scoreboard),
        *(Remark(why) for why in (scoreboard.optimistic, results.headline_optimistic) if why),
        _on_intervals(scoreboard),
        _on_missed_classes(results, headline),
        _on_priors(results),
    ]
    return Verdict(result_sentence(results, scoreboard, headline), [r for r in remarks if r])


def result_sentence(results: EvaluationResults, scoreboard: Scoreboard, row: Row) -> str:
    metric = results.metric
    optimistic = scoreboard.optimistic or results.headline_optimistic
    mean, over = ("mean ", f" in {averaged_sets(scoreboard)}") if scoreboard.averaged else ("", "")
    return (
        f"On {extent(scoreboard)}{over}, {row.system} predicts {results.label} with "
        f"{'an optimistic' if optimistic else 'a'} {mean}{metric} of "
        f"{score(row.score.value, metric)} (95 % interval {span(row.score, metric)})."
    )


def repeats_sentence(results: EvaluationResults, scoreboard: Scoreboard, repeats: Repeats) -> str:
    row, metric = repeats.row(results.headline), results.metric
    folds = ", each with its own folds," if repeats.folds_differ else " on the same folds"
    return (
        f"That is with seed {repeats.seeds[0]}. Over {len(repeats.seeds)} seeds{folds} the mean is "
        f"{score(row.mean.value, metric)} (95 % interval over {scoreboard.intervals_over} "
        f"{span(row.mean, metric)}), and the standard deviation between seeds is "
        f"{number(row.deviation, metric)}{' points' if in_percent(metric) else ''}."
    )


def trained_on(scoreboard: Scoreboard) -> str:
    """Name what a learning curve counts."""
    return "recordings" if scoreboard.speakers is None else "speakers"


def averaged_sets(scoreboard: Scoreboard) -> str:
    sets = len(scoreboard.folds)
    return count(sets, "test set") if scoreboard.name == "test" else f"{sets} held-out corpora"


def extent(scoreboard: Scoreboard) -> str:
    """Say what was scored, such as "742 devel clips of 9 speakers"."""
    partition = f"{scoreboard.name} " if scoreboard.name in ("train", "devel", "test") else ""
    return extent_of(scoreboard.unit, scoreboard.clips, scoreboard.speakers, partition)


def extent_of(unit: str, size: int, speakers: int | None, partition: str = "") -> str:
    """`size` counts the units or, if those are speakers, their clips."""
    if speakers is None:
        return count(size, partition + unit)
    if unit == "speaker":
        return f"{count(speakers, partition + unit)} with {count(size, 'clip')}"
    return f"{count(size, partition + unit)} of {count(speakers, 'speaker')}"


def cues(results: EvaluationResults) -> str:
    """Name what the shortcut knows."""
    if any(run.name == SHORTCUT and run.settings.get("corpus") for run in results.systems):
        return "duration, level, silence, sample rate and corpus"
    return "duration, level, silence and sample rate"


def _fused_systems(results: EvaluationResults) -> set[str]:
    """Return the systems that had a say in the fusion of any fold."""
    runs = (run for system in results.systems if system.name == FUSION for run in system.folds)
    return {member for run in runs for member, weight in run.choice.items() if weight}


def _at_operating_point(
    results: EvaluationResults, scoreboard: Scoreboard, headline: Row
) -> Remark | None:
    if (allowed := results.false_alarms) is None:
        return None
    found, specificity = headline.others["sensitivity"], headline.others["specificity"]
    alarms = Estimate(1 - specificity.value, 1 - specificity.high, 1 - specificity.low)
    shares = [f"{score(one.value, 'UAR')} ({span(one, 'UAR')})" for one in (found, alarms)]
    return Remark(
        f"With its threshold set for {100 * allowed:g} % false alarms, it finds {shares[0]} of the "
        f"{scoreboard.unit}s of {results.positive}, and raises an alarm on {shares[1]} "
        "of the rest.",
        warns=alarms.low > allowed,
    )


def _over_repeats(results: EvaluationResults, scoreboard: Scoreboard) -> Remark | None:
    if not (repeats := results.repeats):
        return None
    text = repeats_sentence(results, scoreboard, repeats)
    if repeats.row(results.headline).mean.low > scoreboard.chance + _TIE:
        return Remark(text, warns=False)
    return Remark(f"{text} The mean does not beat chance.")


def _on_more_speakers(results: EvaluationResults, scoreboard: Scoreboard) -> Remark | None:
    """Judge by the last doubling, since neighbouring points differ by less than their noise."""
    if not results.learning_curve:
        return None
    *fewer, last = results.learning_curve
    half = min(fewer, key=lambda point: abs(point.speakers - last.speakers / 2))
    if (gain := half.gain) is None:
        return None
    step = f"{half.speakers:,.0f} to {last.speakers:,.0f} training {trained_on(scoreboard)}"
    outlook = "so more will probably help" if gain.low > _TIE else "which shows no clear gain"
    return Remark(
        f"Going from {step} changed its score by {difference(gain, results.metric)}, {outlook}.",
        warns=False,
    )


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
    if (row := scoreboard.row(SHORTCUT)) is None:
        return None
    return _against_baseline(results, row, "the shortcut", f" from {cues(results)} alone")


def _against_demographics(results: EvaluationResults, scoreboard: Scoreboard) -> Remark | None:
    """Say nothing where age and sex tell nothing, as when every speaker has every label."""
    row = scoreboard.row(DEMOGRAPHICS)
    if not row or (
        scoreboard.unit != "speaker" and not notable(row.score.value, scoreboard.chance)
    ):
        return None
    run = next(run for run in results.systems if run.name == DEMOGRAPHICS)
    return _against_baseline(results, row, run.description)


def _against_baseline(
    results: EvaluationResults, row: Row, name: str, how: str = ""
) -> Remark | None:
    if (lead := row.behind_headline) is None:
        return None
    beats, metric = lead.low > _TIE, results.metric
    return Remark(
        f"It {'beats' if beats else 'does not beat'} {name}, which scores "
        f"{score(row.score.value, metric)}{how}: the difference is {difference(lead, metric)}.",
        warns=not beats,
    )


def _on_measures(results: EvaluationResults) -> Remark | None:
    if not (decisive := results.decisive):
        return None
    named = []
    for measure in decisive.measures[:3]:
        medians = zip((own[1] for own in measure.quartiles), decisive.groups, strict=True)
        ranked = sorted(pair for pair in medians if math.isfinite(pair[0]))
        del ranked[1:-1]  # The lowest and the highest remain.
        ends = (f"{significant(median)} in {group}" for median, group in ranked)
        named.append(f"{measure.name} (median {', '.join(ends)})")
    return Remark(f"{decisive.system} rests most on {', '.join(named)}.", warns=False)


def _on_parts(results: EvaluationResults, scoreboard: Scoreboard) -> Remark | None:
    """Give the spread over corpora or test sets, and the gap to the scores within them."""
    metric, parts = results.metric, results.parts(scoreboard.name)
    scores = {part.name: row.score for part in parts if (row := part.row(results.headline))}
    if len(scores) < 2:
        return None
    worst, *_, best = sorted(scores, key=lambda name: scores[name].value)
    text = (
        f"Its scores range from {score(scores[worst].value, metric)} on {worst} to "
        f"{score(scores[best].value, metric)} on {best}."
    )
    if gaps := [gap for part in parts if math.isfinite(gap := results.gap(part))]:
        low, high = (number(gap, metric, signed=True) for gap in (min(gaps), max(gaps)))
        unit = " points" if in_percent(metric) else ""
        text += f" The gaps to training within each corpus are {low} to {high}{unit}."
    if weak := [part.name for part in parts if not scores[part.name].low > part.chance + _TIE]:
        text += f" It does not beat chance on {listing(weak)}."
    return Remark(text, warns=bool(weak))


def _under_stress(results: EvaluationResults, scoreboard: Scoreboard) -> Remark | None:
    if results.stress is None:
        return None
    clean = results.stress.as_recorded[results.headline]
    if not clean.low > scoreboard.chance + _TIE:
        return Remark("The stress test says little, since there is no lead over chance to lose.")
    outcomes: dict[str, list[str]] = {"holds": [], "weakens": [], "fails": []}
    for row in results.stress.changes:
        lost = -row.differences[results.headline].value
        if lost <= _HOLDS:
            outcomes["holds"].append(row.change)
        else:
            left = score(row.scores[results.headline].value, results.metric)
            fails = not lost <= _FAILS * (clean.value - scoreboard.chance)
            outcomes["fails" if fails else "weakens"].append(f"{row.change} ({left})")
    said = "; ".join(f"{verb} with {', '.join(own)}" for verb, own in outcomes.items() if own)
    return Remark(f"On changed recordings it {said}.", warns=bool(outcomes["fails"]))


def _against_members(results: EvaluationResults, scoreboard: Scoreboard) -> Remark | None:
    best = _best(scoreboard, _fused_systems(results)) if results.headline == FUSION else None
    if best is None or best.behind_headline is None:
        return None
    gain, metric = best.behind_headline, results.metric
    alone = f"{best.system} alone scores {score(best.score.value, metric)}"
    if gain.value <= _TIE:
        return Remark(f"Fusing did not help: {alone}.")
    effect = "helped" if gain.low > _TIE else "gained no more than luck could"
    return Remark(
        f"Fusing {effect}: {alone}, a difference of {difference(gain, metric)}.", warns=False
    )


def _against_others(results: EvaluationResults, scoreboard: Scoreboard) -> Remark | None:
    discussed = _fused_systems(results) | {results.headline, *BASELINES}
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


def _on_priors(results: EvaluationResults) -> Remark | None:
    sizes = results.corpus.class_clips
    if results.equal_priors is not False or max(sizes) < UNEQUAL * min(sizes):
        return None
    return Remark(
        f"It is not balanced over classes, which have from {min(sizes):,} to {max(sizes):,} clips, "
        "so its probabilities and decisions lean to the large ones."
    )


def _best(scoreboard: Scoreboard, systems: set[str]) -> Row | None:
    rows = (
        row for row in scoreboard.rows if row.system in systems and not math.isnan(row.score.value)
    )
    return max(rows, key=lambda row: row.score.value, default=None)
