"""A small synthetic corpus: babbling voices that differ by speaker and by manner of speaking."""

import csv
import logging
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np
import soundfile

import paravox
from paravox.audio import RATE
from paravox.errors import installed
from paravox.options import DemoOptions, RunOptions, keywords
from paravox.report.folder import check_folder
from paravox.runtime import atomic_path
from paravox.runtime.outputs import from_home

logger = logging.getLogger(__name__)

# A corpus this small gives one batch an epoch at the paper's settings: too few steps to learn from.
SETTINGS = {"blstm-modattn.batch": 32, "blstm-modattn.learning_rate": 0.003}
EPOCHS = 20


class Voice(NamedTuple):
    pitch_hz: float
    melody_octaves: float
    syllables_per_s: float
    breathiness: float
    formant_scale: float


# Each style scales a speaker's own voice. Neither length nor level gives it away.
STYLES = {
    "calm": Voice(0.95, 0.7, 0.85, 1.5, 1.0),
    "lively": Voice(1.08, 1.6, 1.15, 1.0, 1.0),
    "tense": Voice(1.08, 0.7, 1.1, 0.6, 1.0),
}
USUAL_VOICE = Voice(150.0, 0.2, 4.0, 0.05, 1.0)
SPEAKER_SPREAD = Voice(0.25, 0.15, 0.08, 0.2, 0.06)
CLIP_SPREAD = Voice(0.05, 0.2, 0.1, 0.25, 0.01)
VOWEL_FORMANTS_HZ = np.array(
    [(750, 1250, 2600), (450, 1900, 2600), (300, 2200, 3000), (450, 850, 2500)]
)


class _Demo(DemoOptions, RunOptions): ...


@keywords
def run_demo(
    output: str | PathLike[str], *, command: str | None = None, **options: Unpack[_Demo]
) -> "paravox.Result":
    """Make a synthetic corpus in the folder `output`, evaluate it, and save the result there."""
    check_folder(folder := from_home(output))
    table = write_corpus(folder / "synthetic", seed=options.get("seed", 0))
    if not (deep := installed("torch")):
        logger.warning(
            "PyTorch is not installed, so the demo runs 'standard' in place of 'su2018'."
        )
    logger.info("Made a synthetic corpus: %s", table)
    options.setdefault("epochs", EPOCHS)
    return paravox.evaluate(
        paravox.load_corpus(table, "style"),
        "su2018" if deep else None,
        settings=SETTINGS if deep else None,
        output=folder,
        command=command,
        **options,
    )


def write_corpus(folder: Path, *, speakers: int = 8, takes: int = 8, seed: int = 0) -> Path:
    """Write `takes` clips of each speaker in each style, and return the path of their table."""
    rng = np.random.default_rng(seed)
    rows = [("file", "speaker", "style")]
    for speaker in (f"voice{number + 1:02}" for number in range(speakers)):
        own = np.multiply(USUAL_VOICE, rng.lognormal(0, SPEAKER_SPREAD))
        for style, factors in STYLES.items():
            for take in range(takes):
                voice = Voice(*(own * factors * rng.lognormal(0, CLIP_SPREAD)))
                file = f"wav/{speaker}_{style}_{take + 1}.wav"
                with atomic_path(folder / file) as partial:
                    signal = babble(voice, rng.uniform(1.2, 1.8), rng)
                    soundfile.write(partial, signal, RATE, format="WAV")
                rows.append((file, speaker, style))
    table = folder / "labels.csv"
    with atomic_path(table) as partial, partial.open("w", newline="", encoding="utf-8") as output:
        csv.writer(output).writerows(rows)
    return table


def babble(voice: Voice, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Return syllables of random vowels: a sawtooth and breath, through three resonances."""
    time_s = np.arange(round(seconds * RATE)) / RATE
    melody = np.sin(2 * np.pi * (rng.uniform(0.8, 1.6) * time_s + rng.random()))
    pitch_hz = voice.pitch_hz * 2 ** (voice.melody_octaves * melody)
    source = np.cumsum(pitch_hz / RATE) % 1 - 0.5 + rng.normal(0, voice.breathiness, len(time_s))
    source *= np.abs(np.sin(np.pi * voice.syllables_per_s * time_s))

    syllables = []
    borders = np.flatnonzero(np.diff(np.floor(voice.syllables_per_s * time_s))) + 1
    for syllable in np.split(source, borders):
        hz = np.fft.rfftfreq(len(syllable), 1 / RATE)[:, None]
        formants_hz = rng.choice(VOWEL_FORMANTS_HZ) * voice.formant_scale
        response = (1 / (1 - (hz / formants_hz) ** 2 + 0.15j * hz / formants_hz)).sum(axis=1)
        syllables.append(np.fft.irfft(np.fft.rfft(syllable) * response, len(syllable)))
    signal = np.concatenate(syllables)
    signal = signal / signal.std() + rng.normal(0, 0.01, len(signal))
    return signal * rng.uniform(0.03, 0.1)
