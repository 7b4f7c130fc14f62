"""`--noise`: the user's own noises, for the training copies."""

import logging
from collections.abc import Collection, Sequence

import numpy as np

from paravox.audio import RATE, Recording
from paravox.audio.augmentation import NoiseBank
from paravox.corpus import Clip, read_inputs
from paravox.errors import InputError
from paravox.features.stats import measure
from paravox.options import Paths, path_list
from paravox.systems.system import Recipe

logger = logging.getLogger(__name__)

HELD_S = 1200  # Of all the noises together: 77 MB.
MOST_FILES = 240
PIECE = 5 * RATE  # Samples.


def own_noises(
    paths: Paths | None, recipe: Recipe, corpus: Sequence[Clip], digests: Collection[str]
) -> NoiseBank:
    """Read the noises. `digests` are those of the corpus's clips, which must not be among them."""
    if not paths:
        return NoiseBank()
    if not any("noise" in system.robustness.changes_met for system in recipe.systems):
        raise InputError(
            "None of these systems learns from noisy copies, so --noise would go unused. "
            "Leave it out, or add --set all.copies=2."
        )
    return noise_bank(read_inputs(path_list(paths)).clips, corpus, digests)


def noise_bank(
    clips: Sequence[Clip], corpus: Sequence[Clip], digests: Collection[str]
) -> NoiseBank:
    files, known = {clip.path.resolve() for clip in corpus}, set(digests)
    sounds = {}
    for clip in clips:
        try:
            audio = Recording.of(clip).read()
            digest = measure(audio).digest
        except InputError as error:
            logger.warning("Left out of the noises: %s", error.about(clip.name))
            continue
        if digest in known or clip.path.resolve() in files:
            raise InputError(
                f"{clip.name}: it is both a --noise and in the corpus, so training would hear a "
                "clip that it is tested on. Give noises that were recorded apart."
            )
        share = HELD_S * RATE // min(len(clips), MOST_FILES)
        sounds[digest] = _spread(np.trim_zeros(audio.samples), share)
        if len(sounds) > MOST_FILES:
            del sounds[max(sounds)]  # By content, so that the order of the files changes nothing.
    if not sounds:
        raise InputError("None of the --noise audio can be read. Mend it, or leave it out.")
    return NoiseBank([sounds[digest] for digest in sorted(sounds)])


def _spread(sound: np.ndarray, most: int) -> np.ndarray:
    """Return at most so many samples, in pieces from all along the sound."""
    if len(sound) <= most:
        return sound
    starts = np.linspace(0, len(sound) - PIECE, most // PIECE).astype(int)
    return np.concatenate([sound[start : start + PIECE] for start in starts])
