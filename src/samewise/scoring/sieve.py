"""Which of a shortlist are worth aligning, as a large join learns it from its own first queries.

Most pairs are of queries without a match, whose candidates are all about as poor. How poor a candidate may look to
blocking and still be the match differs from list to list, so no constant would be both safe and of use.
"""

import numpy as np

from samewise.blocking.candidates import Candidates
from samewise.model.calibration import USUAL_MATCH_RATE, chance_of_match, sigmoid
from samewise.reference.texts import SAMPLE_SIZE
from samewise.runtime.arrays import Array
from samewise.scoring.rivals import rivals_of

NO_SIEVE = np.empty(0)
SIEVED_FROM = SAMPLE_SIZE  # queries. With fewer, it would not repay scoring the first ones again.
# What may be lost: of the sample's matches, and of the mistakes that are expected among them anyway.
_OF_MATCHES, _OF_MISTAKES = 0.003, 0.1
_HOPEFUL = 0.1  # A lower probability is no match to lose.
_FEWEST_MATCHES = 1000  # to measure so small a loss by
_STEPS = 10


def fit_sieve(listed: Candidates, ranked: Candidates) -> Array:
    """From all of a sample's candidates, and those of them that were `ranked`."""
    probabilities = chance_of_match(ranked.log_odds, USUAL_MATCH_RATE) * ranked.share
    if (matches := probabilities[probabilities > _HOPEFUL].sum()) < _FEWEST_MATCHES:
        return NO_SIEVE
    chances, order = np.zeros(listed.size), np.argsort(listed.keys)
    chances[order[np.searchsorted(listed.keys[order], ranked.keys)]] = probabilities
    figures, behind = _describe(listed)
    figures, chances, weights = figures[behind], chances[behind], np.zeros(figures.shape[1])
    for _ in range(_STEPS):  # A logistic regression, by Newton's method.
        said = sigmoid(figures @ weights)
        curvature = figures.T * (said * (1 - said)) @ figures + 0.1 * np.eye(len(weights))
        weights += np.linalg.solve(curvature, figures.T @ (chances - said) - 0.1 * weights)
    order = np.argsort(scores := figures @ weights)
    allowed = min(_OF_MATCHES * matches, _OF_MISTAKES * np.minimum(probabilities, 1 - probabilities).sum())
    if not (dropped := np.searchsorted(np.cumsum((chances * (chances > _HOPEFUL))[order]), allowed)):
        return NO_SIEVE
    weights[-1] -= scores[order[dropped - 1]]
    return weights


def passing(listed: Candidates, sieve: Array) -> Array:
    """The closest candidate of each query always passes."""
    figures, behind = _describe(listed)
    return ~behind | ((figures * sieve).sum(axis=1) > 1e-9)


def _describe(listed: Candidates) -> tuple[Array, Array]:
    places, rivals = rivals_of(listed.query, listed.closeness)
    best = np.where(places > 0, listed.closeness[rivals], 0)
    return np.array([4 * listed.closeness, 4 * best, np.sqrt(places), np.ones(listed.size)]).T, places > 0
