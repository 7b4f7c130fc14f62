"""How far measures differ between two sides, or go with a rating, with speakers as the unit.

One linear model serves every design. Its variance is clustered by speaker, with the correction
of Bell and McCaffrey (CR2). Without covariates, that is exactly Welch's t-test on speakers' means
between speakers, and the paired t-test within them.

A t-test's far tail, where a correction for many tests looks, is too thin if a measure is skewed
and a side is small. So the model is fitted to ranks too, and the larger p-value counts.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtr, stdtrit

from paravox.metrics.intervals import Estimate

FEWEST_SPEAKERS = 3  # On each side.
_NOTHING = 1e-12  # Of a sum of squares: what rounding may leave of it.


@dataclass(frozen=True)
class Side:
    """The speakers' means on one side of a contrast, before any adjustment."""

    speakers: int
    mean: float
    sd: float


@dataclass(frozen=True)
class Effect:
    size: Estimate  # Hedges' g or, for ratings, a correlation.
    difference: Estimate  # In the measure's unit. For ratings, per point.
    p_values: float
    p_ranks: float
    sides: list[Side]  # The class, then what it is set against. Ratings have one.

    @property
    def p(self) -> float:
        return max(self.p_values, self.p_ranks)


@dataclass(frozen=True, eq=False)
class Design:
    """Clips, and the question that is asked of each of their measures."""

    x: np.ndarray  # 1 for a class and 0 for what it is set against, or else the rating.
    classes: np.ndarray | None  # A speaker's classes on one side weigh the same. None: ratings.
    speakers: np.ndarray
    covariates: np.ndarray  # (clips, columns).
    within: bool  # Whether each speaker is compared with themselves.

    def take(self, rows: np.ndarray) -> "Design":
        classes = None if self.classes is None else self.classes[rows]
        return Design(
            self.x[rows], classes, self.speakers[rows], self.covariates[rows], self.within
        )

    def varied(self) -> np.ndarray:
        """Flag the clips of speakers who are on both sides, or have several ratings."""
        _, first, speaker = np.unique(self.speakers, return_index=True, return_inverse=True)
        return (np.bincount(speaker, self.x != self.x[first][speaker]) > 0)[speaker]


def effects(design: Design, values: np.ndarray, ranks: np.ndarray) -> list[Effect | None]:
    """Return the effect on each column of (clips, measures) `values`, from the clips that have it.

    It is None without enough speakers, for a constant, and if the covariates leave nothing of x.
    """
    defined, alike = np.isfinite(values), defaultdict(list)
    for column, flags in enumerate(defined.T):
        alike[flags.tobytes()].append(column)
    found: dict[int, Effect | None] = {}
    for columns in alike.values():
        rows = np.flatnonzero(defined[:, columns[0]])
        if design.within and len(rows):
            rows = rows[design.take(rows).varied()]
        if len(rows):
            own = np.ix_(rows, np.array(columns))
            with np.errstate(invalid="ignore", divide="ignore"):
                fitted = _fit(design.take(rows), values[own], ranks[own])
            found |= zip(columns, fitted, strict=False)
    return [found.get(column) for column in range(values.shape[1])]


def _fit(design: Design, values: np.ndarray, ranks: np.ndarray) -> list[Effect | None]:
    is_rating = design.classes is None
    speaker = _numbered(design.speakers)
    # A cell is one speaker's clips on one side. Each cell weighs 1.
    side = np.zeros_like(speaker) if is_rating else 1 - design.x.astype(np.int64)
    _, first, cell = np.unique(2 * speaker + side, return_index=True, return_inverse=True)
    kind = cell if design.classes is None else _numbered(design.classes * len(first) + cell)
    weight = 1 / np.bincount(kind)[kind]
    weight /= np.bincount(cell, weight)[cell]
    cell_means, owner, side = _sums(cell, weight[:, None] * values), speaker[first], side[first]
    if np.bincount(side, minlength=1 if is_rating else 2).min() < FEWEST_SPEAKERS:
        return []

    table = np.column_stack([design.x, design.covariates, values, ranks])
    if design.within:
        means = _sums(speaker, weight[:, None] * table) / np.bincount(speaker, weight)[:, None]
        centred = table - means[speaker]
    else:
        table = _sums(cell, weight[:, None] * table)
        centred, speaker, weight = table - table.mean(axis=0), owner, np.ones(len(table))
    centred *= _squares(centred) > _NOTHING**2 * _squares(table)
    widths = np.cumsum([1, design.covariates.shape[1], values.shape[1]])
    x, covariates, y, ranked = np.hsplit(np.sqrt(weight)[:, None] * centred, widths)
    model = _Model.of(x[:, 0], covariates, speaker, weight, design.within)
    if model is None:
        return []

    # Between speakers each side has a variance of its own, as in Welch's test.
    strata = np.bincount(owner, side == 0) > 0
    slope, error, df = model.clustered(y, strata)
    margin, p_values = stdtrit(df, 0.975) * error, 2 * stdtr(df, -abs(slope) / error)
    sides = [cell_means[side == one] for one in np.unique(side)]
    if is_rating:
        squares = _sums(speaker, model.residuals(y) ** 2)
        scale = model.spread / np.sqrt(squares.sum(axis=0))
        standard = _scaled(slope, margin, scale, squares, model.shares)
        sizes = standard / np.hypot(1, standard)
    else:
        centres = np.array([own.mean(axis=0) for own in sides])
        squares = _sums(owner, (cell_means - centres[side]) ** 2)
        count = len(squares)
        hedges = 1 - 3 / (4 * (count - (1 if design.within else 2)) - 1)
        scale = hedges / np.sqrt(squares.sum(axis=0) / (len(side) - 2))
        sizes = _scaled(slope, margin, scale, squares, np.full(count, 1 / count))
    differences, p_ranks = np.array([slope, slope - margin, slope + margin]), model.p(ranked)
    finite = np.isfinite([*sizes, *differences, p_values, p_ranks])
    summaries = [(len(means), means.mean(axis=0), means.std(axis=0, ddof=1)) for means in sides]

    def effect(n: int) -> Effect:
        return Effect(
            size=Estimate(*sizes[:, n].tolist()),
            difference=Estimate(*differences[:, n].tolist()),
            p_values=float(p_values[n]),
            p_ranks=float(p_ranks[n]),
            sides=[Side(count, float(mean[n]), float(sd[n])) for count, mean, sd in summaries],
        )

    return [effect(n) if finite[:, n].all() else None for n in range(values.shape[1])]


