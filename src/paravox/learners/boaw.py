"""The bag of audio words of openXBOW (Schmitt and Schuller 2017), classified by the SVM.

Codebooks are drawn from the training frames. In counting their words, a SIMD lane is a frame.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from paravox.features.batch import FeatureBatch
from paravox.learners.base import Context, Examples, Learner, Params, Predictor, Scores, State
from paravox.learners.scaling import Scaler
from paravox.learners.svm import C_GRID, Svm
from paravox.runtime import Part
from paravox.simd import LANES, Lanes, Strip, buffer, count_groups, helper, kernel, lanes, where

CODEBOOKS = 2  # One for the first half of a frame, the descriptors, and one for their deltas.
CANDIDATE_FRAMES = 100_000
_PROPOSALS = 64
# Their products with all words stay in the processor's cache; a power of two would collide there.
_FRAMES_AT_ONCE = 15 * LANES


@dataclass(frozen=True)
class BagOfWords(Learner):
    words: tuple[int, ...] = (125, 250, 500, 1000, 2000)
    sampling: Literal["random++", "uniform"] = "random++"
    nearest: int = 10
    C: tuple[float, ...] = C_GRID
    recentre: bool = False  # As for the SVM.

    def sweep(self, train: Examples, x_val: FeatureBatch, context: Context) -> dict[Params, Scores]:
        # Words are drawn one by one, so the start of a codebook is a smaller codebook.
        sizes = sorted(set(self.words))
        state = self._draw_codebooks(train.x, sizes[-1], context.seed)
        train_bags = self._bags(state, train.x, sizes, context.progress.part(0.6))
        held_bags = self._bags(state, x_val, sizes, context.progress.part(0.3))
        scores: dict[Params, Scores] = {}
        for size, bags, held in zip(sizes, train_bags, held_bags, strict=True):
            stage = context.stage(0.1 / len(sizes))
            by_c = Svm(self.C, recentre=self.recentre).sweep(replace(train, x=bags), held, stage)
            scores |= {(("words", size), *params): of_c for params, of_c in by_c.items()}
        return scores

    def fit(self, train: Examples, params: Params, context: Context) -> State:
        size = int(dict(params)["words"])
        state = self._draw_codebooks(train.x, size, context.seed)
        (bags,) = self._bags(state, train.x, [size], context.progress.part(0.9))
        return state | Svm(recentre=self.recentre).fit(replace(train, x=bags), params, context)

    def load(self, state: State) -> Predictor:
        svm, size = Svm().load(state), state["codebooks"].shape[1]
        return lambda x: svm(self._bags(state, x, [size], Part())[0])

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


def draw_uniform(frames: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    return frames[np.resize(rng.permutation(len(frames)), size)]


def draw_spread(frames: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw each word with odds equal to its squared distance from the nearest word so far.

    That is the start of k-means++. The distances are only brought up to date after a batch of
    proposals; accepting each with the share of its distance that is left keeps the odds exact.
    """
    frames = np.ascontiguousarray(frames)
    norms = np.square(frames).sum(axis=1)
    distances = np.full(len(frames), np.inf)
    words, fresh = [], [rng.integers(len(frames))]
    while True:
        words += fresh
        nearest = (norms[fresh, None] - 2 * frames[fresh] @ frames.T).min(axis=0) + norms
        distances = np.minimum(distances, np.maximum(nearest, 0))
        distances[fresh] = 0
        if len(words) >= size or not distances.any():
            return frames[np.resize(words, size)]
        fresh = []
        for frame in rng.choice(len(frames), _PROPOSALS, p=distances / distances.sum()):
            left = np.square(frames[fresh] - frames[frame]).sum(axis=1).min(initial=np.inf)
            if rng.random() * distances[frame] < left:
                fresh.append(frame)


def count_words(
    clips: Iterable[np.ndarray], words: np.ndarray, sizes: Sequence[int], nearest: int
) -> Iterator[list[np.ndarray]]:
    """Yield for each clip and size how often each of the first `size` words is among the nearest.

    `sizes` rise. Words that are exactly as near as the last one to count, count too.
    """
    # x·w − |w|²/2 rises as a frame x nears a word w. A last feature of 1 brings in the second term.
    extended = np.column_stack([words, -np.square(words).sum(axis=1) / 2]).astype(np.float32)
    highest, counts = buffer(min(nearest, len(words))), buffer(len(sizes), len(words))
    ends = np.array(sizes)
    for frames in clips:
        # NaN compares false, so the lanes beyond the last frame count for nothing.
        padded = np.full((count_groups(len(frames)) * LANES, extended.shape[1]), np.nan, np.float32)
        padded[: len(frames), :-1], padded[:, -1] = frames, 1
        counts[:] = 0
        for start in range(0, len(padded), _FRAMES_AT_ONCE):
            _count(extended @ padded[start : start + _FRAMES_AT_ONCE].T, ends, highest, counts)
        totals = counts @ np.ones(LANES, np.float32)
        yield [total[:size] for total, size in zip(totals, sizes, strict=True)]


@kernel
def _count(table: np.ndarray, sizes: np.ndarray, highest: np.ndarray, counts: np.ndarray) -> None:
    """`table` is (words, frames), higher for nearer."""
    best = lanes(highest)
    for first_frame in range(0, table.shape[1], LANES):
        nearness, seen = lanes(table, first_frame), 0
        for rank in range(len(best)):
            best[rank] = -np.inf
        for codebook in range(len(sizes)):
            _merge(best, nearness, seen, sizes[codebook])
            seen, last, count = sizes[codebook], best[len(best) - 1], lanes(counts[codebook])
            for word in range(seen):
                count[word] += where(nearness[word] >= last, 1, 0)


@helper
def _merge(best: Strip, values: Strip, start: int, stop: int) -> None:
    """Keep the highest values in `best`, falling. Four sink through it together, for speed."""
    for i in range(start, stop, 4):
        a, b = _before(stop, values, i), _before(stop, values, i + 1)
        c, d = _before(stop, values, i + 2), _before(stop, values, i + 3)
        for rank in range(len(best)):
            held = best[rank]
            held, a = max(held, a), min(held, a)
            held, b = max(held, b), min(held, b)
            held, c = max(held, c), min(held, c)
            best[rank], d = max(held, d), min(held, d)


@helper
def _before(stop: int, values: Strip, i: int) -> Lanes:
    return values[i] if i < stop else -np.inf
