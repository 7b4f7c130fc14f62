"""What a model was trained on, told without naming anyone."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Self

import numpy as np

from paravox.corpus import Clip, Corpus
from paravox.features import AudioStats
from paravox.systems.dataset import Dataset
from paravox.tables.cells import normalise_name
from paravox.version import __version__


@dataclass(frozen=True)
class Provenance:
    corpus: str  # Without its folders, which may name people.
    clips: int
    speakers: int | None  # None if the corpus does not say who speaks.
    seconds: float
    class_sizes: tuple[int, ...]  # Empty for ratings.
    rating_range: tuple[float, float] | None
    seed: int
    release: str  # Of Paravox.
    notes: tuple[str, ...]
    # The first release saved neither of these.
    longest_s: float | None = None  # Of the clips, a few outliers aside.
    speech_share: float | None = None  # Of a typical clip's sound.

    @property
    def longest_clip_s(self) -> float:
        return self.longest_s or 2 * self.seconds / max(self.clips, 1)

    @property
    def is_speech(self) -> bool | None:
        # Corpora of speech lie above 0.9; those of cries, vowels and noises below 0.1.
        return None if self.speech_share is None else self.speech_share >= 0.3

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        dataset: Dataset,
        stats: Sequence[AudioStats],
        seed: int,
        notes: Sequence[str],
    ) -> "Provenance":
        truth, classes = dataset.truth, len(dataset.task.classes)
        known = all(clip.speaker is not None for clip in corpus.clips)
        names = dict.fromkeys(clip.corpus for clip in corpus.clips)
        shares = [one.speech_share for one in stats if one.speech_share is not None]
        return cls(
            corpus=", ".join(PurePath(name).name for name in names),
            clips=len(corpus),
            speakers=len(np.unique(dataset.speakers)) if known else None,
            seconds=round(float(dataset.seconds.sum()), 3),
            class_sizes=tuple(int(np.sum(truth == number)) for number in range(classes)),
            rating_range=None if classes else (float(truth.min()), float(truth.max())),
            seed=seed,
            release=__version__,
            notes=tuple(notes),
            longest_s=round(float(np.quantile(dataset.seconds, 0.995)), 3),
            speech_share=round(float(np.median(shares)), 3) if shares else None,
        )


@dataclass(frozen=True, eq=False)
class TrainingFingerprints:
    """Salted hashes of the training speakers' names and of the training clips' samples.

    They tell whether a given name or clip was in training, without listing any.
    """

    salt: np.ndarray  # Bytes, as uint8.
    speakers: np.ndarray  # uint64.
    clips: np.ndarray  # uint64.

    @classmethod
    def of(cls, clips: Sequence[Clip], stats: Sequence[AudioStats]) -> "TrainingFingerprints":
        digests = sorted(one.digest for one in stats)
        # A salt made from the audio cannot be guessed, and is the same when training is repeated.
        salt = np.frombuffer(hashlib.sha256("".join(digests).encode()).digest(), np.uint8)
        return cls(salt, *np.empty((2, 0), np.uint64)).extended(clips, stats)

    def extended(self, clips: Sequence[Clip], stats: Sequence[AudioStats]) -> Self:
        names = _hashes(self.salt, filter(None, map(_speaker, clips)))
        digests = _hashes(self.salt, (one.digest for one in stats))
        return replace(
            self, speakers=np.union1d(self.speakers, names), clips=np.union1d(self.clips, digests)
        )

    def has_speakers(self, clips: Iterable[Clip]) -> np.ndarray:
        return np.isin(_hashes(self.salt, map(_speaker, clips)), self.speakers)

    def seen(self, clips: Sequence[Clip], heard: np.ndarray) -> np.ndarray:
        """Tell which clips are of training speakers. A `heard` clip gives its speaker away."""
        voices = {clips[row].speaker for row in np.flatnonzero(heard).tolist()} - {None}
        return heard | self.has_speakers(clips) | [clip.speaker in voices for clip in clips]

    def has_audio(self, digests: Iterable[str]) -> np.ndarray:
        return np.isin(_hashes(self.salt, digests), self.clips)


def _speaker(clip: Clip) -> str:
    """Return the speaker's name, or nothing where the file only stands in for one."""
    return "" if clip.speaker in (None, clip.file) else normalise_name(str(clip.speaker))


def _hashes(salt: np.ndarray, texts: Iterable[str]) -> np.ndarray:
    salted = (salt.tobytes() + text.encode(errors="backslashreplace") for text in texts)
    return np.frombuffer(b"".join(hashlib.sha256(one).digest()[:8] for one in salted), "<u8")
