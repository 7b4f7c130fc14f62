"""The methods in words: a paragraph for a paper."""

from collections.abc import Iterator

from paravox.evaluation.audit import LEFT_OUT
from paravox.evaluation.results import CorpusSummary, EvaluationResults
from paravox.metrics.wording import score, settings
from paravox.report.verdict import averaged_sets, repeats_sentence, result_sentence
from paravox.text import count, duration, listing

METRICS = {
    "UAR": "the unweighted average recall (UAR), which weighs every class the same",
    "CCC": "the concordance correlation coefficient (CCC)",
}


def size(corpus: CorpusSummary) -> str:
    """Say how large a corpus is, such as "535 clips (25 min) of 10 speakers"."""
    length = "" if corpus.seconds is None else f" ({duration(corpus.seconds)})"
    speakers = "" if corpus.speakers is None else f" of {count(corpus.speakers, 'speaker')}"
    return count(corpus.clips, corpus.unit) + length + speakers


def methods(results: EvaluationResults) -> str:
    systems = (
        f"{system.name}, {system.description}" + (f" ({system.source})" if system.source else "")
        for system in results.systems
    )
    return " ".join(
        [
            *_data(results),
            f"The {'system was' if len(results.systems) == 1 else 'systems were'}: "
            f"{'; '.join(systems)}.",
            *_departures(results),
            results.protocol,
            *_scoring(results),
        ]
    )


def _data(results: EvaluationResults) -> list[str]:
    classes = results.classes
    target = f"{len(classes)} classes: {listing(classes, most=12)}" if classes else "a rating"
    tool = " ".join(filter(None, ["Paravox", results.versions.get("paravox")]))
    seed = "" if results.seed is None else f", with seed {results.seed},"
    sentences = [
        f"We used {tool}{seed} to study {results.label} ({target}) in {size(results.corpus)}."
    ]
    if results.test_corpus:
        sentences.append(f"Other data, {size(results.test_corpus)}, served only for testing.")
    if each := [f"{corpus.source}, {size(corpus)}" for corpus in results.corpora]:
        sentences.append(f"The corpora were: {'; '.join(each)}.")
    if results.corpus.seconds is not None:
        own = [run.name for run in results.systems if run.original_rate]
        but = f", except that {listing(own)} read the original sample rate" if own else ""
        sentences.append(f"All audio was converted to 16 kHz mono{but}.")
    return sentences


def curation(results: EvaluationResults) -> Iterator[str]:
    """Say how each corpus was selected and relabelled, and how well its raters agreed."""
    for record in results.curation:
        whose = f"In {record.corpus}: " if results.corpora or results.test_corpus else ""
        yield whose + " ".join(record.sentences())


def _departures(results: EvaluationResults) -> Iterator[str]:
    yield from curation(results)
    if results.changed_settings:
        yield f"These settings differed from the defaults: {settings(results.changed_settings)}."
    if results.false_alarms is not None and results.positive:
        yield (
            f"Each system's threshold for {results.positive} was set on held-out training speakers,"
            f" for at most {100 * results.false_alarms:g} % false alarms in the other class."
        )
    for issue in results.audit:
        if why := LEFT_OUT.get(issue.kind):
            yield f"We left out {count(len(issue.clips), 'clip')} {why}."


def _scoring(results: EvaluationResults) -> Iterator[str]:
    if (scoreboard := results.primary) is None:
        return
    pooled = f"pooled over all scored {scoreboard.unit}s"
    over = f"averaged over {averaged_sets(scoreboard)}" if scoreboard.averaged else pooled
    yield f"The score is {METRICS[results.metric]}, {over}."
    yield (
        "Its 95 % intervals, and those of paired differences, come from the "
        f"leave-one-{scoreboard.intervals_over.removesuffix('s')} jackknife with Student's t."
    )
    if row := results.headline_row:
        yield result_sentence(results, scoreboard, row)
    if results.repeats:
        yield repeats_sentence(results, scoreboard, results.repeats)
    yield f"Chance is {score(scoreboard.chance, results.metric)}."
    yield from filter(None, [scoreboard.optimistic, results.headline_optimistic])
