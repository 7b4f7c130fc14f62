"""Which works a run has to cite, by their keys in `references.bib`."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files

from paravox.evaluation.results import BASELINES, EvaluationResults, SystemRun
from paravox.systems.fusion import FUSION

_OF_FEATURES = {
    "compare": ["schuller2016"],
    "contours": ["schuller2016", "dempster2020"],
    "e?gemaps": ["eyben2016"],
    "voc": ["schuller2013"],
    "voice(:.*)?": ["boersma1993", "hillenbrand1996", "dejong2009"],
    ".*/whisper-.*@.*": ["radford2023"],
    ".*/wav2vec2-.*@.*": ["baevski2020"],
    ".*/resnet-.*@.*": ["amiriparian2017", "he2016"],
}
# The learners, as a system's description names them.
_OF_LEARNERS = {
    "SVM": "cortes1995",
    "LSTM": "hochreiter1997",
    "GRU": "cho2014",
    "linear discriminants": "friedman1989",
}
_AUTHOR_AND_YEAR = re.compile(r"([A-Z][a-z]+)(?: et al\.| and \w+)? (\d{4})")


def bibtex(keys: Iterable[str]) -> str:
    return "\n".join(_entries()[key] for key in sorted(set(keys)))


def cited(results: EvaluationResults) -> set[str]:
    keys = {key for run in results.systems for key in of_system(run)}
    used = {
        "miller1974": results.scoreboards,
        "lin1989": results.scoreboards and results.metric == "CCC",
        "guo2017": any(fold.temperature != 1 for run in results.systems for fold in run.folds),
        "kittler1998": any(run.name == FUSION for run in results.systems),
        "krippendorff2004": any(record.raters for record in results.curation),
        "allen1979": results.stress,
    }
    return keys | {key for key, was_used in used.items() if was_used}


def of_features(names: Iterable[object]) -> list[str]:
    return [
        key
        for name in names
        for pattern, keys in _OF_FEATURES.items()
        if re.fullmatch(pattern, str(name))
        for key in keys
    ]


def of_source(source: str) -> list[str]:
    """Return the keys of the works that a system's source names.

    >>> of_source("Schmitt and Schuller 2017, openXBOW; Su et al. 2018, Model 1")
    ['schmitt2017', 'su2018']
    """
    return [author.lower() + year for author, year in _AUTHOR_AND_YEAR.findall(source)]


def of_system(run: SystemRun) -> Iterator[str]:
    features = run.settings.get("features")
    if run.name in BASELINES or not isinstance(features, list):
        return
    yield from of_features(features)
    # The source also names the features that --set may have replaced.
    about_features = {key for keys in _OF_FEATURES.values() for key in keys}
    yield from (set(of_source(run.source)) - about_features) & _entries().keys()
    if "estimator" in run.settings:
        yield "pedregosa2011"
    else:
        learner = run.description.partition(" on ")[0]  # What follows may be a user's own names.
        yield from (key for words, key in _OF_LEARNERS.items() if words in learner)
    if run.settings.get("gammatone"):
        yield "hoshen2015"


@cache
def _entries() -> dict[str, str]:
    text = files(__package__).joinpath("references.bib").read_text("utf-8")
    return {entry[1]: entry[0] for entry in re.finditer(r"(?ms)^@\w+\{(\w+),.*?^\}\n", text)}
