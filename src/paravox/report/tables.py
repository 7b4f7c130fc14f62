"""The tables of an evaluation's report. Their captions are in the templates."""

import math
from collections.abc import Sequence

from paravox.evaluation.findings.sweeps import EPOCH, Sweep
from paravox.evaluation.results import (
    BASELINES,
    CROSS_CORPUS,
    SHORTCUT,
    DecisiveMeasures,
    EvaluationResults,
    RepeatedRow,
    Repeats,
    Row,
    Scoreboard,
    Stress,
    SystemRun,
)
from paravox.metrics import Estimate
from paravox.metrics.decisions import Decisions
from paravox.metrics.wording import in_percent, setting, settings
from paravox.report.columns import Cell, Column, Table, in_points, scores, with_unit
from paravox.systems.fusion import FUSION

MOST_SINGLED_OUT = 8


def systems(results: EvaluationResults, scoreboard: Scoreboard) -> Table:
    rows, chance = scoreboard.rows, scoreboard.chance
    columns = [
        Column("System", [*(row.system for row in rows), "chance"]),
        _scores(results, [*(row.score for row in rows), chance], chance),
    ]
    if any(row.behind_headline for row in rows):
        gaps = [*(row.behind_headline and -row.behind_headline for row in rows), None]
        columns.append(in_points("Difference", gaps, results.metric, signed=True))
    return Table("scores", columns, [*_roles(results, rows), "baseline"])


def side_by_side(results: EvaluationResults, scoreboard: Scoreboard) -> Table:
    names = [row.system for row in scoreboard.rows]
    columns = [
        scores(
            each.name,
            [_score(each.row(name)) for name in names],
            results.metric,
            optimistic=bool(each.optimistic),
        )
        for each in results.parts(None)
    ]
    roles = _roles(results, scoreboard.rows)
    return Table("partitions", [Column("System", names), *columns], roles)


def other_measures(results: EvaluationResults, scoreboard: Scoreboard, headline: Row) -> Table:
    names, roles = [row.system for row in scoreboard.rows], _roles(results, scoreboard.rows)
    cells: dict[str, list[Cell]] = {
        measure: [row.others.get(measure) for row in scoreboard.rows] for measure in headline.others
    }
    if scoreboard.rmse_of_mean is not None:
        names, roles = [*names, "the mean"], [*roles, "baseline"]
        for measure, own in cells.items():
            own.append(scoreboard.rmse_of_mean if measure == "RMSE" else None)
    columns = [
        scores(with_unit(measure.capitalize() if in_percent(measure) else measure), own, measure)
        for measure, own in cells.items()
    ]
    return Table("other-measures", [Column("System", names), *columns], roles)


def repeats(results: EvaluationResults, repeats: Repeats, scoreboard: Scoreboard) -> Table:
    rows, metric = [repeats.row(row.system) for row in scoreboard.rows], results.metric
    gaps = [row.behind_headline and -row.behind_headline for row in rows]
    columns = [
        Column("System", [row.system for row in rows]),
        _scores(results, [row.mean for row in rows], scoreboard.chance),
        scores("SD", [row.deviation for row in rows], metric),
        in_points("Difference", gaps, metric, signed=True),
    ]
    return Table("repeats", columns, _roles(results, rows))


def seeds(results: EvaluationResults, repeats: Repeats) -> Table:
    columns = [scores(row.system, row.scores, results.metric) for row in repeats.rows]
    return Table("seeds", [Column("Seed", [*map(str, repeats.seeds)]), *columns])


def learning_curve(results: EvaluationResults, scoreboard: Scoreboard, people: str) -> Table:
    points = results.learning_curve
    columns = [
        Column(people.capitalize(), [point.speakers for point in points]),
        Column(_unit_title(results), [round(point.clips) for point in points], style="muted"),
        _scores(results, [point.scores[results.headline] for point in points], scoreboard.chance),
        in_points("Gain", [point.gain for point in points], results.metric, signed=True),
    ]
    return Table("learning-curve", columns, [*[""] * (len(points) - 1), "headline"])


def subsets(results: EvaluationResults, scoreboard: Scoreboard) -> Table:
    names = Column("Systems", [" + ".join(subset.systems) for subset in results.subsets])
    own = _scores(results, [subset.score for subset in results.subsets], scoreboard.chance)
    return Table("subsets", [names, own])


