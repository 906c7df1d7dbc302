"""Each query's few most promising values, best first, in the dense form that the search kernels fill."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from samewise.blocking.candidates import Candidates
from samewise.runtime.arrays import NO_ROW, Array
from samewise.runtime.compiled import step

PLACES = 10  # on a shortlist, unless more are asked for
_NO_SCORE = -9


class Shortlist(NamedTuple):
    rows: Array  # int32[queries, places]
    scores: Array  # float32, on the scale of a cosine
    bonuses: Array  # the part of each score that is for shared keys, which is in proportion to `best_keys`
    best_keys: Array  # float32[queries, 1]: the most that any row of the index shared

    @staticmethod
    def empty(queries: int, places: int) -> "Shortlist":
        shape = queries, places
        rows, scores = np.full(shape, NO_ROW, np.int32), np.full(shape, _NO_SCORE, np.float32)
        return Shortlist(rows, scores, np.zeros(shape, np.float32), np.ones((queries, 1), np.float32))

    @staticmethod
    def merged(parts: Sequence["Shortlist"], allowed: Sequence[Array], places: int) -> "Shortlist":
        """The best of the entries that `allowed` marks, scored as one index of all the parts would."""
        best, kept = np.max([part.best_keys for part in parts], axis=0), np.hstack(allowed)
        changes = np.hstack([rescaling(part.bonuses, part.best_keys, best) for part in parts])
        rows, scores, bonuses = (np.hstack([part[field] for part in parts]) for field in range(3))
        rows, scores = np.where(kept, rows, NO_ROW), np.where(kept, scores + changes, np.float32(_NO_SCORE))
        order = np.argsort(-scores, axis=1, kind="stable")[:, :places]
        rows, scores, bonuses = (np.take_along_axis(each, order, 1) for each in (rows, scores, bonuses + changes))
        return Shortlist(rows, scores, bonuses, best)

    def candidates(self, reach: float, at_least: int = 1, floor: float = -np.inf) -> Candidates:
        """What is worth scoring: all within `reach` of the query's best, and its first few, but none below `floor`."""
        bars = self.scores.max(axis=1, keepdims=True, where=(listed := self.rows != NO_ROW), initial=-np.inf) - reach
        kept = self.scores >= bars
        kept[:, :at_least] = True
        kept &= listed & (self.scores >= floor)
        return Candidates(kept.nonzero()[0], self.rows[kept].astype(np.int64), closeness=self.scores[kept])


def places_for(k: int) -> int:
    """How long a shortlist to choose the best `k` from."""
    return max(2 * PLACES, k + min(k, 10 * PLACES))


def rescaling(bonus: Any, own_best: Any, overall_best: Any) -> Any:
    """What a score gains once another index turns out to hold a row that shares more. Also of Spark's columns."""
    return bonus * (own_best / overall_best - 1)


@step
def offer(shortlist: Shortlist, query: int, row: int, score: float) -> None:
    """Without a bonus. A row that is offered twice keeps its better score."""
    rows, scores, bonuses = shortlist.rows[query], shortlist.scores[query], shortlist.bonuses[query]
    place = len(rows) - 1
    if score <= scores[place]:
        return
    for earlier in range(len(rows)):
        if rows[earlier] == row:
            if score <= scores[earlier]:
                return
            place = earlier
    while place and scores[place - 1] < score:
        rows[place], scores[place], bonuses[place] = rows[place - 1], scores[place - 1], bonuses[place - 1]
        place -= 1
    rows[place], scores[place], bonuses[place] = row, score, 0
