"""Draw codebooks from the training frames, count their words in each clip, and train the SVM."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, Examples, Params, Scores, State
from paravox.learners.boaw.counting import count_words
from paravox.learners.boaw.drawing import draw_spread, draw_uniform
from paravox.learners.scaling import Scaler
from paravox.learners.svm import C_GRID, Svm
from paravox.runtime import Part

CODEBOOKS = 2  # One for the first half of a frame, the descriptors, and one for their deltas.
CANDIDATE_FRAMES = 100_000


@dataclass(frozen=True)
class BagOfWords:
    words: tuple[int, ...] = (125, 250, 500, 1000, 2000)
    sampling: Literal["random++", "uniform"] = "random++"
    nearest: int = 10
    C: tuple[float, ...] = C_GRID

    held_out: ClassVar[Literal["folds", "fifth"]] = "folds"
    supports_regression: ClassVar[bool] = True

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        # Words are drawn one by one, so the start of a codebook is a smaller codebook.
        sizes = sorted(set(self.words))
        state = self._draw_codebooks(train.x, sizes[-1], context.seed)
        train_bags = self._bags(state, train.x, sizes, context.progress.part(0.6))
        held_bags = self._bags(state, x_val, sizes, context.progress.part(0.3))
        scores: dict[Params, Scores] = {}
        for size, bags, held in zip(sizes, train_bags, held_bags, strict=True):
            stage = replace(context, progress=context.progress.part(0.1 / len(sizes)))
            by_c = Svm(self.C).sweep(replace(train, x=bags), held, stage)
            scores |= {(("words", size), *choice): held for choice, held in by_c.items()}
        return scores

    def fit(self, train: Examples, choice: Params, context: Context) -> State:
        size = int(dict(choice)["words"])
        state = self._draw_codebooks(train.x, size, context.seed)
        (bags,) = self._bags(state, train.x, [size], context.progress.part(0.9))
        return state | Svm().fit(replace(train, x=bags), choice, context)

    def predict(self, state: State, x: FeatureBatch) -> Scores:
        (bags,) = self._bags(state, x, [state["codebooks"].shape[1]], Part())
        return Svm().predict(state, bags)

    def _draw_codebooks(self, x: FeatureBatch, size: int, seed: int) -> State:
        rng = np.random.default_rng(seed)
        scaler = Scaler.fit(x)
        spread = self.sampling == "random++"
        frames = scaler(_sample_frames(x, CANDIDATE_FRAMES if spread else size, rng))
        draw = draw_spread if spread else draw_uniform
        codebooks = [draw(half, size, rng) for half in np.hsplit(frames, CODEBOOKS)]
        return {
            "frame_mean": scaler.mean,
            "frame_gain": scaler.gain,
            "codebooks": np.stack(codebooks),
        }

    def _bags(
        self, state: State, x: FeatureBatch, sizes: Sequence[int], progress: Part
    ) -> list[FeatureBatch]:
        scaler = Scaler(state["frame_mean"], state["frame_gain"])
        bags = [np.empty((len(x), CODEBOOKS, size), np.float32) for size in sizes]
        for book, words in enumerate(state["codebooks"]):
            columns = slice(book * words.shape[1], (book + 1) * words.shape[1])
            own = Scaler(scaler.mean[columns], scaler.gain[columns])
            clips = (own(frames[:, columns]) for frames in x)
            for clip, counts in enumerate(count_words(clips, words, sizes, self.nearest)):
                progress.reach((book + clip / len(x)) / CODEBOOKS)
                for bag, count in zip(bags, counts, strict=True):
                    bag[clip, book] = count
        return [FeatureBatch.of(np.log10(1 + bag).reshape(len(x), -1)) for bag in bags]


def _sample_frames(x: FeatureBatch, most: int, rng: np.random.Generator) -> np.ndarray:
    ends = np.cumsum(x.lengths)
    picks = np.sort(rng.choice(ends[-1], min(most, ends[-1]), replace=False))
    clips = np.searchsorted(ends, picks, side="right")
    return x.values[x.spans[clips, 1] - ends[clips] + picks]
