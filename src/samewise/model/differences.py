"""How two aligned texts differ, as figures that hold no word, and as keys that name each difference.

The figures are the second stage's input. The keys are what a table's habits are learned over.
"""

from typing import Any, NamedTuple

import numpy as np

from samewise.model.alignment import (
    END,
    KIND,
    START,
    Alignments,
    Kind,
    Pair,
    length_of,
    load,
    restore,
    run_of,
    scratch_pair,
)
from samewise.model.column import COUNT, DIGITS, DROPPED, RARITY, TRAITS, Column, prefetch_words
from samewise.model.encoder import cosine
from samewise.model.lexicon import KINDS_OF_TEXT
from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel, step
from samewise.runtime.hashing import fold, mix
from samewise.text.letters import common_prefix, common_suffix, edit_distance
from samewise.text.spelling import Script
from samewise.text.words import ALPHABET, MAX_WORDS, Mark

# What became of a word.
_SAME, _SHORTENED, _CLOSE, _CONFLICT, _ALONE = range(5)
_FATES = np.array([_SAME] * 3 + [_SHORTENED] * 4 + [_CLOSE, _CONFLICT, _ALONE, _ALONE])  # by Kind

# The figures of one side. A word is lost if it is in conflict or alone.
# The first two are five long, by fate: the words' share of the text's weight, and the rarest.
(
    SHARE, _RAREST, _WORDS, _SAME_WEIGHT, _FIRST_LOST, _LAST_LOST, _LOST_NUMBERS, _LOST_LETTERS, _LEAST_DROPPED,
    _LOST_AFTER_NUMBER, _LOST_BESIDE_SAME, _LOST_IN_LIST, _LOST_PART, _NUMBERS, _FOREIGN, _HAN, _LOST_IN_TAIL,
    _LOST_BEFORE_CARE_OF, _CARE_OF, _LOST_IN_CODES, _LOST_IN_DATES, _LOST_REFERENCES, _LONGEST_LOST_NUMBER,
    _AS_ADDRESS, _AS_PERSON, _LOST_USES,
) = 0, 5, *range(10, 34)  # fmt: skip
SIDE = _LOST_USES + KINDS_OF_TEXT
# The figures of the pair, which follow those of both sides. The first is a count for each Kind.
(
    _COSINE, _BREAKS, _BREAKS_AT_COMMAS, _NUMBERS_SAME, _NUMBERS_CONFLICT, _NUMBERS_CROSSED, _NUMBERS_SWAPPED,
    _NUMBERS_REGROUPED, _POINT_MOVED, _QUANTITIES_SAME, _QUANTITIES_CONVERTED, _QUANTITIES_CONFLICT, _LETTERS_CONFLICT,
    _MOST_EDITS, _LEAST_SIMILARITY, _OTHER_ENDING, _BOTH_COMMON, _BOTH_LISTED, _CONFLICT_COMMON, _IN_ALPHABET,
    _IN_SYLLABLES, DIFFERENCES,
) = range(2 * SIDE + len(Kind), 2 * SIDE + len(Kind) + 22)  # fmt: skip

_GIVEN, _FAMILY, _ORGANISATION, _ADDRESS = map(TRAITS.index, ("given", "family", "organisation", "address"))
_C, _O = map(ALPHABET.index, "co")
_NEARBY = 8  # words
MOST_KEYS = 48
_MOST_STANDING_IN = 4  # lost words of each side that are paired with each other


class Differences(NamedTuple):
    figures: Array  # float32[pairs, DIFFERENCES and any spare columns]
    keys: Array  # int32[pairs, MOST_KEYS], positive, and 0 where there are no more


def describe_differences(
    left: Column, left_rows: Array, right: Column, right_rows: Array, aligned: Alignments, width: int
) -> Differences:
    out = Differences(np.zeros((len(left_rows), width), np.float32), np.zeros((len(left_rows), MOST_KEYS), np.int32))
    ours, theirs = (np.ascontiguousarray(each, np.int64) for each in (left_rows, right_rows))
    _describe(left, right, ours, theirs, aligned, scratch_pair(), np.empty((2, MAX_WORDS, 3), np.float32), out)
    return out


