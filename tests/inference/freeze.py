"""Save the small models that every later release must score alike.

    python -m tests.inference.freeze

Run it once for each new format version. The files of a released version are not made again.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import paravox
from paravox.demo import write_corpus
from paravox.inference.description import FORMAT
from paravox.systems.catalog import SYSTEMS
from paravox.systems.settings import settings_of

MODELS = Path(__file__).with_name("models")
PROBE = MODELS / "synthetic-voice.flac"


def scores_of(model):
    table = model.predict(PROBE, window=1.2)
    numbers = table.filter(like="score_") if model.classes else table[["prediction"]]
    return {"scores": numbers.to_numpy().round(6).tolist(), "warnings": table.warning.tolist()}


def main(folder):
    table = pd.read_csv(write_corpus(folder, speakers=7, takes=4))
    table["file"] = [str(folder / file) for file in table.file]
    table["arousal"] = table["style"].map({"calm": 1.0, "tense": 3.0, "lively": 4.0})
    unseen = table.speaker == "voice07"
    if not PROBE.exists():
        signals = [soundfile.read(file)[0][:19200] for file in table[unseen].file[::4]]
        signals[-1] = np.clip(20 * signals[-1], -1, 1)
        soundfile.write(PROBE, np.concatenate(signals), 16000)

    network = {"blstm-modattn.cells": 4, "blstm-modattn.frames": 50, "blstm-modattn.batch": 8}
    recipes = {
        "svms": (
            "style",
            {"systems": "compare-svm,egemaps-svm,boaw-svm", "settings": {"boaw-svm.words": 32}},
        ),
        "network": (
            "arousal",
            {
                "systems": "blstm-modattn,egemaps-svm",
                "task": "regression",
                "settings": network,
                "epochs": 5,
            },
        ),
    }
    for name, (label, options) in recipes.items():
        model = paravox.train(paravox.load_corpus(table[~unseen], label), cache=False, **options)
        path = model.save(MODELS / f"format-{FORMAT}-{name}.paravox")
        path.with_suffix(".json").write_text(json.dumps(scores_of(model), indent=1) + "\n")

    lines = (f"{name} {' '.join(settings_of(s.learner))}\n" for name, s in SYSTEMS.items())
    (MODELS / f"format-{FORMAT}-settings.txt").write_text("".join(lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
