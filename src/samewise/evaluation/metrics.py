"""The figures. Decisions are judged on each query's best candidate: its score, and whether it is right."""

from typing import NamedTuple

import numpy as np

from samewise.runtime.arrays import Array

BINS = 10


def rank_scores(ranks: Array) -> dict[str, float]:
    """From the rank of the true match, 1 being first, for each query that has one."""
    recalls = {f"recall@{k}": float((ranks <= k).mean()) for k in (1, 3, 10)}
    return recalls | {
        "median_rank": float(np.median(ranks)),
        "mean_rank": float(ranks.mean()),
        "harmonic_rank": float(1 / (1 / ranks).mean()),
    }


def ranks_of_truth(scores: Array, true: Array) -> Array:
    """For each row of a score matrix, the rank of its best true column. Ties count half."""
    own = np.where(true, scores, -np.inf).max(axis=1, keepdims=True)
    return 1 + ((scores > own).sum(axis=1) + ((scores >= own) & ~true).sum(axis=1)) / 2


def decision_scores(scores: Array, right: Array, matchable: int, threshold: float) -> dict[str, float]:
    accepted = scores >= threshold
    hits, (said, real, counts) = float(right[accepted].sum()), reliability(scores, right)
    return {
        "precision": hits / max(int(accepted.sum()), 1),
        "recall": hits / max(matchable, 1),
        "f1": 2 * hits / max(int(accepted.sum()) + matchable, 1),
        "calibration": float(np.abs(said - real) @ counts / max(len(scores), 1)),
    }


def reliability(scores: Array, right: Array) -> tuple[Array, Array, Array]:
    """For each tenth of the scale that has any scores: their mean, the share that is right, and their count."""
    bins = np.clip((scores * BINS).astype(int), 0, BINS - 1)
    counts = np.bincount(bins, minlength=BINS)
    said, real = (np.bincount(bins, values, BINS)[counts > 0] / counts[counts > 0] for values in (scores, right))
    return said, real, counts[counts > 0]


class Curve(NamedTuple):
    """Precision and recall at every threshold, from the highest down."""

    thresholds: Array
    precision: Array
    recall: Array

    @staticmethod
    def of(scores: Array, right: Array, matchable: int) -> "Curve":
        order = np.argsort(-scores, kind="stable")
        ends = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
        hits = np.cumsum(right[order])[ends]
        return Curve(scores[order][ends], hits / (ends + 1), hits / matchable)

    def f1(self) -> Array:
        return 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-12)

    def recommended(self, precision: float | None) -> float | None:
        """The threshold of the best F1, or of the most recall at `precision`: halfway to the next score below."""
        worth = self.f1() if precision is None else np.where(self.precision >= precision, self.recall, 0)
        at = int(worth.argmax())
        return float(self.thresholds[at] + np.append(self.thresholds, 0)[at + 1]) / 2 if worth[at] else None
