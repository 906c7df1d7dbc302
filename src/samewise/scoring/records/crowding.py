"""Chance resemblance comes in crowds: a query that is like one wrong row is usually like several.

So a candidate that stands out from its rivals is worth more than the average says, and one of a crowd less. This is
the posterior of a gamma-distributed rate of look-alikes, given how many are seen.
"""

import numpy as np

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel

EVIDENCE = np.linspace(-14, 8, 23)  # where the usual number of rivals is tabulated
_EVENNESS = 0.2  # the gamma's shape: the lower, the more queries differ in how many look-alikes they have


def usual_rivals(evidence: Array, wrong: Array, queries: int) -> Array:
    """For each of EVIDENCE, how many wrong candidates a query has that are about that good or better."""
    steps, odds = np.searchsorted(EVIDENCE, evidence), np.exp(np.minimum(evidence, EVIDENCE[-1]), dtype=float)
    in_full, in_part = (np.bincount(steps, each, len(EVIDENCE) + 1).cumsum() for each in (wrong, wrong * odds))
    return (in_full[-1] - in_full[:-1] + in_part[:-1] * np.exp(-EVIDENCE)) / queries


def among_rivals(evidence: Array, kinship: Array, queries: Array, usual: Array) -> Array:
    """The evidence of each candidate, given the others. `queries` is sorted."""
    seen = np.empty(len(evidence), np.float32)
    _count_rivals(evidence, np.ascontiguousarray(queries, np.int64), seen)
    crowding = np.minimum((_EVENNESS + seen) / (_EVENNESS + np.interp(evidence, EVIDENCE, usual)), 3)
    # Only the chance of being a stranger depends on the look-alikes. That of being a relative does not.
    return evidence - np.log(kinship + (1 - kinship) * crowding).astype(np.float32)


@kernel
def _count_rivals(evidence: Array, queries: Array, out: Array) -> None:
    start = 0
    for at in range(len(out)):
        start = start if queries[at] == queries[start] else at
        other, total = start, -1.0
        while other < len(out) and queries[other] == queries[at]:
            total, other = total + np.exp(min(evidence[other] - evidence[at], 0)), other + 1
        out[at] = max(total, 0)
