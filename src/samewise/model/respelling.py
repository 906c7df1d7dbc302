"""A learned edit distance: how much likelier two words are as spellings of one name than as two unrelated names.

Trading c for k, or losing a doubled letter, costs little. Against Arabic or Hebrew, so does losing a vowel.
"""

from typing import NamedTuple

import numpy as np

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import step
from samewise.text.spelling import Script
from samewise.text.words import ALPHABET, MAX_LETTERS

POINTS_PER_NAT = 8
NOTHING_BEFORE = len(ALPHABET)


class Respelling(NamedTuple):
    """Log odds as int8 points. The first two axes are the scripts of this word and of the other."""

    trades: Array  # [script, script, letter, the other's letter]
    losses: Array  # [script, script, the letter before, letter]

    @staticmethod
    def plain() -> "Respelling":
        """Ordinary edit distance, from which the scores are learned."""
        scripts, letters = (len(Script), len(Script)), len(ALPHABET)
        trades = np.broadcast_to(np.eye(letters) * 28 - 12, (*scripts, letters, letters))
        return Respelling(trades.astype(np.int8, order="C"), np.full((*scripts, letters + 1, letters), -10, np.int8))


def respelling_scratch() -> Array:
    return np.empty((MAX_LETTERS + 2, MAX_LETTERS + 1), np.int16)


@step
def respelling_points(scores: Respelling, a: Array, script_a: int, b: Array, script_b: int, best: Array) -> int:
    """The points of the best alignment. best[i, j] is left holding those of a[:i] with b[:j]."""
    losses_b, before = best[-1], NOTHING_BEFORE
    best[0, 0] = 0
    for j in range(len(b)):
        losses_b[j], before = scores.losses[script_b, script_a, before, b[j]], b[j]
        best[0, j + 1] = best[0, j] + losses_b[j]
    before = NOTHING_BEFORE
    for i in range(len(a)):
        loss = scores.losses[script_a, script_b, before, a[i]]
        trades = scores.trades[script_a, script_b, a[i]]
        before = a[i]
        above, row = best[i], best[i + 1]
        row[0] = left = above[0] + loss
        for j in range(len(b)):
            row[j + 1] = left = max(above[j] + trades[b[j]], above[j + 1] + loss, left + losses_b[j])
    return best[len(a), len(b)]
