"""Whether `voice-svm` helps a preset: the UAR without it and with it, on the same folds.

python -m benchmarks.voice_presets PRESET [als] [emotiontts] [emodb]
"""

import sys

import paravox
from benchmarks.common import CORPORA, row, table
from paravox.systems.catalog import PRESETS
from paravox.systems.settings import settings_of

LABELS = {"als": "group", "emotiontts": "emotion", "emodb": "emotion"}


def uar(result, system):
    scores = result.scores.set_index("system").loc[system]
    return f"{100 * scores.score:.1f} ({100 * scores.low:.1f} to {100 * scores.high:.1f})"


def main(preset, *names):
    fusion = {f"fusion.{k}": v for k, v in settings_of(PRESETS[preset].recipe.fusion).items()}
    table("Corpus", "`voice-svm`", f"`{preset}`", "With `voice-svm`")
    for name in names or LABELS:
        corpus = paravox.load_corpus(CORPORA / name / "labels.csv", LABELS[name])
        both = paravox.evaluate(corpus, [preset, "voice-svm"], settings=fusion, jobs=1, quiet=True)
        plain = paravox.evaluate(corpus, preset, jobs=1, quiet=True)
        row(f"`{name}`", uar(both, "voice-svm"), uar(plain, "fusion"), uar(both, "fusion"))


if __name__ == "__main__":
    main(*sys.argv[1:])
