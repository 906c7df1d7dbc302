"""The scores of the learned edit distance: align, count what was traded and lost, and repeat."""

import numba
import numpy as np

from samewise.model.respelling import NOTHING_BEFORE, POINTS_PER_NAT, Respelling, respelling_points, respelling_scratch
from samewise.text.words import MAX_LETTERS, Vocabulary


@numba.njit
def _count(scores, left, right, best, trades, losses):
    for word in range(len(left.hashes)):
        a = left.letters[left.offsets[word] : left.offsets[word + 1]][:MAX_LETTERS]
        b = right.letters[right.offsets[word] : right.offsets[word + 1]][:MAX_LETTERS]
        s, t, i, j = left.scripts[word], right.scripts[word], len(a), len(b)
        respelling_points(scores, a, s, b, t, best)
        while i or j:
            before_a, before_b = a[i - 2] if i > 1 else NOTHING_BEFORE, b[j - 2] if j > 1 else NOTHING_BEFORE
            traded = i > 0 and j > 0 and best[i, j] == best[i - 1, j - 1] + scores.trades[s, t, a[i - 1], b[j - 1]]
            lost_a = not traded and i > 0 and best[i, j] == best[i - 1, j] + scores.losses[s, t, before_a, a[i - 1]]
            if traded:
                trades[s, t, a[i - 1], b[j - 1]] += 1
                trades[t, s, b[j - 1], a[i - 1]] += 1
            if traded or lost_a:
                losses[int(lost_a), s, t, before_a, a[i - 1]] += 1
                i -= 1
            if not lost_a:
                losses[int(not traded), t, s, before_b, b[j - 1]] += 1
                j -= 1


def fit_respelling(left: Vocabulary, right: Vocabulary) -> Respelling:
    """Word i of `left` and word i of `right` are spellings of one name."""
    scores = Respelling.plain()
    for _ in range(5):
        trades, losses = np.zeros(scores.trades.shape), np.zeros((2, *scores.losses.shape))
        _count(scores, left, right, respelling_scratch(), trades, losses)
        # Where two scripts rarely meet, lean on what all scripts do.
        overall = trades.sum(axis=(0, 1)) + 1
        trades += 500 * overall / overall.sum()
        expected = trades.sum(2, keepdims=True) * trades.sum(3, keepdims=True) / trades.sum((2, 3), keepdims=True)
        by_letter = (losses[1].sum(2, keepdims=True) + 2) / (losses.sum(0).sum(2, keepdims=True) + 20)
        lost = (losses[1] + 20 * by_letter) / (losses.sum(0) + 20)
        kept = 1 - by_letter
        odds = trades / expected * kept.swapaxes(2, 3) * kept.swapaxes(0, 1), lost
        scores = Respelling(
            *(np.rint(np.log(each) * POINTS_PER_NAT).clip(-60, 60).astype(np.int8, order="C") for each in odds)
        )
    return scores