def parts(results: EvaluationResults, whole: str) -> Table:
    """The headline on each corpus or test set of the scoreboard `whole`."""
    sets, metric = results.parts(whole), results.metric
    chance = [part.chance for part in sets]
    columns = [
        Column("Test set" if whole == "test" else "Corpus", [part.name for part in sets]),
        _scores(results, [_score(part.row(results.headline)) for part in sets], chance),
    ]
    if results.adapted and whole == CROSS_CORPUS:
        columns.append(scores("Adapted", [results.adapted[part.name] for part in sets], metric))
    if results.within and whole == CROSS_CORPUS:
        columns += [
            scores("Within", [_score(results.within_row(part)) for part in sets], metric),
            scores("Gap", list(map(results.gap, sets)), metric, signed=True),
        ]
    shortcut = [row.score.value if (row := part.row(SHORTCUT)) else None for part in sets]
    columns += [
        scores("Shortcut", shortcut, metric, style="muted"),
        scores("Chance", chance, metric, style="muted"),
    ]
    return Table(f"parts-{whole}", columns)


def corpora(results: EvaluationResults) -> Table:
    names = [*results.classes, _unit_title(results), "Speakers"]
    columns = [Column("Class" if results.classes else "", names)]
    for corpus in results.corpora:
        records = [record for record in results.curation if record.corpus == corpus.source]
        mapped = [
            ", ".join(old for record in records for old, new in record.map.items() if new == name)
            for name in results.classes
        ]
        counts = [*corpus.class_clips, corpus.clips, corpus.speakers]
        columns.append(Column(corpus.source, counts, notes=[*mapped, "", ""]))
    return Table("corpora", columns, [*[""] * len(results.classes), "total", ""])


def stress(results: EvaluationResults, stress: Stress, scoreboard: Scoreboard) -> Table:
    rows, system = stress.changes, results.headline
    descriptions = ["", *(row.description for row in rows)]
    own = [stress.as_recorded[system], *(row.scores[system] for row in rows)]
    costs = [None, *(row.differences[system] for row in rows)]
    columns = [
        Column("Change", ["as recorded", *(row.change for row in rows)], notes=descriptions),
        _scores(results, own, scoreboard.chance),
        scores("Difference", costs, results.metric, signed=True),
        Column("Met", [None, *("yes" if row.met_in_training else "no" for row in rows)]),
    ]
    return Table("stress", columns, ["headline", *[""] * len(rows)])


def recalls(classes: Sequence[str], scoreboard: Scoreboard) -> Table:
    sizes = [*map(sum, scoreboard.rows[0].confusion), None]
    columns = [
        Column("Class", [*classes, "UAR"]),
        Column(f"{scoreboard.unit.capitalize()}s", sizes, style="muted"),
        *(
            scores(row.system, [*row.recalls, row.score.value], shades=[*row.recalls, 0])
            for row in scoreboard.rows
        ),
    ]
    return Table(f"recalls-{scoreboard.name}", columns, [*[""] * len(classes), "total"])


def mistakes(classes: Sequence[str], scoreboard: Scoreboard, row: Row) -> Table:
    true, predicted, amounts, shares = zip(*row.mistakes()[:MOST_SINGLED_OUT], strict=True)
    columns = [
        Column("True", [classes[number] for number in true]),
        Column("Predicted", [classes[number] for number in predicted]),
        Column(f"{scoreboard.unit.capitalize()}s", amounts),
        scores("Of the class (%)", shares),
    ]
    return Table("mistakes", columns)


def confusion(classes: Sequence[str], row: Row) -> Table:
    sizes = [sum(counts) or 1 for counts in row.confusion]
    columns = [
        Column(name, counts, shades=[n / size for n, size in zip(counts, sizes, strict=True)])
        for name, counts in zip(classes, zip(*row.confusion, strict=True), strict=True)
    ]
    return Table(f"confusion-{row.system}", [Column("True class", classes), *columns])


def thresholds(classes: Sequence[str], decisions: Decisions) -> Table:
    # The highest score is never under 1 / classes, so such a threshold changes nothing.
    rows = [
        one
        for one in decisions.thresholds
        if one.answered and not 0 < one.threshold * len(classes) <= 1
    ]
    columns = [
        Column("Threshold", [str(one.threshold or "none") for one in rows]),
        scores("Get a class (%)", [one.answered for one in rows]),
        scores("Of those, right (%)", [one.correct for one in rows]),
    ]
    return Table("thresholds", columns)


