"""A small synthetic corpus: babbling voices that differ by speaker and by manner of speaking."""

import io
import logging
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, product
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Unpack, cast

import numpy as np
import soundfile

import paravox
from paravox.audio import RATE
from paravox.errors import installed
from paravox.options import DemoOptions, ReportOptions, RunOptions, keywords
from paravox.report.data import RESULTS
from paravox.runtime.outputs import check_output, destination, from_home

logger = logging.getLogger(__name__)

# A corpus this small gives one batch an epoch at the paper's settings: too few steps to learn from.
SETTINGS = {"blstm-modattn.batch": 32, "blstm-modattn.learning_rate": 0.003}
EPOCHS = 20
SHORTEST_S, LONGEST_S = 1.2, 1.8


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


class _Demo(DemoOptions, ReportOptions, RunOptions): ...


@keywords
def run_demo(
    output: str | PathLike[str], *, command: str | None = None, **options: Unpack[_Demo]
) -> "paravox.Result":
    """Make a synthetic corpus, evaluate it, and save the result.

    Args:
        output: The folder for the corpus and the report.
        command: What the report gives as the way to repeat the run. Default: this call.
    """
    folder, force = from_home(output), options.get("force", False)
    RESULTS.check(folder, (), force=force)
    table = write_corpus(folder / "synthetic", seed=options.get("seed", 0), force=force)
    if not (deep := installed("torch")):
        logger.warning(
            "PyTorch is not installed, so the demo runs 'standard' in place of 'su2018'."
        )
    logger.info("Made a synthetic corpus: %s", table)
    options.setdefault("epochs", EPOCHS)
    result = paravox.evaluate(
        replace(
            paravox.load_corpus(table, "style"), source=f"Synthetic voices, not people ({table})"
        ),
        "su2018" if deep else None,
        settings=SETTINGS if deep else None,
        output=folder,
        command=command,
        **options,
    )
    return cast("paravox.Result", result)


def write_corpus(
    folder: Path, *, speakers: int = 8, takes: int = 8, seed: int = 0, force: bool = False
) -> Path:
    """Write `takes` clips of each speaker in each style, and return the path of their table."""
    names = [f"voice{number + 1:02}" for number in range(speakers)]
    rows = [
        (f"wav/{speaker}_{style}_{take + 1}.wav", speaker, style)
        for speaker, style, take in product(names, STYLES, range(takes))
    ]
    table = folder / "labels.csv"
    text = "".join(",".join(row) + "\r\n" for row in [("file", "speaker", "style"), *rows]).encode()
    check_output(table, (), lambda path: path.read_bytes() == text, force=force)
    for file, _, _ in rows:
        check_output(folder / file, (), _is_babble, force=force)

    rng = np.random.default_rng(seed)
    for _, clips in groupby(rows, lambda row: row[1]):
        own = np.multiply(USUAL_VOICE, rng.lognormal(0, SPEAKER_SPREAD))
        for file, _, style in clips:
            voice = Voice(*(own * STYLES[style] * rng.lognormal(0, CLIP_SPREAD)))
            signal = babble(voice, rng.uniform(SHORTEST_S, LONGEST_S), rng)
            soundfile.write(encoded := io.BytesIO(), signal, RATE, format="WAV")
            with destination(folder / file) as output:
                output.write(encoded.getvalue())
    with destination(table) as output:
        output.write(text)
    return table


def _is_babble(path: Path) -> bool:
    """Tell an earlier demo's clip, of any seed, from a recording that was put in its place."""
    with suppress(soundfile.SoundFileError):
        info = soundfile.info(path)
        return (info.samplerate, info.channels) == (RATE, 1) and (
            SHORTEST_S <= info.duration <= LONGEST_S
        )
    return False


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
