"""A table's habits, learned with no labels: which differences mean nothing here, and which mean everything.

A candidate that clearly leads its query is nearly always right, and its runners-up nearly always wrong. A logistic
regression over the keys of their differences tells the two apart, as Percolator does for spectra. It is fitted several
times, each without one fold of the queries, so that no query is scored by weights that saw it.
"""

from typing import NamedTuple

import numpy as np

from samewise.model.calibration import estimate_match_rate, log_odds, sigmoid
from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel
from samewise.runtime.threads import map_chunks
from samewise.scoring.contenders import BLOCKING, FIRST_STAGE, SCORES, Contenders, are_twins, margins
from samewise.scoring.rivals import rivals_of
from samewise.scoring.sieve import NO_SIEVE

FEWEST_QUERIES, MOST_QUERIES = 30, 3000
_FOLDS, _ROUNDS, _EPOCHS, _STEP = 4, 2, 4, np.float32(0.25)
_SCORES = SCORES - FIRST_STAGE
_CLEAR, _UNCLEAR = 1.0, 0.25  # a margin, and how far on either side of it a lead is in doubt
TABLE_FACTS = 5
HABIT_FIGURES = 2 * _SCORES + 9 + TABLE_FACTS


class Habits(NamedTuple):
    keys: Array  # sorted int32: those that several pairs had
    weights: Array  # float32[folds, keys + 1 + scores + 1]: of those, of any other key, of the scores, and a bias
    familiar: Array  # float32[keys + 1]: the root of the share of clear leaders that have each
    moments: Array  # float32[4, scores + 2]: the mean and spread of the clear leaders, and of their runners-up
    facts: Array  # float32: of the table as a whole
    agreement: Array = np.zeros(1)  # from 0 to 1: whether the first stage alone finds about as many matches as both
    sieve: Array = NO_SIEVE

    @staticmethod
    def of(sample: Contenders, threads: int | None = 1) -> "Habits | None":
        """None if there are too few queries to learn from."""
        if len(np.unique(sample.pairs.query)) < FEWEST_QUERIES:
            return None
        queries, scores = sample.pairs.query, sample.figures[:, FIRST_STAGE:SCORES]
        keys, counts = np.unique(sample.keys[sample.keys > 0], return_counts=True)
        keys = keys[counts > 2]
        columns, folds = _columns(keys, sample.keys), _folds(sample)
        inputs = np.column_stack([scores - scores.mean(axis=0), np.ones(len(scores))]).astype(np.float32)
        score = first = sample.figures[:, FIRST_STAGE : BLOCKING + 1].sum(axis=1)
        twins = are_twins(sample.pairs)
        for _ in range(_ROUNDS):
            rivals = rivals_of(queries, score, twins)[1]
            lead, best = np.where(rivals >= 0, score - score[rivals], 2 * _CLEAR), rivals_of(queries, score)[0] == 0
            clear = np.bincount(queries, sigmoid((lead - _CLEAR) / _UNCLEAR) * best)[queries]
            # A leader's twins teach nothing either way.
            clear = (clear * (best | ~(twins & (np.bincount(queries, twins & best)[queries] > 0)))).astype(np.float32)
            weights = _regressions(columns, len(keys) + 1, inputs, best, clear, folds, threads)
            weights[:, -1] -= weights[:, -1 - _SCORES : -1] @ scores.mean(axis=0)
            score = (first + _score(weights, columns, folds, scores)[:, 0] * 2) / 2
        leads, follows = clear * best + 1e-6, clear * np.isin(np.arange(len(best)), rivals[best]) + 1e-6
        familiar = np.bincount(
            columns[columns >= 0], np.broadcast_to(leads[:, None], columns.shape)[columns >= 0], len(keys) + 1
        )
        familiar = np.sqrt(np.minimum(familiar / (leads.sum() + 5), 1) * (np.arange(len(keys) + 1) < len(keys)))
        figures, moments = np.column_stack([scores, _score(weights, columns, folds, scores)]), []
        for weight in (leads, follows):
            mean = np.average(figures, axis=0, weights=weight)
            moments += [mean, np.sqrt(np.average((figures - mean) ** 2, axis=0, weights=weight)) + 0.15]
        facts = (
            1,
            2 * leads.sum() / best.sum(),
            np.log1p(leads.sum()) / 5,
            np.log1p(follows.sum()) / 5,
            odds_of_rate(queries, sample.pairs.log_odds) / 2,
        )
        return Habits(keys, weights, *(np.array(each, np.float32) for each in (familiar, moments, facts)))

    def describe(self, found: Contenders) -> Array:
        """float32[pairs, HABIT_FIGURES]: how each pair stands to the clear leaders, and to their runners-up."""
        columns, scores = _columns(self.keys, found.keys), found.figures[:, FIRST_STAGE:SCORES]
        learned, out = (
            _score(self.weights, columns, _folds(found), scores),
            np.empty((len(scores), HABIT_FIGURES), "f4"),
        )
        _write_figures(self, columns, found.figures, learned, margins(found.pairs, learned[:, 0]), out)
        return out


