"""A description of voices as a verdict, tables and a methods paragraph."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

from paravox.description.clip_map import clip_map
from paravox.description.contrasts import Contrast, Finding
from paravox.description.covariates import NO_COVARIATE
from paravox.description.run import Described, DescriptionResults
from paravox.evaluation.audit import LEFT_OUT
from paravox.metrics import wording
from paravox.report.columns import Column, Table
from paravox.report.description_methods import methods
from paravox.report.folder import Folder
from paravox.report.methods import size
from paravox.report.verdict import Remark, Verdict
from paravox.text import count, listing, significant

if TYPE_CHECKING:
    from paravox.report.document import Document

DESCRIPTION = Folder("description", "description.json", {"contrasts", "findings"})
EFFECTS = "effects.csv"
MOST_LEADING = 15
_ROUGH_FORMANT = re.compile("F[123](frequency|bandwidth|amplitude)")
_two_places = "{:z.2f}".format


def render(described: Described, *, pdf: bool = False) -> "Document":
    from paravox.report import description_figures, document

    results = described.results
    first = leading(results)
    mapped = clip_map(described.values)
    paragraph, cited = methods(results)
    return document.render(
        "description.html",
        description_figures.draw(described, first, mapped),
        pdf=pdf,
        cite=cited,
        methods=paragraph,
        results=results,
        verdict=verdict(results),
        size=size(results.corpus),
        leading=_leading_table(results, first),
        contrasts=_contrast_table(results),
        groups=_group_table(results),
        undefined=_undefined_table(results),
        mapped=mapped,
        EFFECTS=EFFECTS,
    )


def leading(results: DescriptionResults) -> list[Finding]:
    """Return the first findings, with each measure once."""
    by_measure: dict[str, Finding] = {}
    for finding in results.findings:
        by_measure.setdefault(finding.measure, finding)
    return list(by_measure.values())[:MOST_LEADING]


def verdict(results: DescriptionResults) -> Verdict:
    tested = {finding.measure for finding in results.findings}
    clear = {finding.measure for finding in results.findings if finding.is_clear}
    first, contrast = results.findings[0], results.contrasts[0]
    singular, plural = ("differs", "differ") if results.classes else ("varies", "vary")
    verb = plural if len(clear) > 1 else singular
    between = f"between {contrast.name} and {contrast.against}"
    about = between if len(results.classes) == 2 else f"with {results.label}"
    adjusted = f", adjusted for {' and '.join(results.adjusted)}" if results.adjusted else ""
    sentence = (
        f"In {count(results.corpus.speakers or 0, 'speaker')}, {len(clear) or 'none'} of "
        f"{count(len(tested), 'measure')} {verb} {about}{adjusted}, at a false discovery rate "
        "of 5 %."
    )
    lead = (
        f"The clearest is {_claim(first)}."
        if clear
        else "That does not make them alike: the intervals say how large an effect may be."
    )
    return Verdict(sentence, [Remark(lead, warns=False), *map(Remark, _warnings(results))])


def _claim(finding: Finding) -> str:
    effect, contrast = finding.effect, finding.contrast
    value, low, high = map(_two_places, astuple(effect.size))
    if contrast.against is None:
        what = f"{'rises' if effect.size.value > 0 else 'falls'} with {contrast.name}: r"
    else:
        side = "higher" if effect.size.value > 0 else "lower"
        what = f"is {side} in {contrast.name} than in {contrast.against}: g"
    return f"{finding.measure}, which {what} = {value} (95 % interval {low} to {high})"


def _warnings(results: DescriptionResults) -> Iterator[str]:
    if (first := results.findings[0]).is_clear and _ROUGH_FORMANT.match(first.measure):
        yield (
            "The formants of eGeMAPS are rough, and no phonetician's. Before you report one, check "
            "it against those of voice, such as f1_median_hz."
        )
    if results.uneven:
        yield (
            f"The speakers' {results.label} goes with their {' and '.join(results.uneven)}, which "
            f"can be heard too. Add --adjust {','.join(results.uneven)}."
        )
    answered = {finding.contrast for finding in results.findings}
    if unanswered := [one.name for one in results.contrasts if one not in answered]:
        why = "there are too few speakers"
        if results.adjusted:
            why += ", or the class cannot be told from what is adjusted for"
        yield f"Nothing could be estimated for {listing(unanswered)}: {why}."
    weighty = (*LEFT_OUT, NO_COVARIATE, "repeated speakers")
    yield from (issue.message for issue in results.audit if issue.kind in weighty)


def effect_rows(results: DescriptionResults) -> list[dict[str, Any]]:
    """Return a row for each finding. Ratings have no columns for a second side."""
    rows = []
    for finding in results.findings:
        contrast, effect = finding.contrast, finding.effect
        row: dict[str, Any] = {"measure": finding.measure, "set": results.measures[finding.measure]}
        if results.classes:
            row |= {"class": contrast.name, "against": contrast.against}
        row |= {"design": _design(contrast), "scale": "log" if finding.in_logs else "linear"}
        for name, one in (("effect", effect.size), ("difference", effect.difference)):
            row |= {name: one.value, f"{name}_low": one.low, f"{name}_high": one.high}
        row |= {"p": effect.p, "q": finding.q, "p_values": effect.p_values}
        row["p_ranks"] = effect.p_ranks
        for prefix, side in zip(("", "against_"), effect.sides, strict=False):
            row |= {prefix + name: value for name, value in vars(side).items()}
        rows.append(row)
    return rows


def _design(contrast: Contrast) -> str:
    return "within" if contrast.within else "between"


def _sizes(results: DescriptionResults, found: Sequence[Finding | None]) -> Column:
    cells = [one.effect.size if one else None for one in found]
    return Column("g" if results.classes else "r", cells, _two_places, signed=True)


def _leading_table(results: DescriptionResults, found: Sequence[Finding]) -> Table:
    scales = ["log scale" if one.in_logs else "" for one in found]
    effects = [one.effect for one in found]
    columns = [Column("Measure", [one.measure for one in found], notes=scales)]
    if len(results.contrasts) > 1:
        columns.append(Column("Class", [one.contrast.name for one in found]))
    elif results.classes:
        (contrast,) = results.contrasts
        for place, name in enumerate((contrast.name, str(contrast.against))):
            sides = [effect.sides[place] for effect in effects]
            deviations = [f"SD {significant(side.sd)}" for side in sides]
            columns.append(Column(name, [side.mean for side in sides], notes=deviations))
    title = "Difference" if results.classes else "Per point"
    columns += [
        Column(title, [effect.difference for effect in effects], signed=True),
        _sizes(results, found),
        Column("p", [effect.p for effect in effects], wording.p_value),
        Column("q", [one.q for one in found], wording.p_value),
    ]
    return Table("effects", columns, ["" if one.is_clear else "baseline" for one in found])


def _contrast_table(results: DescriptionResults) -> Table:
    contrasts = results.contrasts
    clear = [finding for finding in results.findings if finding.is_clear]
    counts = Counter(finding.contrast for finding in clear)
    firsts = {finding.contrast: finding for finding in reversed(clear)}
    first = [firsts.get(contrast) for contrast in contrasts]
    return Table(
        "classes",
        [
            Column("Class", [one.name for one in contrasts]),
            Column("Against", [one.against for one in contrasts]),
            Column(
                "Speakers",
                [one.speakers for one in contrasts],
                notes=[_design(one) for one in contrasts],
            ),
            Column("Measures", [counts[one] for one in contrasts]),
            Column("Clearest", [one.measure if one else wording.UNDEFINED for one in first]),
            _sizes(results, first),
        ],
    )


def _group_table(results: DescriptionResults) -> Table:
    groups = results.groups
    columns = [
        Column(results.label, [group.name for group in groups]),
        Column("Speakers", [group.speakers for group in groups]),
        Column("Clips", [group.clips for group in groups]),
    ]
    if groups[0].traits:
        columns.append(Column("Who they are", [", ".join(group.traits) for group in groups]))
    return Table("speakers", columns)


def _undefined_table(results: DescriptionResults) -> Table:
    gaps = dict(sorted(results.undefined.items(), key=lambda item: -sum(item[1])))
    columns = [Column("Measure", list(gaps)), Column("Clips", list(map(sum, gaps.values())))]

    def worst(counts: list[int]) -> str:
        pairs = zip(counts, results.groups, strict=True)
        lost, group = max(pairs, key=lambda pair: pair[0] / max(pair[1].clips, 1))
        return f"{group.name}: {lost:,} of {group.clips:,}"

    if results.classes:
        columns.append(Column("Most often in", list(map(worst, gaps.values()))))
    return Table("undefined", columns)