@kernel
def _describe(
    left: Column, right: Column, left_rows: Array, right_rows: Array, aligned: Alignments, pair: Pair,
    quantities: Array, out: Differences,
) -> None:  # fmt: skip
    for at in range(len(left_rows)):
        for side in range(2):
            prefetch_words(right if side else left, right_rows if side else left_rows, at)
        if at == 0 or left_rows[at] != left_rows[at - 1]:
            load(pair, 0, left, left_rows[at])
        load(pair, 1, right, right_rows[at])
        links, figures = aligned.links[aligned.starts[at] : aligned.ends[at]], out.figures[at]
        count = len(links)
        restore(pair, links)
        for side in range(2):
            column, row = (right, right_rows[at]) if side else (left, left_rows[at])
            _describe_side(pair, links, side, column, figures[side * SIDE :])
            _read_quantities(pair, side, column, quantities[side])
            other, other_row = (left, left_rows[at]) if side else (right, right_rows[at])
            _describe_tail(column, row, other, other_row, figures[side * SIDE :])
        figures[_COSINE] = cosine(left.text_vectors[left_rows[at]], right.text_vectors[right_rows[at]])
        for link in range(count):
            figures[2 * SIDE + links[link, KIND]] += 1
            if links[link, KIND] < Kind.LEFT_ONLY.value:
                _describe_link(pair, links[link], left, right, figures)
        _describe_order(pair, links, figures)
        _compare_quantities(pair, quantities, figures)
        _write_keys(pair, links, count, left, right, out.keys[at])


@step
def _fate(pair: Pair, links: Array, side: int, word: int) -> int:
    return _FATES[links[pair.link_of[side, word], KIND]] if 0 <= word < pair.counts[side] else -1


@step
def _rarity(column: Column, word: int) -> float:
    """In the list, where that is long enough to tell, and else in the world."""
    return max(column.traits[word, COUNT + 1], 0.0) if column.list_size else column.traits[word, RARITY] * 0.6


@step
def _is_letter(pair: Pair, side: int, word: int, letter: int) -> bool:
    return length_of(pair, side, word) == 1 and pair.letters[side, pair.starts[side, word]] == letter


@step
def _begins_care_of(pair: Pair, side: int, word: int) -> bool:
    if not (0 < word < pair.counts[side] - 1 and _is_letter(pair, side, word, _C)):
        return False
    touching = pair.marks[side, word + 1] & Mark.ATTACHED.value > 0
    return _is_letter(pair, side, word + 1, _O) and touching


@step
def _describe_side(pair: Pair, links: Array, side: int, column: Column, out: Array) -> None:
    count, total, part_lost = pair.counts[side], 1e-6, False
    out[_WORDS] = np.log(max(count, 1))
    for word in range(count):
        traits, fate, mark = column.traits[pair.ids[side, word]], _fate(pair, links, side, word), pair.marks[side, word]
        rarity, is_number = _rarity(column, pair.ids[side, word]), pair.numbers[side, word] >= 0
        out[SHARE + fate], total = out[SHARE + fate] + rarity**2, total + rarity**2
        out[_RAREST + fate] = max(out[_RAREST + fate], rarity)
        out[_SAME_WEIGHT] += rarity * (fate == _SAME) / 2
        out[_NUMBERS] += is_number
        out[_FOREIGN] += (pair.scripts[side, word] != Script.LATIN.value) / count
        out[_HAN] += (pair.scripts[side, word] == Script.HAN.value) / count
        # A whole part between commas or brackets goes missing more easily than a word within one.
        part_lost = fate == _ALONE and (part_lost or mark & (Mark.AFTER_COMMA.value | Mark.BRACKETED.value) > 0)
        out[_AS_ADDRESS] = max(out[_AS_ADDRESS], (traits[_ADDRESS] - traits[_ORGANISATION]) * (not traits[DIGITS]))
        out[_AS_PERSON] += 2 * (max(traits[_GIVEN], traits[_FAMILY]) - traits[_ORGANISATION]) / count
        if _begins_care_of(pair, side, word):
            out[_CARE_OF] = 1
            out[_LOST_BEFORE_CARE_OF] = (
                2 * (out[SHARE + _CONFLICT] + out[SHARE + _ALONE] - rarity**2 * (fate >= _CONFLICT)) / total
            )
        if fate < _CONFLICT:
            continue
        if mark & Mark.ATTACHED.value and is_number != (pair.numbers[side, word - 1] >= 0):
            out[_LOST_IN_CODES] += 0.5
        elif mark & Mark.ATTACHED.value and is_number:
            out[_LOST_IN_DATES] += 0.5 * (length_of(pair, side, word) > 1 and length_of(pair, side, word - 1) > 1)
        out[_LOST_REFERENCES] += mark & Mark.REFERENCE.value > 0
        out[_LONGEST_LOST_NUMBER] = max(
            out[_LONGEST_LOST_NUMBER], min(length_of(pair, side, word), 8) / 4 * traits[DIGITS]
        )
        out[_FIRST_LOST] += word == 0
        out[_LAST_LOST] += word == count - 1
        out[_LOST_PART] += part_lost
        if fate == _ALONE:
            out[_LOST_NUMBERS] += is_number
            out[_LOST_LETTERS] += length_of(pair, side, word) == 1 and not is_number
        if not traits[DIGITS] and not part_lost:
            out[_LEAST_DROPPED] = max(out[_LEAST_DROPPED], 2 - traits[DROPPED])
            out[_LOST_AFTER_NUMBER] += (
                word > 0 and pair.numbers[side, word - 1] >= 0 and _fate(pair, links, side, word - 1) == _SAME
            )
            out[_LOST_BESIDE_SAME] += _fate(pair, links, side, word - 1) == _fate(pair, links, side, word + 1) == _SAME
            out[_LOST_IN_LIST] = max(out[_LOST_IN_LIST], rarity * (traits[COUNT] > 0))
            for kind in range(KINDS_OF_TEXT):
                out[_LOST_USES + kind] = max(out[_LOST_USES + kind], traits[kind])
    for fate in range(_ALONE + 1):
        out[SHARE + fate] /= total