@dataclass(frozen=True, eq=False)
class _Model:
    """Least squares on centred rows, each of which is multiplied by the root of its weight."""

    basis: np.ndarray  # (rows, terms), orthonormal. The first is what the others leave of x.
    spread: float  # The length of that before it was scaled to 1.
    speaker: np.ndarray
    weight: np.ndarray
    df: int  # Of the rows.

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        covariates: np.ndarray,
        speaker: np.ndarray,
        weight: np.ndarray,
        within: bool,
    ) -> "_Model | None":
        from scipy.linalg import orth

        others = covariates if within else np.column_stack([covariates, np.ones(len(x))])
        others = others[:, others.any(axis=0)]
        if others.size:
            others = orth(others / np.sqrt(_squares(others)), rcond=math.sqrt(_NOTHING))
        own = x - others @ (others.T @ x)
        df = len(x) - others.shape[1] - 1 - (speaker.max() + 1 if within else 0)
        if df < 1 or own @ own <= _NOTHING * (x @ x):
            return None
        spread = math.sqrt(own @ own)
        return cls(np.column_stack([own / spread, others]), spread, speaker, weight, df)

    @property
    def shares(self) -> np.ndarray:
        """What each speaker tells of the slope. They add up to 1."""
        return np.bincount(self.speaker, self.basis[:, 0] ** 2)

    def residuals(self, y: np.ndarray) -> np.ndarray:
        return y - self.basis @ (self.basis.T @ y)

    def clustered(self, y: np.ndarray, strata: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the slopes on x, their standard errors, and Satterthwaite's degrees of freedom."""
        basis, shares = self.basis, self.shares
        hats = np.stack([_sums(self.speaker, basis * term[:, None]) for term in basis.T], axis=1)
        # A speaker pulls the fit their way, which (I − hat)^-½ undoes in their residuals.
        pulls, axes = np.linalg.eigh(hats)
        undone = np.where(pulls < 1 - 1e-9, (1 - pulls) ** -0.5, 0)
        mix = np.einsum("sij,sj,sj->si", axes, undone, axes[:, 0])
        influence = (basis * mix[self.speaker]).sum(axis=1, keepdims=True) / self.spread
        squares = _sums(self.speaker, influence * self.residuals(y)) ** 2
        free = 1 - np.nan_to_num(_squares(hats[:, 0].T) / shares)
        doubt = 0.0
        for stratum in np.unique(strata):
            own = strata == stratum
            # Speakers who tell unequal shares count as fewer (Kish).
            evenness = shares[own].mean() ** 2 / np.mean(shares[own] ** 2)
            doubt += squares[own].sum(axis=0) ** 2 / max(1.0, evenness * free[own].sum())
        variance = squares.sum(axis=0)
        df = np.nan_to_num(variance**2 / doubt, nan=1)
        return basis[:, 0] @ y / self.spread, np.sqrt(variance), df

    def p(self, y: np.ndarray) -> np.ndarray:
        """Test the slopes with one variance for all rows, as they have under arbitrary labels."""
        variance = (self.residuals(y) ** 2 / self.weight[:, None]).sum(axis=0) / self.df
        t = self.basis[:, 0] @ y / np.sqrt(variance * (self.basis[:, 0] ** 2 @ self.weight))
        return 2 * stdtr(self.df, -abs(t))


def _scaled(
    slope: np.ndarray,
    margin: np.ndarray,
    scale: np.ndarray,
    squares: np.ndarray,
    shares: np.ndarray,
) -> np.ndarray:
    """Return (3, measures): the slope in standard deviations, and its interval.

    That deviation is an estimate too, made of the speakers' `squares`, which would be as their
    `shares` if all were alike. The ends δ solve (g − δ)² = margin² + k²gδ, where k is the margin of
    its logarithm. So the interval holds 0 just when the slope's own does.
    """
    count = len(squares)
    variance = _squares(squares / squares.sum(axis=0) - shares[:, None]) / 4 * count / (count - 1)
    size, k2 = slope * scale, stdtrit(count - 1, 0.975) ** 2 * variance
    middle = size * (1 + k2 / 2)
    half = np.sqrt((margin * scale) ** 2 + size**2 * k2 * (1 + k2 / 4))
    return np.array([size, middle - half, middle + half])


def _numbered(keys: np.ndarray) -> np.ndarray:
    return np.unique(keys, return_inverse=True)[1]


def _squares(columns: np.ndarray) -> np.ndarray:
    return (columns**2).sum(axis=0)


def _sums(groups: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Add up the rows of each group. Groups are numbered from 0."""
    return csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ rows
