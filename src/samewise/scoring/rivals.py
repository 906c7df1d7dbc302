"""How the candidates of one query stand to each other."""

from typing import NamedTuple

import numpy as np

from samewise.blocking.candidates import Candidates
from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel, step

_WORTH_A_TWIN_CHECK = 0.02  # share of a query's match weight


class Competition(NamedTuple):
    pairs: Candidates  # the best first, with their own weights and shares
    order: Array  # where each was before
    leaders: Array  # the position of the best of its query
    totals: Array  # the match weight of its query
    twins: Array  # the positions of those that take a share from their leader, or would match but for it


def compete(pairs: Candidates, weights: Array) -> Competition:
    order, leaders = np.empty((2, pairs.size), np.int64)
    shares, totals, close = (np.empty(pairs.size, kind) for kind in (float, np.float32, bool))
    queries, weights = np.ascontiguousarray(pairs.query, np.int64), np.ascontiguousarray(weights, np.float32)
    _compete(queries, weights, order, leaders, shares, totals, close)
    closeness = pairs.closeness if pairs.closeness is None else pairs.closeness[order]
    ordered = Candidates(queries, pairs.value[order], weights[order], shares, closeness=closeness)
    return Competition(ordered, order, leaders, totals, close.nonzero()[0])


@kernel
def _compete(
    queries: Array, weights: Array, order: Array, leaders: Array, shares: Array, totals: Array, close: Array
) -> None:
    start = 0
    while start < len(queries):
        end, total = end_of_run(queries, start), 0.0
        for at in range(start, end):
            place = at
            while place > start and weights[order[place - 1]] < weights[at]:
                order[place], place = order[place - 1], place - 1
            order[place] = at
        for at in range(start, end):
            shares[at] = np.exp(weights[order[at]] - weights[order[start]])
            total += shares[at]
        whole = weights[order[start]] + np.log(total)
        for at in range(start, end):
            leaders[at], shares[at], totals[at] = start, shares[at] / total, whole
            close[at] = at > start and ((shares[at] > _WORTH_A_TWIN_CHECK and whole > -4) or weights[order[at]] > 1)
        start = end


@step
def end_of_run(queries: Array, start: int) -> int:
    end = start + 1
    while end < len(queries) and queries[end] == queries[start]:
        end += 1
    return end


def rivals_of(queries: Array, scores: Array, twins: Array | None = None) -> tuple[Array, Array]:
    """For each pair, its place among its query's by `scores`, and the position of the best other one, or -1.

    The `twins` of a query are spellings of one thing. They are not each other's rivals.
    """
    places, rivals = np.empty((2, len(queries)), np.int64)
    queries, scores = np.ascontiguousarray(queries, np.int64), np.ascontiguousarray(scores, np.float32)
    _find_all_rivals(queries, scores, np.zeros(len(queries), bool) if twins is None else twins, places, rivals)
    return places, rivals


@kernel
def _find_all_rivals(queries: Array, scores: Array, twins: Array, places: Array, rivals: Array) -> None:
    start = 0
    while start < len(queries):
        end = end_of_run(queries, start)
        find_rivals(scores, twins, start, end, places, rivals)
        start = end


@step
def find_rivals(scores: Array, twins: Array, start: int, end: int, places: Array, rivals: Array) -> None:
    """Of one query's pairs."""
    best = second = best_apart = -1
    for at in range(start, end):
        if best < 0 or scores[at] > scores[best]:
            best, second = at, best
        elif second < 0 or scores[at] > scores[second]:
            second = at
        if not twins[at] and (best_apart < 0 or scores[at] > scores[best_apart]):
            best_apart = at
    for at in range(start, end):
        place, score, is_twin = 0, scores[at], twins[at]
        for each in range(start, end):
            other = np.uint64(each)
            ahead = (scores[other] > score) | ((scores[other] == score) & (each < at))
            place += ahead & ~(is_twin & twins[other])
        places[at], rivals[at] = place, best_apart if is_twin else second if at == best else best
