"""What the learned stage reads of a pair: figures of likeness, on scales that mean the same in any table."""

from typing import NamedTuple

import numpy as np

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel
from samewise.runtime.instructions import quick_log
from samewise.scoring.records.comparisons import ComparisonVectors
from samewise.scoring.records.crowding import among_rivals
from samewise.scoring.records.levels import SAME
from samewise.scoring.records.priors import CONFLICTS
from samewise.scoring.records.weights import MatchWeights, Weights, weigh
from samewise.scoring.rivals import rivals_of

OF_A_COLUMN, OF_A_CELL, OF_A_PAIR = 4, 16, 20  # features
_TAUGHT_CONFLICTS = 0.2  # Only reviewed pairs can make so many matches differ in a telling column.
_TINY = 30  # entities
_HOPELESS = -7.0  # A pair of less evidence is read only if it is among its query's best few,
_ALWAYS_READ = 3  # by evidence or by overlap.


class Features(NamedTuple):
    of_columns: Array  # float32[columns, features]: the same for every pair
    of_cells: Array  # float32[pairs, columns, features]. The first is 1 if there is anything to read.
    of_pairs: Array  # float32[pairs, features]
    evidence: Array  # by the weights alone. The stage gives what to add to it,
    ceilings: Array  # and this is the most that it may.


def describe(weights: Weights, likeness: ComparisonVectors, queries: Array) -> tuple[MatchWeights, Array, Features]:
    """Each pair by the weights alone; which are worth the learned stage; and what it reads of those.

    `queries` is sorted.
    """
    whole, sides = weigh(likeness, weights), likeness.row_overlaps[:, :, 0] + likeness.row_overlaps[:, :, 1]
    shares = sides[:, :, 1] / (sides[:, :, 0] + sides[:, :, 1] + 1e-3)
    cosines, worthy = np.sqrt(shares[:, 0] * shares[:, 1]), whole.evidence > _HOPELESS
    for scores in (whole.evidence, cosines):
        worthy |= rivals_of(queries, scores)[0] < _ALWAYS_READ
    read = np.flatnonzero(worthy)
    likeness, weighed, queries = likeness.take(read), MatchWeights._make(field[read] for field in whole), queries[read]
    evidence = weighed.evidence
    if not weights.duplicates:
        evidence = among_rivals(evidence, weighed.kinship, queries, weights.rivals)
    of_pairs = _of_pairs(weights, weighed, likeness.row_overlaps, cosines[read], queries)
    # The stage may not overrule the column that tells relatives apart, nor make much of a tiny table's lack of rivals.
    telling = weights.roles[:, 0 if weights.roles[:, 0].any() else 1] > 0
    telling &= weights.matching[:, :CONFLICTS].sum(axis=1) < _TAUGHT_CONFLICTS
    conflicting = ((likeness.levels >= 0) & (likeness.levels < CONFLICTS) & telling).any(axis=1)
    ceilings = np.where(conflicting, 0, 2 * np.log(weights.entities / _TINY)).astype(np.float32)
    of_cells = _of_cells(weights, likeness, weighed)
    features = Features(weights.roles, of_cells, of_pairs, np.maximum(evidence, -14), ceilings)
    return whole, read, features


def _of_cells(weights: Weights, likeness: ComparisonVectors, weighed: MatchWeights) -> Array:
    as_poor = np.log(weights.matching.cumsum(axis=1)).astype(np.float32)  # among matches
    as_good = np.log(weights.by_chance[:, ::-1].cumsum(axis=1)[:, ::-1] * weights.entities).astype(np.float32)
    out = np.empty((*likeness.levels.shape, OF_A_CELL), np.float32)
    _describe_cells(likeness, weighed, as_poor / 3, as_good / 6, out)
    return out


@kernel
def _describe_cells(
    likeness: ComparisonVectors, weighed: MatchWeights, as_poor: Array, as_good: Array, out: Array
) -> None:
    zero, half, one, third, sixth = np.float32(0), np.float32(0.5), np.float32(1), np.float32(1 / 3), np.float32(1 / 6)
    for pair in range(len(out)):
        for column in range(out.shape[1]):
            row, level, overlaps = (
                out[pair, column],
                likeness.levels[pair, column],
                likeness.cell_overlaps[pair, column],
            )
            known, level = np.float32(level >= 0), max(level, zero)
            row[1], row[2], row[3] = level * np.float32(1 / SAME), level == SAME, known * max(one - level * third, zero)
            row[4], row[5] = known * weighed.parts[pair, column] * sixth, known * weighed.counted[pair, column]
            row[6] = known * quick_log(likeness.copies[pair, column]) * third
            row[7] = known * quick_log(likeness.rarer_copies[pair, column]) * third
            nearest = np.uint64(np.rint(level))
            row[8], row[9], row[10] = known * as_poor[column, nearest], known * as_good[column, nearest], known
            ours, theirs = overlaps[0, 0] + overlaps[0, 1], overlaps[1, 0] + overlaps[1, 1]
            row[0] = max(known, np.float32(ours + theirs > 0))
            ours, theirs = overlaps[0, 1] / (ours + np.float32(0.05)), overlaps[1, 1] / (theirs + np.float32(0.05))
            row[11], row[12] = max(ours, theirs), min(ours, theirs)
            row[13] = quick_log(one + max(overlaps[0, 1], overlaps[1, 1])) * half
            row[14] = quick_log(one + min(overlaps[0, 0], overlaps[1, 0])) * half
            row[15] = quick_log(one + max(overlaps[0, 0], overlaps[1, 0])) * half


def _of_pairs(weights: Weights, weighed: MatchWeights, overlaps: Array, cosines: Array, queries: Array) -> Array:
    evidence, within = weighed.evidence, weights.duplicates > 0
    versus_strangers = weighed.parts.sum(axis=1) - np.log(weights.entities)
    masses = np.log1p(overlaps) / 2
    fewer, more = np.minimum(masses[:, 0], masses[:, 1]), np.maximum(masses[:, 0], masses[:, 1])
    numbers = np.maximum(overlaps[:, 0, 1, 1], overlaps[:, 1, 1, 1])
    margins = [
        np.tanh(_margins(scores, queries) / scale)
        for scores, scale in ((evidence, 5), (versus_strangers, 6), (cosines, 0.25), (numbers, 2))
    ]
    crowd = np.bincount(queries, evidence > -1)[queries] - (evidence > -1)
    figures = [
        np.tanh(evidence / 8), np.tanh(evidence / 2), np.tanh(versus_strangers / 12), weighed.kinship, cosines,
        *fewer.reshape(-1, 4).T, *more[:, :, 0].T,
        # A query has one match at most, while an entity may have many duplicates: a rival means something else there.
        *(margin * (not within) for margin in margins), *(margin * within for margin in margins[1:3]),
        np.log1p(np.minimum(crowd, 8)) / 2,
    ]  # fmt: skip
    of_table = (np.full(len(queries), fact) for fact in (within, weights.match_rate == 0 and not within))
    return np.ascontiguousarray(np.array([*figures, *of_table], np.float32).T)


def _margins(scores: Array, queries: Array) -> Array:
    """How far each pair is ahead of the best other of its query."""
    rivals = rivals_of(queries, scores)[1]
    return np.where(rivals >= 0, scores - scores[rivals], np.float32(np.inf))
