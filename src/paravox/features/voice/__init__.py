"""The feature set `voice`: the measures of a voice clinic, in their units.

Importing this package is cheap: Numba and SciPy are loaded by the first call that computes.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from paravox.features.base import Feature, FeatureSet, Level
from paravox.features.voice import cautions, names
from paravox.features.voice.settings import Settings
from paravox.features.voice.timing import STEP_S, frame_times
from paravox.options import VoiceOptions


class Voice(FeatureSet):
    rates = 8000, 384_000
    streams = True
    reads_original_rate = True
    in_units = True

    def variant(self, suffix: str) -> "Voice":
        return replace(self, name=f"voice{Settings.parse(suffix).suffix}")

    def configured(self, options: VoiceOptions) -> "Voice":
        given, own = Settings.of(**options), _settings(self.name)
        pitch_range = given.pitch_range or own.pitch_range
        ceiling = given.formant_ceiling or own.formant_ceiling
        return self.variant(Settings(pitch_range, ceiling).suffix)

    def columns(self, level: Level) -> Sequence[str]:
        return tuple(names.KINDS[level])

    def kinds(self, level: Level) -> Sequence[str]:
        return tuple(names.KINDS[level].values())

    def cautions(self, level: Level, rows: np.ndarray) -> Sequence[str]:
        if level == "frames":
            return cautions.on_frames(dict(zip(self.columns(level), rows.T, strict=True)))
        return cautions.on_clip(dict(zip(self.columns(level), rows[0].tolist(), strict=True)))

    def row_times(
        self, level: Level, rows: range, samples: int, rate: int
    ) -> tuple[np.ndarray, np.ndarray]:
        middles_s = frame_times(samples / rate)[rows.start : rows.stop]
        return middles_s - STEP_S / 2, middles_s + STEP_S / 2

    @classmethod
    def compute(
        cls, signal: np.ndarray, rate: int, features: Sequence[Feature], device: str = "cpu"
    ) -> list[np.ndarray]:
        return next(cls.stream([signal], rate, features))

    @classmethod
    def stream(
        cls, blocks: Iterable[np.ndarray], rate: int, features: Sequence[Feature]
    ) -> Iterator[list[np.ndarray]]:
        """All rows come at the end. Until then a long recording waits in a temporary file."""
        from paravox.features.voice.analysis import Analysis
        from paravox.features.voice.sound import Sound

        sound = Sound(blocks, rate)
        analyses = {one.name: Analysis(sound, _settings(one.name)) for one in features}
        arrays = []
        for feature in features:
            analysis, level = analyses[feature.name], feature.level
            values = analysis.frames() if level == "frames" else analysis.functionals()
            columns = [values.get(column, np.nan) for column in names.KINDS[level]]
            arrays.append(np.array(columns, np.float32).T.reshape(-1, len(columns)).copy())
        yield arrays


def _settings(name: str) -> Settings:
    return Settings.parse(name.removeprefix("voice"))