@step
def _describe_tail(ours: Column, row: int, theirs: Column, their_row: int, out: Array) -> None:
    """Past the words that are aligned, a word is lost if it is not near its place in the other text."""
    a, b = ours.words, theirs.words
    for at in range(MAX_WORDS, a.offsets[row + 1] - a.offsets[row]):
        word, place, found = a.ids[a.offsets[row] + at], b.offsets[their_row] + at, False
        for other in range(place - _NEARBY, min(place + _NEARBY, b.offsets[their_row + 1])):
            found |= a.vocabulary.hashes[word] == b.vocabulary.hashes[b.ids[other]]
        if not found:
            out[_LOST_IN_TAIL] = max(out[_LOST_IN_TAIL], ours.traits[word, RARITY] + ours.traits[word, DIGITS])


@step
def _describe_link(pair: Pair, link: Array, left: Column, right: Column, out: Array) -> None:
    i, j, kind = link[START], link[START + 1], link[KIND]
    ours, theirs = left.traits[pair.ids[0, i]], right.traits[pair.ids[1, j]]
    if min(pair.numbers[0, i], pair.numbers[1, j]) >= 0:
        out[_NUMBERS_SAME] += kind <= Kind.NUMBER.value
        out[_NUMBERS_CONFLICT] += kind == Kind.CONFLICT.value
        if kind == Kind.SAME_LETTERS.value:
            out[_NUMBERS_REGROUPED] += 1
            out[_POINT_MOVED] += (
                pair.marks[0, link[END] - 1] | pair.marks[1, link[END + 1] - 1]
            ) & Mark.DECIMAL.value > 0
        return
    if kind < Kind.VARIANT.value or kind == Kind.INITIAL.value:
        return
    a, b = run_of(pair, 0, i, link[END]), run_of(pair, 1, j, link[END + 1])
    common = 2 - max(ours[RARITY], theirs[RARITY])
    if pair.scripts[0, i] == pair.scripts[1, j] > Script.LATIN.value and kind != Kind.VARIANT.value:
        out[_IN_SYLLABLES if pair.scripts[0, i] >= Script.HAN.value else _IN_ALPHABET] += 1
    if kind == Kind.CONFLICT.value:
        out[_LETTERS_CONFLICT] += max(len(a), len(b)) <= 2
        out[_CONFLICT_COMMON] = max(out[_CONFLICT_COMMON], common)
    elif kind != Kind.VARIANT.value:
        prefix, shorter = common_prefix(a, b), min(len(a), len(b))
        # Two words that are both in use are less likely to be one word misspelled.
        out[_BOTH_COMMON] = max(out[_BOTH_COMMON], common * (prefix < shorter))
        out[_BOTH_LISTED] = max(out[_BOTH_LISTED], 2 * ours[COUNT])
        if kind == Kind.CLOSE.value:
            edits = edit_distance(a, b, pair.positions)
            out[_LETTERS_CONFLICT] += max(len(a), len(b)) <= 2
            out[_MOST_EDITS] = max(out[_MOST_EDITS], min(edits, 6) / 3)
            out[_LEAST_SIMILARITY] = max(out[_LEAST_SIMILARITY], edits / max(len(a), len(b)))
            out[_OTHER_ENDING] += prefix >= 3 and edits >= 3 and shorter - prefix - common_suffix(a, b) >= 2


@step
def _other_end(pair: Pair, links: Array, side: int, word: int) -> int:
    """Where the word's partner begins on the other side, or -1."""
    return links[pair.link_of[side, word], START + 1 - side] if 0 <= _fate(pair, links, side, word) < _CONFLICT else -1


