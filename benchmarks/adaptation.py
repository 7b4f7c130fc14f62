"""What `adapt` gains on a corpus that a model has not heard.

    python -m benchmarks.adaptation [standard] [best]

The classes are anger, happiness, neutral and sadness. A model adapts on half of the new corpus's
speakers and is scored on the others. Each figure is the mean UAR of both ways round, for two draws.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from sklearn.metrics import recall_score

import paravox
from benchmarks import changes
from benchmarks.common import CORPORA, row, table

CLASSES = ["anger", "happiness", "neutral", "sadness"]
NAMES = {"angry": "anger", "happy": "happiness", "sad": "sadness"}
TRAINING = "emodb", "ravdess", "emotiontts"


def clips_of(name, renamed=NAMES):
    clips = pd.read_csv(CORPORA / name / "labels.csv", dtype=str)[["file", "speaker", "emotion"]]
    clips = clips.replace({"emotion": renamed}).query("emotion in @CLASSES")
    files = [str(CORPORA / name / file) for file in clips.file]
    sounding = [soundfile.read(file)[0].any() for file in files]  # emospeech has digital silence.
    return clips.assign(file=files, speaker=name + clips.speaker)[sounding].reset_index(drop=True)


def in_a_hall_by_telephone(clips, folder):
    """All clips go through the same room, since they stand for one new place."""
    files = [str(folder / Path(file).with_suffix(".wav").name) for file in clips.file]
    for old, new in zip(clips.file, files, strict=True):
        signal = changes.room(soundfile.read(old)[0], np.random.default_rng(0))
        soundfile.write(new, changes.apply(changes.telephone, signal), changes.RATE)
    return clips.assign(file=files)


def trained_on(names, preset, folder):
    for name in names:
        clips_of(name).to_csv(folder / f"{name}.csv", index=False)
    corpora = [paravox.load_corpus(folder / f"{name}.csv", "emotion") for name in names]
    return paravox.train(corpora, preset, quiet=True)


def scores(model, own, test, rng):
    own = own.sample(frac=1, random_state=rng)
    neutral = own[own.emotion == "neutral"]
    mostly_neutral = pd.concat([neutral, own.drop(neutral.index)[: len(neutral) // 4]])
    models = (
        model,
        model.adapt(own.file, quiet=True),
        model.adapt(mostly_neutral.file, quiet=True),
        model.adapt(own.groupby("emotion").head(10), label="emotion", quiet=True),
    )
    predicted = (one.predict(test.file, quiet=True).prediction for one in models)
    present = test.emotion.unique()
    return [recall_score(test.emotion, one, labels=present, average="macro") for one in predicted]


def measure(title, model, clips):
    rng, found = np.random.default_rng(0), []
    for _ in range(2):
        half = clips.speaker.isin(rng.permutation(clips.speaker.unique())[::2])
        found += [scores(model, clips[own], clips[~own], rng) for own in (half, ~half)]
    row(title, *(f"{100 * uar:.1f}" for uar in np.mean(found, axis=0)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("presets", nargs="*", default=["standard", "best"])
    for preset in parser.parse_args().presets:
        table(f"`{preset}` on", "Plain", "Unlabelled", "80 % neutral", "Ten labelled a class")
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            emospeech = clips_of("emospeech", {"calm": "neutral"})
            measure("emospeech", trained_on(TRAINING, preset, folder), emospeech)
            for name in TRAINING:
                model = trained_on([other for other in TRAINING if other != name], preset, folder)
                measure(name, model, clips_of(name))
                if name == "emodb":
                    measure("emodb, changed", model, in_a_hall_by_telephone(clips_of(name), folder))


if __name__ == "__main__":
    main()
