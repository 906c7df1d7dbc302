"""The table of candidates, which every stage after blocking takes and gives."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from samewise.runtime.arrays import Array, are_first, offsets_of, pair_keys, places_within, run_of_each, take_runs

CERTAIN = 30.0  # as log odds
# How a candidate was reached: by its spelling, in one of three ways through aliases, or by a label.
SPELLING, SAME, OWNED, SIBLING, LABEL = range(5)

NO_KEYS = np.empty(0, np.int64)
_UNFILLED: Any = None


class Candidates(NamedTuple):
    """Pairs of a query and a value of the reference: by query, and the best first. Each stage fills its columns."""

    # Blocking:
    query: Array
    value: Array
    # Scoring. Candidates that compete have one match weight together, and divide it. One that stands alone has its own.
    log_odds: Array = _UNFILLED  # the match weight: the log likelihood ratio of a match, before any prior
    share: Array = _UNFILLED  # the chance that the match, if there is one, is this candidate
    verbatim: Array = _UNFILLED  # whether the query is a distinctive name that stands word for word in the reference
    route: Array = _UNFILLED
    # Decision:
    row: Array = _UNFILLED  # of the reference; in a result, NO_ROW for a query without a match
    tied: Array = _UNFILLED  # whether another entity has the same value
    probability: Array = _UNFILLED
    closeness: Array = _UNFILLED  # blocking's own score, which is kept only until scoring

    @staticmethod
    def concat(parts: Sequence["Candidates"]) -> "Candidates":
        if len(parts) == 1:
            return parts[0]
        return Candidates._make(None if each[0] is None else np.concatenate(each) for each in zip(*parts, strict=True))

    @staticmethod
    def none() -> "Candidates":
        return Candidates(NO_KEYS, NO_KEYS).scored(np.empty(0, np.float32))

    @property
    def size(self) -> int:
        return len(self.query)

    @property
    def keys(self) -> Array:
        return pair_keys(self.query, self.value)

    def scored(self, log_odds: Array, share: Any = 1.0, verbatim: Any = False, route: Any = SPELLING) -> "Candidates":
        columns = (
            np.full(self.size, share, float),
            np.full(self.size, verbatim, bool),
            np.full(self.size, route, np.int8),
        )
        return Candidates(self.query, self.value, log_odds, *columns)

    def take(self, chosen: Array | slice) -> "Candidates":
        return Candidates._make([None if column is None else column[chosen] for column in self])

    def shifted(self, queries: int) -> "Candidates":
        """For when so many other queries come before these."""
        return self._replace(query=self.query + queries)

    def first(self, k: int = 1) -> "Candidates":
        return self.take(places_within(self.query) < k)

    def sorted(self, scores: Array) -> "Candidates":
        """By query, and the highest of `scores` first."""
        # Complex numbers sort by two keys, and much faster than `lexsort` does where most are in order already.
        return self.take(np.argsort(self.query - 1j * scores.astype(float), kind="stable"))

    def followed_by(self, more: "Candidates") -> "Candidates":
        """Each query's candidates, and then those of `more` that it does not have yet."""
        both = Candidates.concat([self, more])
        both = both.take(are_first(both.keys))
        return both.take(np.argsort(both.query, kind="stable"))

    def without(self, keys: Array) -> "Candidates":
        return self.take(~np.isin(self.keys, keys)) if len(keys) else self

    def behind_leaders(self, more: "Candidates") -> "Candidates":
        """Each query's best, and then as copies of it, those of `more` that are no candidates yet."""
        leaders, more = self.first(), more.without(self.keys)
        more = more.take(np.isin(more.query, leaders.query))
        copies = leaders.take(np.searchsorted(leaders.query, more.query))
        return leaders.followed_by(copies._replace(value=more.value, route=np.full(more.size, SPELLING, np.int8)))

    def including(self, further: "Candidates") -> "Candidates":
        """With further candidates of the same queries, in order of share. The leaders stay first."""
        both = Candidates.concat([self, further])
        return both.sorted(both.share + are_first(both.query))

    def of_queries(self, chosen: Array) -> tuple["Candidates", Array]:
        """For new queries, of which number i repeats query chosen[i]. Also gives where each candidate came from."""
        sizes = np.bincount(self.query, minlength=chosen.max(initial=-1) + 1)
        origins, offsets = take_runs(offsets_of(sizes), chosen)
        return self.take(origins)._replace(query=run_of_each(offsets)), origins
