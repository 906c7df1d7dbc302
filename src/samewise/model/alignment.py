"""Pairing up the words of two texts.

Every word ends in exactly one link. The surest kinds of link are made first, so a word is only ever called an
initial or a misspelling when nothing better wants it. The links are the scorer's input and the match's explanation.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from samewise.model.column import Column
from samewise.model.encoder import cosine
from samewise.model.lexicon import Variants, why_variants
from samewise.model.respelling import respelling_scratch
from samewise.runtime.arrays import Array
from samewise.runtime.compiled import step, view
from samewise.runtime.threads import per_thread
from samewise.text.letters import abbreviates, common_prefix, distance_scratch, edit_distance
from samewise.text.spelling import Script
from samewise.text.words import DIGIT, MAX_LETTERS, MAX_WORDS, Mark, letters_of, words_of


class Kind(IntEnum):
    EQUAL = 0
    NUMBER = 1  # one value, written in two ways
    SAME_LETTERS = 2  # spaced differently, or from another script
    ACRONYM = 3
    VARIANT = 4
    INITIAL = 5
    ABBREVIATION = 6
    CLOSE = 7
    CONFLICT = 8  # different words in the same place
    LEFT_ONLY = 9
    RIGHT_ONLY = 10


# A link is a row of int8. It covers words START + side up to, but without, END + side on each side.
KIND, START, END = 0, 1, 3
LINK_FIELDS = 5
FREE = -1

_SURE, _LIKELY = 0.7, 0.4  # affinities that link two words before, and after, acronyms are tried
_NEVER = -9.0
_SMALL_WORD = 3  # An acronym may skip a word this short.


class Pair(NamedTuple):
    """The two texts being aligned, copied side by side so that each rule is written once for both directions."""

    counts: Array  # [side]
    ids: Array  # [side, word], like the next six
    hashes: Array
    numbers: Array
    entries: Array
    marks: Array
    scripts: Array
    link_of: Array
    starts: Array  # [side, word + 1]: where each word begins in `letters`
    letters: Array  # [side, letter]: the words with nothing between them
    affinities: Array  # [left word, right word], like the next
    kinds: Array
    positions: Array  # scratch for edit distances
    sounds: Array  # [side, letter], scratch
    points: Array  # scratch for the learned edit distance

    @staticmethod
    def empty() -> "Pair":
        per_word = (np.empty((2, MAX_WORDS), kind) for kind in ("i4", "u8", "i8", "i4", "u1", "u1", "i4"))
        letters = np.zeros((2, MAX_WORDS + 1), "i4"), np.empty((2, MAX_WORDS * MAX_LETTERS), "u1")
        per_cell = (np.empty((MAX_WORDS, MAX_WORDS), kind) for kind in ("f4", "u1"))
        scratch = distance_scratch(), np.empty((2, MAX_LETTERS), "u1"), respelling_scratch()
        return Pair._make([np.zeros(2, "i8"), *per_word, *letters, *per_cell, *scratch])


scratch_pair = per_thread(Pair.empty)


class Alignments(NamedTuple):
    """Of some pairs. Pair i has links[starts[i]:ends[i]]."""

    starts: Array
    ends: Array
    links: Array  # int8[links, LINK_FIELDS]

    def take(self, pairs: Array) -> "Alignments":
        return Alignments(self.starts[pairs], self.ends[pairs], self.links)


@step
def load(pair: Pair, side: int, column: Column, row: int) -> None:
    words, size = words_of(column.words, row), 0
    pair.counts[side] = len(words)
    for at in range(len(words)):
        word = words[at]
        pair.ids[side, at], pair.hashes[side, at] = word, column.words.vocabulary.hashes[word]
        pair.numbers[side, at], pair.entries[side, at] = column.numbers[word], column.entries[word]
        pair.marks[side, at] = column.words.marks[column.words.offsets[row] + at]
        pair.scripts[side, at] = column.words.vocabulary.scripts[word]
        for letter in letters_of(column.words.vocabulary, word):
            pair.letters[side, np.uint64(size)] = letter
            size += 1
        pair.starts[side, at + 1] = size


@view
def run_of(pair: Pair, side: int, start: int, end: int) -> Array:
    """The letters of some neighbouring words."""
    first = pair.starts[side, start]
    return pair.letters[side, first : min(pair.starts[side, end], first + MAX_LETTERS)]


@step
def length_of(pair: Pair, side: int, word: int) -> int:
    return pair.starts[side, word + 1] - pair.starts[side, word]


@step
def align(pair: Pair, left_vectors: Array, right_vectors: Array, variants: Variants, links: Array) -> int:
    """Fill `links`, which needs a row for each word of both texts, and return how many were made."""
    for side in range(2):
        pair.link_of[side, : pair.counts[side]] = FREE
    count = _link_equal(pair, links)
    if count < min(pair.counts[0], pair.counts[1]):
        count = _link_same_letters(pair, links, _link_compound_numbers(pair, links, count))
        _weigh_free_words(pair, left_vectors, right_vectors, variants)
        absorbed = count
        for round_ in range(3):
            if round_ == 1:
                count = _link_acronyms(pair, links, count)
            count = _link_best(pair, links, count, _SURE if round_ == 0 else _LIKELY, round_ == 2)
            while round_ and absorbed < count:
                if links[absorbed, KIND] < Kind.ABBREVIATION.value or not _absorb_neighbour(pair, links, absorbed):
                    absorbed += 1
    for side in range(2):
        for word in range(pair.counts[side]):
            if pair.link_of[side, word] == FREE:
                count = _link(pair, links, count, Kind.LEFT_ONLY.value + side, side, word, word + 1, 0, 0)
    return count


@step
def restore(pair: Pair, links: Array) -> None:
    """Leave the loaded pair as it was when `align` had made these links."""
    for side in range(2):
        pair.link_of[side, : pair.counts[side]] = FREE
    for at in range(len(links)):
        _take_words(pair, links, at)


@step
def _link(
    pair: Pair, links: Array, at: int, kind: int, side: int, start: int, end: int, other: int, other_end: int
) -> int:
    links[at, KIND] = kind
    links[at, START + side], links[at, END + side] = start, end
    links[at, START + 1 - side], links[at, END + 1 - side] = other, other_end
    _take_words(pair, links, at)
    return at + 1


@step
def _take_words(pair: Pair, links: Array, at: int) -> None:
    for side in range(2):
        for word in range(links[at, START + side], links[at, END + side]):
            if pair.link_of[side, word] == FREE:
                pair.link_of[side, word] = at


@step
def _is_free(pair: Pair, side: int, word: int) -> bool:
    return 0 <= word < pair.counts[side] and pair.link_of[side, word] == FREE


@step
def _first_letter(pair: Pair, side: int, word: int) -> int:
    return pair.letters[side, pair.starts[side, word]]


@step
def _link_equal(pair: Pair, links: Array) -> int:
    """A word may occur twice, so those with an equal neighbour go first. Equal numbers go last."""
    count, left, right = 0, pair.hashes[0, : pair.counts[0]], pair.hashes[1, : pair.counts[1]]
    for round_ in range(3):
        for i in range(len(left)):
            for j in range(len(right) if pair.link_of[0, i] == FREE else 0):
                same = left[i] == right[j] if round_ < 2 else pair.numbers[0, i] == pair.numbers[1, j] >= 0
                if not same or pair.link_of[1, j] != FREE:
                    continue
                before = i > 0 and j > 0 and left[i - 1] == right[j - 1]
                if round_ or before or (i + 1 < len(left) and j + 1 < len(right) and left[i + 1] == right[j + 1]):
                    kind = Kind.NUMBER.value if round_ == 2 else Kind.EQUAL.value
                    count = _link(pair, links, count, kind, 0, i, i + 1, j, j + 1)
                    break
    return count


@step
def _link_compound_numbers(pair: Pair, links: Array, count: int) -> int:
    """Twenty-Third is two words, and 23rd is one."""
    for side in range(2):
        for word in range(pair.counts[side] - 1):
            tens, units = pair.numbers[side, word], pair.numbers[side, word + 1]
            if tens < 20 or tens % 10 or not 0 < units < 10 or _first_letter(pair, side, word) >= DIGIT:
                continue
            for other in range(pair.counts[1 - side]):
                free = _is_free(pair, side, word) and _is_free(pair, side, word + 1) and _is_free(pair, 1 - side, other)
                if free and pair.numbers[1 - side, other] == tens + units:
                    count = _link(pair, links, count, Kind.NUMBER.value, side, word, word + 2, other, other + 1)
    return count


@step
def _link_same_letters(pair: Pair, links: Array, count: int) -> int:
    for i in range(pair.counts[0]):
        for j in range(pair.counts[1]):
            a, b, last_i, last_j = pair.starts[0, i], pair.starts[1, j], i, j
            going = pair.link_of[0, i] == FREE and pair.link_of[1, j] == FREE and not _are_other_characters(pair, i, j)
            while going and pair.letters[0, a] == pair.letters[1, b]:
                a, b = a + 1, b + 1
                left_ends, right_ends = a == pair.starts[0, last_i + 1], b == pair.starts[1, last_j + 1]
                if left_ends and right_ends:
                    count = _link(pair, links, count, Kind.SAME_LETTERS.value, 0, i, last_i + 1, j, last_j + 1)
                    break
                last_i, last_j = last_i + left_ends, last_j + right_ends
                if left_ends or right_ends:
                    going = _may_join(pair, int(right_ends), last_i if left_ends else last_j)
    return count


@step
def _are_other_characters(pair: Pair, i: int, j: int) -> bool:
    """Of two unequal words: Chinese characters that sound alike are no more the same for it."""
    if not pair.scripts[0, i] == pair.scripts[1, j] == Script.HAN.value:
        return False
    single = (pair.marks[0, i] | pair.marks[1, j]) & Mark.CHARACTER.value > 0
    return single or length_of(pair, 0, i) == length_of(pair, 1, j) == common_prefix(
        run_of(pair, 0, i, i + 1), run_of(pair, 1, j, j + 1)
    )


@step
def _may_join(pair: Pair, side: int, word: int) -> bool:
    """Digits do not join across a comma: "Flat 1, 2 High Street" is not number 12."""
    return _is_free(pair, side, word) and not (
        pair.marks[side, word] & Mark.AFTER_COMMA.value and _first_letter(pair, side, word) >= DIGIT
    )


@step
def _link_acronyms(pair: Pair, links: Array, count: int) -> int:
    for side in range(2):
        for word in range(pair.counts[side]):
            if (
                pair.link_of[side, word] != FREE
                or length_of(pair, side, word) < 2
                or pair.marks[side, word] & Mark.CHARACTER.value
            ):
                continue
            for start in range(pair.counts[1 - side] - 1):
                end = _spelled_out_until(pair, run_of(pair, side, word, word + 1), 1 - side, start)
                if end:
                    count = _link(pair, links, count, Kind.ACRONYM.value, side, word, word + 1, start, end)
                    break
    return count


@step
def _spelled_out_until(pair: Pair, acronym: Array, side: int, start: int) -> int:
    """Where the run of words ends whose initials are `acronym`, or 0 if there is none from `start`."""
    found = 0
    for word in range(start, pair.counts[side]):
        small = found > 0 and length_of(pair, side, word) <= _SMALL_WORD
        if pair.link_of[side, word] == FREE and _first_letter(pair, side, word) == acronym[found] < DIGIT:
            # The O of UO is Oregon's, not that of "of".
            if not (small and _is_free(pair, side, word + 1) and _first_letter(pair, side, word + 1) == acronym[found]):
                found += 1
            if found == len(acronym):
                return word + 1
        elif not small:
            break
    return 0


@step
def _weigh_free_words(pair: Pair, left_vectors: Array, right_vectors: Array, variants: Variants) -> None:
    for i in range(pair.counts[0]):
        for j in range(pair.counts[1] if pair.link_of[0, i] == FREE else 0):
            if pair.link_of[1, j] != FREE:
                continue
            a, b = run_of(pair, 0, i, i + 1), run_of(pair, 1, j, j + 1)
            kind = Kind.CONFLICT.value
            if min(pair.numbers[0, i], pair.numbers[1, j]) >= 0:  # Numbers agree or conflict; they are never close.
                affinity = _LIKELY - 0.01
            elif max(a[0], b[0]) >= DIGIT:
                affinity = _NEVER
            elif _are_other_characters(pair, i, j):
                affinity = 0.0
            else:
                affinity = closeness = cosine(left_vectors[pair.ids[0, i]], right_vectors[pair.ids[1, j]])
                if min(len(a), len(b)) == 1 and a[0] == b[0]:
                    kind, affinity = Kind.INITIAL.value, 0.55
                elif abs(len(a) - len(b)) > 1 and abbreviates(a, b):
                    cut_short = common_prefix(a, b) == min(len(a), len(b))
                    kind, affinity = Kind.ABBREVIATION.value, max(closeness, 0.6 if cut_short else 0.45)
                elif closeness >= _LIKELY:
                    kind = Kind.CLOSE.value
                if kind != Kind.INITIAL.value and why_variants(variants, pair.entries[0, i], pair.entries[1, j]):
                    kind = kind if kind == Kind.ABBREVIATION.value else Kind.VARIANT.value
                    affinity = max(closeness, 0.8)
            pair.affinities[i, j], pair.kinds[i, j] = affinity, kind


@step
def _shared_neighbours(pair: Pair, i: int, j: int) -> int:
    """On how many of their two sides the words have the same link next to them, or the edge of the text."""
    shared = 0
    for direction in (-1, 1):
        a, b = i + direction, j + direction
        left = pair.link_of[0, a] if 0 <= a < pair.counts[0] else FREE - 1
        right = pair.link_of[1, b] if 0 <= b < pair.counts[1] else FREE - 1
        shared += left == right != FREE
    return shared


@step
def _link_best(pair: Pair, links: Array, count: int, least: float, conflicts: bool) -> int:
    """Greedily. With `conflicts`, unlike words are linked too if they stand in the same place or are both numbers."""
    while True:
        best, best_i, best_j = _NEVER, 0, 0
        for i in range(pair.counts[0]):
            for j in range(pair.counts[1] if pair.link_of[0, i] == FREE else 0):
                affinity = pair.affinities[i, j]
                if pair.link_of[1, j] != FREE or affinity < (-1 if conflicts else least):
                    continue
                shared = _shared_neighbours(pair, i, j)
                if conflicts and not shared and min(pair.numbers[0, i], pair.numbers[1, j]) < 0:
                    continue
                affinity += shared * (0.3 if conflicts else 0.04) - 0.001 * abs(i - j)
                if affinity > best:
                    best, best_i, best_j = affinity, i, j
        if best == _NEVER:
            return count
        count = _link(pair, links, count, int(pair.kinds[best_i, best_j]), 0, best_i, best_i + 1, best_j, best_j + 1)


@step
def _absorb_neighbour(pair: Pair, links: Array, at: int) -> bool:
    """Widen a link's shorter side by a free word that the longer side seems to hold: Abdul Rahman, Abdelrahman."""
    link = links[at]
    left, right = run_of(pair, 0, link[START], link[END]), run_of(pair, 1, link[START + 1], link[END + 1])
    if _are_other_characters(pair, link[START], link[START + 1]):
        return False
    side, whole = (0, right) if len(left) < len(right) else (1, left)
    for direction in (1, -1):
        word = link[END + side] if direction == 1 else link[START + side] - 1
        if len(left) == len(right) or not _is_free(pair, side, word):
            continue
        if _is_free(pair, side, word + direction) and _is_slip(pair, side, word):
            word += direction
        start, end = min(link[START + side], word), max(link[END + side], word + 1)
        distance = edit_distance(run_of(pair, side, start, end), whole, pair.positions)
        if 2 * distance > len(whole) or max(left[0], _first_letter(pair, side, word)) >= DIGIT:
            continue
        if 2 * (edit_distance(left, right, pair.positions) - distance) > length_of(pair, side, word):
            link[KIND], link[START + side], link[END + side] = Kind.CLOSE.value, start, end
            pair.link_of[side, start:end] = at
            return True
    return False


@step
def _is_slip(pair: Pair, side: int, word: int) -> bool:
    """Whether a word between two others is only a digit that was typed or scanned inside a name: J0nes."""
    attached = pair.marks[side, word] & pair.marks[side, word + 1] & Mark.ATTACHED.value
    return attached > 0 and length_of(pair, side, word) == 1 and _first_letter(pair, side, word) >= DIGIT
