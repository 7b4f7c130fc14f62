"""How a description was made, as a paragraph for a paper and the works that it cites."""

from collections.abc import Iterator

from paravox.description.contrasts import MOST_SKEW, REST
from paravox.description.run import DescriptionResults
from paravox.report import references
from paravox.text import count

_SETS = {"voice": "its clinical set (voice)", "egemaps": "eGeMAPS"}


def methods(results: DescriptionResults) -> tuple[str, list[str]]:
    sentences, keys = zip(*_sentences(results), strict=True)
    cited = [*references.of_features(results.measures.values()), *filter(None, keys)]
    return " ".join(sentences), cited


def _sentences(results: DescriptionResults) -> Iterator[tuple[str, str | None]]:
    """Yield each sentence with the key of its source."""
    sets = " and ".join(_SETS[name] for name in dict.fromkeys(results.measures.values()))
    measures = count(len(results.measures), "measure")
    yield f"Paravox {results.version} took {measures} of each clip, from {sets}.", None
    yield "Speakers were the unit of analysis, and all weighed the same.", None
    if logs := {finding.measure for finding in results.findings if finding.in_logs}:
        which = f"positive measures with a skewness above {MOST_SKEW} ({len(logs)} of them)"
        yield f"Tests and effect sizes used the logarithm of {which}.", None
    yield from _of_classes(results) if results.classes else _of_ratings(results)
    if results.adjusted:
        terms = (f"{n} ({', '.join(own) or 'linear'})" for n, own in results.adjusted.items())
        yield f"The covariates were {' and '.join(terms)}.", None
    mixed = any(one.in_both and not one.within for one in results.contrasts)
    if results.adjusted or mixed or not results.classes:
        text = "Standard errors were clustered by speaker, with Bell and McCaffrey's correction."
        yield text, "bell2002"
    text = "Each test was repeated on the clips' ranks with a pooled variance"
    yield f"{text}, and the larger of the two p-values was kept.", "conover1981"
    text = f"The false discovery rate over {count(len(results.findings), 'test')} was held at 5 %"
    yield (
        f"{text} by Benjamini and Hochberg's method; intervals are not corrected.",
        "benjamini1995",
    )


def _of_classes(results: DescriptionResults) -> Iterator[tuple[str, str | None]]:
    contrasts = results.contrasts
    yield "Each speaker's clips were averaged by class.", None
    if any(one.against == REST for one in contrasts):
        yield "Each class was set against the speakers' means over their other classes.", None
    for within in sorted({one.within for one in contrasts}, reverse=True):
        own = [one.name for one in contrasts if one.within == within]
        which = "Classes" if len(own) == len(contrasts) else f"Some classes ({', '.join(own)})"
        test, key = ("the paired t-test", None) if within else ("Welch's t-test", "welch1947")
        if results.adjusted:
            intercepts = ", with an intercept for each speaker" if within else ""
            test, key = f"least squares{intercepts}", None
        yield f"{which} were compared {'within' if within else 'between'} speakers by {test}.", key
    text = "Hedges' g is the difference over the pooled standard deviation of the speakers' means."
    yield text, "hedges1981"


def _of_ratings(results: DescriptionResults) -> Iterator[tuple[str, None]]:
    if results.contrasts[0].within:
        yield f"Each measure was regressed on {results.label}, with an intercept per speaker.", None
    else:
        yield f"The speakers' means of each measure were regressed on {results.label}.", None
    yield f"r is the {'partial ' if results.adjusted else ''}correlation in that regression.", None
