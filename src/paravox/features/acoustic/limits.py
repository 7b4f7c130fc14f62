"""What the engine refuses. A file's header is enough to tell."""

from collections.abc import Sequence

from paravox.audio.samples import span
from paravox.errors import InputError
from paravox.features.acoustic.timing import shortest_s
from paravox.features.base import Feature

LOWEST_RATE, HIGHEST_RATE = 8_000, 384_000
# Functionals need their whole contours in memory.
MOST_FUNCTIONAL_HOURS = 4


def check(samples: int, rate: int, features: Sequence[Feature], *, complete: bool = True) -> None:
    """Raise InputError unless a signal, or the start of one if not `complete`, can be analysed."""
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise InputError(
            f"The sample rate is {rate} Hz, but the acoustic features are defined from "
            f"{LOWEST_RATE} to {HIGHEST_RATE} Hz. Resample the audio, for example to 16000 Hz."
        )
    for feature in features:
        if complete and samples < span(shortest_s(feature), rate):
            raise InputError(
                f"The audio is too short to analyse: it lasts {1000 * samples / rate:.4g} ms, "
                f"and {feature.name} needs {1000 * shortest_s(feature):g} ms or more."
            )
        if feature.level == "functionals" and samples > MOST_FUNCTIONAL_HOURS * 3600 * rate:
            raise InputError(
                f"The audio lasts more than {MOST_FUNCTIONAL_HOURS} hours, which is the limit for "
                "one row of functionals. Take them over windows (--window), or extract frames."
            )
