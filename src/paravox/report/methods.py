"""A paragraph for the methods section of a paper."""

from paravox.evaluation.results import CorpusSummary, EvaluationResults
from paravox.metrics.wording import score
from paravox.report.verdict import result_sentence
from paravox.text import count, duration, listing

METRICS = {
    "UAR": "the unweighted average recall (UAR), which weighs every class the same",
    "CCC": "the concordance correlation coefficient (CCC)",
}


def size(corpus: CorpusSummary) -> str:
    """Say how large a corpus is, such as "535 clips (25 min) of 10 speakers"."""
    length = "" if corpus.seconds is None else f" ({duration(corpus.seconds)})"
    speakers = "" if corpus.speakers is None else f" of {count(corpus.speakers, 'speaker')}"
    return count(corpus.clips, "clip") + length + speakers


def methods(findings: EvaluationResults) -> str:
    systems = (
        f"{system.name}, {system.description}" + (f" ({system.source})" if system.source else "")
        for system in findings.systems
    )
    return " ".join(
        [
            *_material(findings),
            f"The {'system was' if len(findings.systems) == 1 else 'systems were'}: "
            f"{'; '.join(systems)}.",
            findings.protocol,
            *_scoring(findings),
        ]
    )


def _material(findings: EvaluationResults) -> list[str]:
    classes = findings.classes
    target = f"{len(classes)} classes: {listing(classes, most=12)}" if classes else "a rating"
    tool = " ".join(filter(None, ["Paravox", findings.versions.get("paravox")]))
    seed = "" if findings.seed is None else f", with seed {findings.seed},"
    sentences = [
        f"We used {tool}{seed} to study {findings.label} ({target}) in {size(findings.corpus)}."
    ]
    if findings.test_corpus:
        sentences.append(f"A second corpus, {size(findings.test_corpus)}, served as the test set.")
    if findings.corpus.seconds is not None:
        sentences.append("All audio was converted to 16 kHz mono.")
    return sentences


def _scoring(findings: EvaluationResults) -> list[str]:
    if not findings.scoreboards:
        return []
    board = findings.scoreboards[-1]
    left_out = board.intervals_over.removesuffix("s")
    row = board.row(findings.headline)
    return [
        f"The score is {METRICS[findings.metric]}, pooled over all scored {board.unit}s.",
        f"Its 95 % intervals, and those of paired differences, come from the leave-one-{left_out} "
        "jackknife with Student's t.",
        *([result_sentence(findings, board, row)] if row else []),
        f"Chance is {score(board.chance, findings.metric)}.",
        *filter(None, [board.optimistic, findings.headline_optimistic]),
    ]