@kernel
def _write_figures(habits: Habits, columns: Array, figures: Array, learned: Array, leads: Array, out: Array) -> None:
    for pair in range(len(out)):
        row, familiar, size = out[pair], np.float32(0), 0
        while size < columns.shape[1] and columns[pair, size] >= 0:
            familiar, size = familiar + habits.familiar[columns[pair, size]], size + 1
        row[0], row[1] = learned[pair, 0], learned[pair, 1]
        for at in range(_SCORES + 2):
            value = figures[pair, FIRST_STAGE + at] if at < _SCORES else learned[pair, at - _SCORES]
            for kind in range(2):
                standard = (value - habits.moments[2 * kind, at]) / habits.moments[2 * kind + 1, at]
                row[2 + kind * (_SCORES + 2) + at] = min(max(standard, -4), 4) / 2
        rest = row[2 * _SCORES + 6 :]
        rest[0], rest[1], rest[2] = leads[pair], familiar / 4, 3 * familiar / (size + 1)
        for at in range(TABLE_FACTS):
            rest[3 + at] = habits.facts[at]


def odds_of_rate(queries: Array, weights: Array) -> float:
    """The log odds of the match rate that some pairs' match weights imply."""
    totals = np.bincount(queries, np.exp(np.clip(weights, -60, 60), dtype=float))
    return float(log_odds(estimate_match_rate(np.log(totals[totals > 0]))))


def _folds(found: Contenders) -> Array:
    return (found.signatures % np.uint64(_FOLDS)).astype(np.int64)


def _columns(known: Array, keys: Array) -> Array:
    """Each key's place among the weights, or -1 where there is no key."""
    columns, slots = np.full(keys.shape, -1, np.int32), np.full(1 << (4 * len(known)).bit_length(), len(known), "i4")
    _look_up(known, keys, slots, columns)
    return columns


@kernel
def _look_up(known: Array, keys: Array, slots: Array, columns: Array) -> None:
    """Through a hash table of the places of `known`, whose empty `slots` give the place of any other key."""
    mask = len(slots) - 1
    for place, key in enumerate(known):
        slot = key & mask
        while slots[slot] < len(known):
            slot = (slot + 1) & mask
        slots[slot] = place
    for pair in range(len(keys)):
        for at, key in enumerate(keys[pair]):
            if not key:
                break
            slot = key & mask
            while slots[slot] < len(known) and known[slots[slot]] != key:
                slot = (slot + 1) & mask
            columns[pair, at] = slots[slot]


def _score(weights: Array, columns: Array, folds: Array, scores: Array) -> Array:
    """The regression's log odds, and the part of them that is for the keys, on the scale of the other scores."""
    out = np.empty((len(folds), 2), np.float32)
    _add_up(weights, columns, folds, np.ascontiguousarray(scores), out)
    return out


@kernel
def _add_up(weights: Array, columns: Array, folds: Array, scores: Array, out: Array) -> None:
    for pair in range(len(out)):
        its, of_keys = weights[folds[pair]], np.float32(0)
        for column in columns[pair]:
            if column < 0:
                break
            of_keys += its[column]
        whole = of_keys + its[-1]
        for at in range(_SCORES):
            whole += its[at - _SCORES - 1] * scores[pair, at]
        out[pair, 0], out[pair, 1] = whole / 5, of_keys / 5


def _regressions(
    columns: Array, keys: int, inputs: Array, leads: Array, counts: Array, folds: Array, threads: int | None
) -> Array:
    """The weights that were fitted without each fold."""
    weights = np.zeros((_FOLDS, keys + inputs.shape[1]), np.float32)

    def fit(fold: slice) -> None:
        pairs = np.flatnonzero((folds != fold.start) & (counts >= 0.05))
        _descend(pairs, columns, inputs, leads, counts, weights[fold.start], np.ones_like(weights[0]))

    map_chunks(fit, _FOLDS, size=1, threads=threads)
    return weights


@kernel
def _descend(
    pairs: Array, columns: Array, inputs: Array, leads: Array, counts: Array, weights: Array, squares: Array
) -> None:
    """Adagrad. Its few passes keep the weights small."""
    dense, dense_squares, one = weights[-_SCORES - 1 :], squares[-_SCORES - 1 :], np.float32(1)
    for _ in range(_EPOCHS):
        for pair in pairs:
            its, values, size, total = columns[pair], inputs[pair], 0, np.float32(0)
            while size < len(its) and its[size] >= 0:
                size, total = size + 1, total + weights[np.uint32(its[size])]
            for at in range(_SCORES + 1):
                total += dense[at] * values[at]
            error = counts[pair] * (np.float32(leads[pair]) - one / (one + np.exp(min(-total, np.float32(30)))))
            for at in range(size):
                column = np.uint32(its[at])
                squares[column] += error * error
                weights[column] += _STEP * error / np.sqrt(squares[column])
            for at in range(_SCORES + 1):
                slope = error * values[at]
                dense_squares[at] += slope * slope
                dense[at] += np.float32(3) * _STEP * slope / np.sqrt(dense_squares[at])