def false_alarms(classes: Sequence[str], decisions: Decisions) -> Table:
    rows = decisions.false_alarms
    found = [scores(name, [one.recalls[n] for one in rows]) for n, name in enumerate(classes)]
    return Table("false-alarms", [Column("False alarms", [one.share for one in rows]), *found])


def priors(classes: Sequence[str], decisions: Decisions) -> Table:
    rows = decisions.priors
    columns = [
        Column("Rarest class", [classes[one.priors.index(min(one.priors))] for one in rows]),
        scores("Share", [min(one.priors) for one in rows], style="muted"),
    ]
    for measure in ("accuracy", "recall", "precision"):
        without, given = zip(*(getattr(one, measure) for one in rows), strict=True)
        title = measure.capitalize()
        columns += [scores(title, without, style="muted"), scores(f"{title} with priors", given)]
    return Table("priors", columns)


def groups(results: EvaluationResults, scoreboard: Scoreboard, row: Row) -> Table:
    speakers = Column("Speakers", [group.speakers for group in row.by], style="muted")
    columns = [
        Column(results.by or "", [group.name for group in row.by]),
        Column(_unit_title(results), [group.clips for group in row.by], style="muted"),
        *([speakers] if scoreboard.speakers else []),
        _scores(results, [group.score for group in row.by], scoreboard.chance),
    ]
    return Table("groups", columns)


def weakest_speakers(results: EvaluationResults, row: Row) -> Table:
    weak = row.weakest_speakers()[:MOST_SINGLED_OUT]
    columns = [
        Column("Speaker", [speaker.name for speaker in weak]),
        Column(_unit_title(results), [speaker.clips for speaker in weak], style="muted"),
        _scores(results, [speaker.score.value for speaker in weak]),
    ]
    return Table("weakest-speakers", columns)


def decisive(decisive: DecisiveMeasures, metric: str) -> Table:
    rows = decisive.measures
    by_group = zip(*(measure.quartiles for measure in rows), strict=True)
    columns = [
        Column("Measure", [measure.name for measure in rows]),
        in_points("Shift", [measure.shift for measure in rows], metric),
        *(
            Column(group, [Estimate(median, low, high) for low, median, high in quartiles])
            for group, quartiles in zip(decisive.groups, by_group, strict=False)
        ),
    ]
    return Table("measures", columns)


def tuning(sweep: Sweep, metric: str) -> Table:
    values, by_epoch = sweep.shown, sweep.setting == EPOCH
    totals = ["Best", "Mean"] if by_epoch else []
    columns = [Column("Epoch" if by_epoch else sweep.setting, [*map(setting, values), *totals])]
    for system, curve in sweep.curves.items():
        cells = [curve.get(value, math.nan) for value in values]
        cells += [max(curve.values()), sweep.settled_mean(system)] if by_epoch else []
        columns.append(scores(system, cells, metric, bold=values.index(sweep.best(system))))
    if by_epoch and len(sweep.curves) > 1:
        means = [*map(sweep.mean_at, values), None, None]
        columns.append(scores("Mean", means, metric, style="muted"))
    return Table(f"tuning-{sweep.setting}", columns, [*[""] * len(values), "total", ""])


def choices(results: EvaluationResults, system: SystemRun) -> Table:
    runs = [run for run in system.folds if run.choice]
    columns = [Column("Fold", [run.fold for run in runs])]
    if system.name == FUSION:
        weights = [
            ", ".join(f"{member}\xa0{weight:.2f}" for member, weight in run.choice.items())
            for run in runs
        ]
        columns.append(Column("Members and their weights", weights))
    else:
        columns.append(Column("Choice", [settings(run.choice) for run in runs]))
        if results.classes:
            columns.append(Column("Temperature", [run.temperature for run in runs]))
    return Table(f"choices-{system.name}", columns)


def _unit_title(results: EvaluationResults) -> str:
    return f"{results.corpus.unit.capitalize()}s"


def _score(row: Row | None) -> Estimate | None:
    return row.score if row else None


def _scores(
    results: EvaluationResults,
    cells: Sequence[Cell],
    chance: float | Sequence[float] | None = None,
) -> Column:
    return scores(with_unit(results.metric), cells, results.metric, chance=chance)


def _roles(results: EvaluationResults, rows: Sequence[Row | RepeatedRow]) -> list[str]:
    roles = {**dict.fromkeys(BASELINES, "baseline"), results.headline: "headline"}
    return [roles.get(row.system, "") for row in rows]
