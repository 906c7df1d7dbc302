"""From evidence to probability, by Bayes' rule.

A query's evidence, summed over its candidates, is the likelihood ratio of "it has a match" to "it has none". The
prior for that is the match rate: the share of queries that have one.
"""

from typing import NamedTuple

import numpy as np

from samewise.runtime.arrays import Array

USUAL_MATCH_RATE = 0.7
_USUAL_ODDS = np.log(USUAL_MATCH_RATE / (1 - USUAL_MATCH_RATE))

# The estimate of the rate starts as if this many queries had been seen to match at the usual rate.
_IMAGINED_QUERIES = 12
# A query whose true match cannot be recognised counts as having none, and every list has a few of those.
_HIGHEST_ESTIMATE = 0.97


class Tuning(NamedTuple):
    """The numbers that were fitted around a model's networks. They are saved with it."""

    temperature: float  # divides the first stage's match weight, where it is blended with the second's
    reach: float  # how far behind the best of its shortlist a value is still worth scoring
    distinctive: float  # the rarity, in nats, from which a verbatim name matches however rare matches are
    doubt_when_rare: float  # see `doubt`. The second stage has learned its own.
    errors_used: float  # of those that a precision allows, since probabilities on a new list are a little off


def sigmoid(values: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * values)


def log_odds(rate: Array | float) -> Array:
    rate = np.minimum(np.maximum(rate, 1e-12), 1 - 1e-6)
    return np.log(rate / (1 - rate))


def chance_of_match(evidence: Array, match_rate: Array | float) -> Array:
    return sigmoid(evidence + log_odds(match_rate))


def doubt(match_rate: Array, tuning: Tuning) -> Array:
    """What to add to the evidence where matches are rare.

    Most pairs that look like a match are then the very look-alikes that the scorer gets wrong, so a rate below the
    usual one counts for more than Bayes' rule would have it.
    """
    return tuning.doubt_when_rare * np.minimum(log_odds(match_rate) - _USUAL_ODDS, 0)


def estimate_match_rate(evidence: Array) -> float:
    """The rate at which the probabilities add up to that same rate: the fixed point of EM, found by bisection."""
    low, high = 0.0, _HIGHEST_ESTIMATE
    # Sorted, so that the sum does not depend on the order of the rows.
    against = np.exp(np.minimum(-np.sort(evidence.astype(np.float64)), 600))
    for _ in range(30):
        rate = (low + high) / 2
        matches = (rate / (rate + (1 - rate) * against)).sum() + _IMAGINED_QUERIES * USUAL_MATCH_RATE
        low, high = (rate, high) if matches > rate * (len(evidence) + _IMAGINED_QUERIES) else (low, rate)
    return (low + high) / 2


def threshold_for_precision(probabilities: Array, precision: float, tuning: Tuning) -> float:
    """The lowest threshold at which the accepted probabilities average a little over `precision`.

    Where sure matches abound, that average would hold even with hopeless rows added, so there is a floor.
    """
    values, counts = np.unique(probabilities.astype(np.float64), return_counts=True)
    values, counts = values[::-1], counts[::-1]
    reached = np.flatnonzero(
        np.cumsum(values * counts) >= (1 - tuning.errors_used * (1 - precision)) * np.cumsum(counts)
    )
    # Just under a row's probability, since that row may get another last digit in another batch.
    return max(float(values[reached[-1]]) - 1e-5, precision / 2) if len(reached) else precision
