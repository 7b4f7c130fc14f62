"""Running openSMILE, and measuring how closely the engine follows it. The tests use this too."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import opensmile
import soundfile
from opensmile.core.lib import OpenSMILE

from paravox.features import columns
from paravox.features.acoustic import Acoustic
from paravox.features.base import Feature
from paravox.features.registry import FEATURE_SETS

FEATURES = [
    Feature(name, level)
    for name, row in FEATURE_SETS.items()
    if isinstance(row, Acoustic)
    for level in row.levels
]
CORPUS_NAMES = ("emodb", "ravdess", "donateacry")

_SETS = {"compare": "ComParE_2016", "egemaps": "eGeMAPSv02", "gemaps": "GeMAPSv01b"}
_LEVELS = {
    "functionals": "Functionals",
    "frames": "LowLevelDescriptors",
    "deltas": "LowLevelDescriptors_Deltas",
}

# Groups of columns that agree to different degrees, as patterns of their names.
ALL = ""
LPC, NOT_LPC = r"_lp(c\d|gain)$", r"^(?!.*_lp(c\d|gain)$)"
FORMANTS = r"^F\d(frequency|bandwidth)"
FORMANT_LEVELS = r"^F\damplitude|H1-A3"
FREE_OF_FORMANTS = r"^(?!F[123]|.*H1-A3)"

Signal = tuple[np.ndarray, int]


@cache
def smile(feature: Feature) -> opensmile.Smile:
    level = opensmile.FeatureLevel[_LEVELS[feature.level]]
    return opensmile.Smile(opensmile.FeatureSet[_SETS[feature.name]], level)


def reference(signal: np.ndarray, rate: int, feature: Feature) -> np.ndarray:
    """Return openSMILE's rows for a signal."""
    if feature.name != "voc":
        return smile(feature).process_signal(signal, rate).to_numpy()
    # The package ships this set, but runs it only from a file to a file.
    recipe = next(Path(opensmile.__file__).parent.rglob("IS13_ComParE_Voc.conf"))
    with TemporaryDirectory() as folder:
        source, table = Path(folder, "in.wav"), Path(folder, "out.arff")
        soundfile.write(source, (signal * 32768).astype(np.int16), rate)
        program = OpenSMILE()
        program.initialize(str(recipe), {"I": str(source), "O": str(table)})
        program.run()
        program.free()
        header, data = table.read_text().split("@data")
    names = re.findall(r"@attribute (\S+)", header)
    wanted = [names.index(name) for name in columns(feature)]
    return np.loadtxt(data.splitlines(), delimiter=",", usecols=wanted, ndmin=2)


def sample_clips(corpus: Path, count: int) -> list[Signal]:
    """Return clips from all over a corpus, each at its own rate."""
    files = sorted(corpus.rglob("*.flac"))
    return [soundfile.read(file, dtype="float32") for file in files[:: len(files) // count][:count]]


class Agreement(NamedTuple):
    """Both programs' rows for some signals. Errors count in σ of openSMILE's column over them."""

    columns: Sequence[str]
    ours: np.ndarray
    theirs: np.ndarray

    @classmethod
    def on(cls, signals: Sequence[Signal], feature: Feature) -> "Agreement":
        ours = [Acoustic.compute(signal, rate, [feature])[0] for signal, rate in signals]
        theirs = [reference(signal, rate, feature) for signal, rate in signals]
        if [rows.shape for rows in ours] != [rows.shape for rows in theirs]:
            raise ValueError(f"The tables of {feature} differ in shape.")
        return cls(columns(feature), np.vstack(ours, dtype=float), np.vstack(theirs, dtype=float))

    def only(self, pattern: str) -> "Agreement":
        kept = [place for place, name in enumerate(self.columns) if re.search(pattern, name)]
        names = [self.columns[place] for place in kept]
        return Agreement(names, self.ours[:, kept], self.theirs[:, kept])

    def within(self, sigmas: float) -> np.ndarray:
        """Return, for each column, the share of its cells that lie this close."""
        return np.mean(abs(self.ours - self.theirs) <= sigmas * self.theirs.std(axis=0), axis=0)

    def correlations(self) -> np.ndarray:
        """Return Pearson's r for each column that varies."""
        varies = np.ptp(self.theirs, axis=0) > 0
        a, b = (table[:, varies] - table[:, varies].mean(axis=0) for table in self[1:])
        return (a * b).sum(axis=0) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0))
