"""The scorer of a whole-string model: a match weight from the cosine and its margin over the next best."""

from typing import Any

import numpy as np
import polars as pl

from samewise.blocking.candidates import Candidates
from samewise.model.calibration import USUAL_MATCH_RATE, chance_of_match, log_odds
from samewise.model.scorer import run_layers
from samewise.reference.texts import Texts
from samewise.runtime.arrays import Array, first_of_each
from samewise.scoring.base import Scorer

_WIDEST_MARGIN = 0.3  # A rival this far behind is as good as none.


class VectorScorer(Scorer[Array]):
    """`model` is a StringModel, whose module needs torch. The reference has so many `values`."""

    def __init__(self, model: Any, values: int) -> None:
        self._model, self._values = model, values

    @staticmethod
    def places(values: int) -> int:
        return 5

    def read(self, texts: Texts, encoded: Array | None = None) -> Array:
        return self._model.vectors(texts.columns[0].to_list()) if encoded is None else encoded

    def describe(self, left: Array, right: Array, pairs: Candidates, *, rivals: bool = True) -> Array:
        """For each pair: its cosine, its margin over the query's best other candidate, and the size of the list."""
        cosines = np.einsum("pd,pd->p", left[pairs.query], right[pairs.value].astype(np.float32))
        order, leaders = np.lexsort((-cosines, pairs.query)), first_of_each(pairs.query)
        has_second = np.append(pairs.query, -1)[leaders + 1] == pairs.query
        best, second = cosines[order][leaders], np.where(has_second, np.append(cosines[order], 0)[leaders + 1], -2)
        margins = cosines - (np.where(cosines == best, second, best) if rivals else -2)
        size = np.full(pairs.size, np.log(self._values or 1) / 10 if rivals else 0)
        return np.column_stack([4 * cosines, 10 * np.minimum(margins, _WIDEST_MARGIN), size]).astype(np.float32)

    def score(self, left: Array, right: Array, pairs: Candidates, **_: bool) -> Array:
        """Always as if alone, since a margin would let only one candidate fit."""
        return run_layers((self._model.calibration,), self.describe(left, right, pairs, rivals=False))

    def rank_all(self, left: Array, right: Array, pairs: Candidates) -> Candidates:
        features = self.describe(left, right, pairs)
        # The margin has already weighed the rivals, so these are chances of events that exclude each other.
        chances = chance_of_match(run_layers((self._model.calibration,), features), USUAL_MATCH_RATE) + 1e-12
        totals = np.bincount(pairs.query, chances)[pairs.query]
        weights = (log_odds(totals) - log_odds(USUAL_MATCH_RATE)).astype(np.float32)
        return pairs.scored(weights, chances / totals).sorted(features[:, 0])

    def explain(self, left: Texts, right: Texts) -> pl.Series:
        cosines = (self.read(left) * self.read(right)).sum(axis=1)
        return pl.Series([f"cosine {cosine:.2f}" for cosine in cosines.tolist()], dtype=pl.String)
