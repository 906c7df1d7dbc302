"""Which columns belong together, so that a merged record must not mix them. Their names play no part."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from samewise.decision.ballots import VALUE, Ballot
from samewise.reference.kinds import Kind
from samewise.runtime.arrays import Array

_STREET = (
    r"^\d+[a-z]?([-/]\d+)?,? +\p{L}+\W+\p{L}{2}|^(rue|via|calle|rua|avenida|p\.? ?o\.? box) "
    r"|\w \b(street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|place|court|ct|close|crescent|boulevard|blvd)\b"
    r"|(stra(ss|ß)e|str\.?|weg|platz|straat|laan|gatan|vej) ?\d"
)
_POSTCODE = (
    r"^(\d{4,6}|\d{5}-\d{3,4}|\d{3}[- ]\d{2,4}|\d\d-\d{3}|\d{4} ?[a-z]{2}"
    r"|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)$"
)
_AFTER_POSTCODE = 2  # columns, in which the town and the country may stand
_HOUSE_NUMBER = r"^\d{1,4}[a-z]?$"
_ADDRESS_LINES = 4  # after the street, up to its postcode
_FEWEST_CHANGES = 5
_NEARLY_ALWAYS, _SELDOM = 0.8, 0.2


def belonging_together(
    samples: Mapping[int, pl.Series], kinds: Mapping[int, Kind], ballots: Mapping[int, Ballot], leaders: Array
) -> list[tuple[int, int]]:
    """Pairs of columns, by position: the two halves of a point, the parts of an address, and any that change as one.

    `samples` are some of each column's values as text. `leaders` gives each voter its cluster's representative.
    """
    changes = _Changes(ballots, leaders)
    halves = ([at for at in kinds if kinds[at] == kind] for kind in (Kind.LATITUDE, Kind.LONGITUDE))
    pairs = list(zip(*halves, strict=True))
    pairs += [(a, b) for a in ballots for b in ballots if a != b and changes.follows(a, b, _FEWEST_CHANGES)]
    streets = [at for at, cells in samples.items() if kinds[at] == Kind.TEXT and _mostly(cells, _STREET)]
    postcodes = [at for at, cells in samples.items() if _mostly(cells, _POSTCODE)]
    for street, end in zip(streets, [*streets[1:], np.inf], strict=False):
        # Years and numbers of accounts look like postcodes too, and those often differ where the street does not.
        fitting = [at for at in postcodes if not changes.varies_alone(at, street)]
        after = [at for at in fitting if street < at < end]
        nearest = after[:1] or [at for at in fitting if at < street == streets[0] == streets[-1]][-1:]
        for postcode in nearest:
            towns = [
                at for at in kinds if kinds[at] == Kind.TEXT and street < at < min(postcode + _AFTER_POSTCODE + 1, end)
            ]
            # What stands between the two, or a number before the street, is part of it even if it is often mistyped.
            parts = [at for at in towns if at < postcode <= street + _ADDRESS_LINES]
            parts += [at for at, cells in samples.items() if at == street - 1 and _mostly(cells, _HOUSE_NUMBER)]
            parts = [at for at in parts if at in ballots and not changes.varies_alone(at, street)]
            parts += [postcode, *(at for at in towns if changes.only_with(at, street, 1))]
            pairs += [(street, at) for at in parts]
    return pairs


def _mostly(cells: pl.Series, pattern: str) -> bool:
    return 2 * cells.str.strip_chars().str.to_lowercase().str.contains(pattern).sum() > len(cells)


class _Changes:
    """How often a row differs from its representative in two columns, among the rows that have values in both."""

    def __init__(self, ballots: Mapping[int, Ballot], leaders: Array) -> None:
        others = np.flatnonzero(leaders != np.arange(len(leaders)))
        differs, same = np.zeros((2, max(ballots, default=0) + 1, len(others)), np.float32)
        for at, ballot in ballots.items():
            filled = (ballot.worth[others] == VALUE) & (ballot.worth[leaders[others]] == VALUE)
            differs[at] = filled & (ballot.choice[others] != ballot.choice[leaders[others]])
            same[at] = filled - differs[at]
        self._both, self._first_alone, self._neither = differs @ differs.T, differs @ same.T, same @ same.T

    def only_with(self, a: int, b: int, fewest: int) -> bool:
        """Whether `a` seldom changes unless `b` does."""
        both = self._both[a, b]
        return bool(both >= max(fewest, _NEARLY_ALWAYS * (both + self._first_alone[a, b])))

    def varies_alone(self, a: int, b: int) -> bool:
        """Whether `a` mostly changes even where `b` stays."""
        return bool(self._first_alone[a, b] > self._neither[a, b])

    def follows(self, a: int, b: int, fewest: int) -> bool:
        """An id changes with everything, so `b` must also mostly stay where `a` does."""
        alone = self._first_alone[b, a]
        return self.only_with(a, b, fewest) and bool(alone < _SELDOM * (alone + self._neither[a, b]))
