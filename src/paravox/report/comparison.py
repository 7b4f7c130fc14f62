"""A comparison of runs as a verdict, tables and figures."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import stdev
from typing import TYPE_CHECKING, Any

from paravox.comparison.run import ComparisonResults, Difference, Shared
from paravox.metrics import wording
from paravox.report.columns import Axis, Column, Table, in_points, scores, with_unit
from paravox.report.folder import Folder
from paravox.report.verdict import Remark, Verdict, extent_of
from paravox.text import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from paravox.report.document import Document

COMPARISON = Folder("comparison", "comparison.json", {"entries", "differences"})
MOST_RUN_COLUMNS = 3
MOST_CLAIMS = 2


def render(results: ComparisonResults, *, pdf: bool = False) -> "Document":
    from paravox.report import document

    return document.render(
        "comparison.html",
        _figures(results),
        pdf=pdf,
        cite=["miller1974", "holm1979"] if len(results.differences) > 1 else ["miller1974"],
        results=results,
        verdict=verdict(results),
        extent=_extent(results.shared),
        scores={metric: _scores(results, metric) for metric in results.metrics},
        differences={metric: _differences(results, metric) for metric in results.metrics},
        settings=_settings(results),
    )


def _extent(shared: Shared) -> str:
    return extent_of(shared.unit, shared.size, shared.speakers)


def verdict(results: ComparisonResults) -> Verdict:
    pairs, metric = results.differences, results.metrics[0]
    clear = [_higher_first(pair) for pair in pairs if pair.is_clear]
    if len(results.metrics) > 1:
        claims = (
            f"{pair.first} is above {pair.second} in {pair.metric}, by "
            f"{wording.difference(pair.difference, pair.metric)}"
            for pair in clear[:MOST_CLAIMS]
        )
        claim = "; ".join(claims) or f"{' and '.join(results.commands)} cannot be told apart"
    elif len(pairs) == 1:
        pair = _higher_first(pairs[0])
        claim = (
            f"{pair.first} {'is better than' if clear else 'cannot be told apart from'} "
            f"{pair.second}: their {metric} differs by "
            f"{wording.difference(pair.difference, metric)}, {wording.p_is(pair.p)}"
        )
    else:
        best = max(results.entries, key=lambda entry: entry.score.value)
        beaten = [pair.second for pair in clear if pair.first == best.name]
        claim = f"{best.name} has the highest {metric}, {wording.score(best.score.value, metric)}, "
        claim += f"and is better than {listing(beaten)}" if beaten else "but no clear lead"
    return Verdict(f"On {_extent(results.shared)}, {claim}.", list(_remarks(results, len(clear))))


def _remarks(results: ComparisonResults, clear: int) -> Iterator[Remark]:
    shared, pairs = results.shared, len(results.differences)
    if pairs > 1:
        text = f"After correcting for {pairs} comparisons, {clear or 'none'} of them"
        yield Remark(f"{text} {'shows' if clear < 2 else 'show'} a difference.", warns=False)
    if not clear:
        text = "That does not make them equal: the intervals say how far apart they may be."
        yield Remark(text, warns=False)
    elif set(results.settings) == {"seeds"}:
        yield Remark("But their settings differ only in the seeds, so this may be a seed's luck.")
    if larger := {e.run: f"{e.size:,}" for e in results.entries if e.size > shared.size}:
        own = listing(f"{run} ({clips})" for run, clips in larger.items())
        yield Remark(f"Only what the runs share is compared. More was scored in {own}.")
    about_training = "clips", "steps", "recordings", "protocol"
    if changed := [name for name in about_training if name in results.settings]:
        yield Remark(
            f"The runs differ in their {' and '.join(changed)}, so the systems may have learnt "
            "from different speakers. That, too, can make a difference."
        )
    for why in dict.fromkeys(entry.optimistic for entry in results.entries if entry.optimistic):
        yield Remark(f"{listing(e.name for e in results.entries if e.optimistic == why)}: {why}")
    if shared.speakers is None:
        yield Remark("The speakers are unknown, so the intervals and p-values are too small.")


def _higher_first(pair: Difference) -> Difference:
    if pair.difference.value >= 0:
        return pair
    return replace(pair, first=pair.second, second=pair.first, difference=-pair.difference)


def score_rows(results: ComparisonResults) -> list[dict[str, Any]]:
    return [
        {"name": one.name, "run": one.run, "system": one.system, "metric": one.metric}
        | {"score": one.score.value, "low": one.score.low, "high": one.score.high}
        | {"repeats": len(one.repeats), "optimistic": bool(one.optimistic)}
        for one in results.entries
    ]


def difference_rows(results: ComparisonResults) -> list[dict[str, Any]]:
    return [
        {"first": one.first, "second": one.second, "metric": one.metric}
        | {"difference": one.difference.value, "low": one.difference.low}
        | {"high": one.difference.high, "p": one.p, "p_holm": one.p_holm}
        for one in results.differences
    ]


def _file(results: ComparisonResults, name: str, metric: str) -> str:
    return name if len(results.metrics) == 1 else f"{name}-{metric}"


def _scores(results: ComparisonResults, metric: str) -> Table:
    entries = [entry for entry in results.entries if entry.metric == metric]
    names = [one.name + (" (optimistic)" if one.optimistic else "") for one in entries]
    columns = [
        Column("System", names),
        scores(with_unit(metric), [e.score for e in entries], metric, chance=results.shared.chance),
    ]
    if any(len(one.repeats) > 1 for one in entries):
        spread = [stdev(one.repeats) if len(one.repeats) > 1 else None for one in entries]
        repeats = Column("Repeats", [len(one.repeats) for one in entries])
        columns += [repeats, scores("SD over repeats", spread, metric)]
    return Table(_file(results, "scores", metric), columns)


def _differences(results: ComparisonResults, metric: str) -> Table:
    pairs = [pair for pair in results.differences if pair.metric == metric]
    gaps = [pair.difference for pair in pairs]
    ends = (abs(end) for gap in gaps for end in (gap.low, gap.high) if math.isfinite(end))
    widest = float(f"{1.05 * max([0.01, *ends]):.2g}")
    axis = Axis(-widest, widest, [0] * len(gaps))
    columns = [
        Column("First", [pair.first for pair in pairs]),
        Column("Second", [pair.second for pair in pairs]),
        in_points("Difference", gaps, metric, signed=True, axis=axis),
        Column("p", [pair.p for pair in pairs], wording.p_value),
    ]
    if len(results.differences) > 1:
        columns.append(Column("p (Holm)", [pair.p_holm for pair in pairs], wording.p_value))
    roles = ["headline" if pair.is_clear else "" for pair in pairs]
    return Table(_file(results, "differences", metric), columns, roles)


def _settings(results: ComparisonResults) -> Table:
    """A column for each run or, of many runs, a row for each value."""
    settings, runs = results.settings, list(results.commands)
    if len(runs) <= MOST_RUN_COLUMNS:
        values = [
            Column(run, [own.get(run) or wording.UNDEFINED for own in settings.values()])
            for run in runs
        ]
        return Table("settings", [Column("Setting", list(settings)), *values])
    rows = [
        (name, value or wording.UNDEFINED, ", ".join(run for run in own if own[run] == value))
        for name, own in settings.items()
        for value in dict.fromkeys(own.values())
    ]
    titles = enumerate(("Setting", "Value", "Runs"))
    return Table("settings", [Column(title, [row[n] for row in rows]) for n, title in titles])


def _figures(results: ComparisonResults) -> Iterator[tuple[str, "Figure"]]:
    from paravox.report.figures import intervals

    for metric in results.metrics:
        estimates = {one.name: one.score for one in results.entries if one.metric == metric}
        figure = intervals(estimates, metric, mark=results.shared.chance or 0)
        yield _file(results, "scores", metric), figure