@step
def _describe_order(pair: Pair, links: Array, out: Array) -> None:
    """A surname put first breaks the order once, and two words that change places break it twice."""
    last, last_number = -1, -1
    for word in range(pair.counts[0]):
        other = _other_end(pair, links, 0, word)
        if other < 0 or other == last:
            continue
        between = 0
        for each in range(last + 1, other if last >= 0 else 0):
            between += _other_end(pair, links, 1, each) >= 0 and pair.link_of[1, each] != pair.link_of[1, last]
        if other < last or between:
            at_comma = (
                pair.marks[0, word] | pair.marks[1, other] | pair.marks[1, min(last + 1, pair.counts[1] - 1)]
            ) & Mark.AFTER_COMMA.value
            out[_BREAKS_AT_COMMAS if at_comma else _BREAKS] += 1
        last = other
        if pair.numbers[0, word] < 0:
            continue
        out[_NUMBERS_CROSSED] += other < last_number
        last_number = other
        for way in (-1, 1):  # Does the word beside it stand beside another number on the other side?
            beside = _other_end(pair, links, 0, word + way)
            if beside >= 0 and pair.numbers[0, word + way] < 0 and 0 <= beside - way < pair.counts[1]:
                kept = (
                    other + way == beside
                    or _other_end(pair, links, 0, word - way) == other - way >= 0 > pair.numbers[0, word - way]
                )
                out[_NUMBERS_SWAPPED] += not kept and pair.numbers[1, beside - way] >= 0


@step
def _read_quantities(pair: Pair, side: int, column: Column, out: Array) -> None:
    """For each word that is a unit after a number: its dimension, the amount and the unit's size. Else zeros."""
    for word in range(pair.counts[side]):
        dimension, size = column.units[pair.ids[side, word]]
        out[word, 0] = dimension * (word > 0 and pair.numbers[side, word - 1] >= 0)
        if out[word, 0]:
            amount = np.float32(pair.numbers[side, word - 1])
            if word > 1 and pair.marks[side, word - 1] & Mark.DECIMAL.value:
                amount = pair.numbers[side, word - 2] + amount / np.float32(10) ** length_of(pair, side, word - 1)
            out[word, 1], out[word, 2] = amount * size, size


@step
def _compare_quantities(pair: Pair, quantities: Array, out: Array) -> None:
    for i in range(pair.counts[0]):
        ours, found = quantities[0, i], -1
        for j in range(pair.counts[1] if ours[0] else 0):
            theirs = quantities[1, j]
            if theirs[0] == ours[0]:
                same = abs(ours[1] - theirs[1]) <= (0.025 if ours[2] != theirs[2] else 1e-6) * ours[1]
                found = max(found, same * (1 + (ours[2] == theirs[2])))
        out[_QUANTITIES_CONFLICT] += found == 0
        out[_QUANTITIES_CONVERTED] += found == 1
        out[_QUANTITIES_SAME] += found == 2


@step
def _add_key(keys: Array, size: int, salt: int, a: Any, b: Any) -> int:
    if size < MOST_KEYS:
        keys[size] = max(mix(fold(mix(fold(salt, a)), b)) >> np.uint64(33), np.uint64(1))
    return size + 1


@step
def _shape(pair: Pair, side: int, word: int, column: Column) -> int:
    """What kind of word this is, and where it stands."""
    length, place = length_of(pair, side, word), (word == 0) + 2 * (word == pair.counts[side] - 1)
    kind = (
        min(length, 5)
        if pair.numbers[side, word] >= 0
        else 6 + (length > 1) * (1 + min(int(2.5 * _rarity(column, pair.ids[side, word])), 3))
    )
    return (kind * 4 + place) * 2 + (pair.marks[side, word] & Mark.BRACKETED.value > 0)


@step
def _write_keys(pair: Pair, links: Array, count: int, left: Column, right: Column, keys: Array) -> None:
    size = 0
    for at in range(count):
        kind = links[at, KIND]
        if kind == Kind.EQUAL.value:
            continue
        for side in range(2):
            if links[at, END + side]:
                word = links[at, START + side]
                size = _add_key(keys, size, 1 + side, kind, _shape(pair, side, word, right if side else left))
                size = _add_key(keys, size, 3 + side, _FATES[kind] >= _CONFLICT, pair.hashes[side, word])
                if word and pair.numbers[side, word] >= 0:  # The word before a number says what it counts.
                    size = _add_key(
                        keys,
                        size,
                        5 + side,
                        kind,
                        pair.hashes[side, word - 1] * np.uint64(pair.numbers[side, word - 1] < 0),
                    )
    ours = 0
    for i in range(pair.counts[0]):  # Which word stands for which
        fate, theirs = _fate(pair, links, 0, i), 0
        ours += fate >= _CONFLICT
        for j in range(pair.counts[1] if fate != _SAME and ours <= _MOST_STANDING_IN else 0):
            lost = min(fate, _fate(pair, links, 1, j)) >= _CONFLICT
            theirs += lost
            if (lost and theirs <= _MOST_STANDING_IN) or pair.link_of[0, i] == pair.link_of[1, j]:
                size = _add_key(keys, size, 7, pair.hashes[0, i], pair.hashes[1, j])
