"""How much two texts share of their runs of three letters, the rare ones counting most."""

import numpy as np

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel, step
from samewise.runtime.threads import per_thread
from samewise.text.words import (
    ALPHABET,
    DIGIT,
    MAX_LETTERS,
    MAX_WORDS,
    Mark,
    Words,
    letters_of,
    prefetch_text,
    words_of,
)

_EDGE = len(ALPHABET)
_SYMBOLS = _EDGE + 1
TRIGRAMS = _SYMBOLS**3
_IS_DIGIT = (np.arange(_SYMBOLS) >= DIGIT) & (np.arange(_SYMBOLS) < _EDGE)
HAS_DIGIT = (_IS_DIGIT[:, None, None] | _IS_DIGIT[:, None] | _IS_DIGIT).ravel().astype(np.uint8)
_IMAGINED_TEXTS = 5  # In a tiny table, being shared must not make a trigram look common.
_LEFT, _RIGHT = 1, 2  # as flags

# A byte of flags for each trigram, which every kernel leaves at zero; and room for the trigrams of two texts.
scratch_flags = per_thread(
    lambda: (np.zeros(TRIGRAMS, np.uint8), np.empty((2, MAX_WORDS * (MAX_LETTERS + 1) + 1), "u2"))
)


def trigram_weights(words: Words, rows: Array) -> Array:
    """The squared inverse frequency of each trigram among some texts."""
    counts = np.zeros(TRIGRAMS, np.int32)
    _count(words, rows, *scratch_flags(), counts)
    return (np.log((len(rows) + 10 * _IMAGINED_TEXTS) / (counts + _IMAGINED_TEXTS)) ** 2).astype(np.float32)


def overlaps(left: Words, left_rows: Array, right: Words, right_rows: Array, weights: Array) -> Array:
    """The cosine of each pair's weighted sets of trigrams."""
    out = np.empty(len(left_rows), np.float32)
    _overlaps(left, left_rows, right, right_rows, weights, *scratch_flags(), out)
    return out


@step
def flag_trigrams(words: Words, row: int, flags: Array, flag: int, out: Array) -> int:
    """List the distinct ones in `out`, and set their `flag`. Words that touch run together: SWM-400 is swm400."""
    ids, size = words_of(words, row), 0
    first = middle = _EDGE
    for place, word in enumerate(ids):
        letters = letters_of(words.vocabulary, word)
        runs_on = place + 1 < len(ids) and words.marks[words.offsets[row] + place + 1] & Mark.ATTACHED.value > 0
        for at in range(len(letters) + (not runs_on)):
            last = letters[at] if at < len(letters) else _EDGE
            out[np.uint64(size)] = trigram = np.uint64((first * _SYMBOLS + middle) * _SYMBOLS + last)
            if middle != _EDGE:
                size += flags[trigram] & flag == 0
                flags[trigram] |= flag
            first, middle = middle, last
    return size


@kernel
def _count(words: Words, rows: Array, flags: Array, found: Array, counts: Array) -> None:
    for row in rows:
        for trigram in found[0, : flag_trigrams(words, row, flags, _LEFT, found[0])]:
            counts[trigram], flags[trigram] = counts[trigram] + 1, 0


@kernel
def _overlaps(
    left: Words, left_rows: Array, right: Words, right_rows: Array, weights: Array, flags: Array, found: Array,
    out: Array,
) -> None:  # fmt: skip
    size, left_total = 0, 0.0
    for at in range(len(out)):
        prefetch_text(right, right_rows, at)
        if at == 0 or left_rows[at] != left_rows[at - 1]:
            size, left_total = flag_trigrams(left, left_rows[at], flags, _LEFT, found[0]), 1e-9
            for trigram in found[0, :size]:
                left_total += weights[trigram]
        right_total, shared = 1e-9, 0.0
        for trigram in found[1, : flag_trigrams(right, right_rows[at], flags, _RIGHT, found[1])]:
            flags[trigram] &= _LEFT
            right_total, shared = right_total + weights[trigram], shared + weights[trigram] * flags[trigram]
        out[at] = shared / np.sqrt(left_total * right_total)
        if at + 1 == len(out) or left_rows[at + 1] != left_rows[at]:
            for trigram in found[0, :size]:
                flags[trigram] = 0
