"""Aligned pairs of texts as the numbers that the scorer reads: a row for each link, and one for each pair."""

from typing import NamedTuple

import numpy as np

from samewise.model.alignment import (
    END,
    KIND,
    LINK_FIELDS,
    START,
    Kind,
    Pair,
    align,
    length_of,
    load,
    run_of,
    scratch_pair,
)
from samewise.model.column import (
    COUNT,
    DIGITS,
    DROPPED,
    LIST_TRAITS,
    RARITY,
    TRAITS,
    UNCOUNTED,
    Column,
    WordCounts,
    list_traits,
    prefetch_words,
)
from samewise.model.encoder import cosine
from samewise.model.lexicon import VARIANT_BITS, Lexicon, Variants, why_variants
from samewise.model.respelling import POINTS_PER_NAT, Respelling, respelling_points
from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel, step
from samewise.runtime.instructions import copy_block, prefetch, prefetch_row
from samewise.text.letters import common_prefix, common_suffix, edit_distance, shared_bigrams, sound_of
from samewise.text.words import MAX_WORDS, Mark, words_of

# How alike the two sides of a link are. _VARIANT is the first of VARIANT_BITS.
(
    _REPEATED, _CROSSES, _COSINE, _EDITS, _SIMILARITY,
    _ONE_EDIT, _PREFIX, _IS_PREFIX, _SUFFIX, _SOUND,
    _IN_STEP_BEFORE, _IN_STEP_AFTER, _RESPELLING, _RESPELLING_A_LETTER, _VARIANT,
) = range(15)  # fmt: skip
# Where a link's word stands in its text, and in its part between commas or brackets.
(
    _IS_FIRST, _IS_LAST, _POSITION, _SPAN, _ATTACHED,
    _BRACKETED, _ORDINAL, _AFTER_A_PART, _UNLINKED_BEFORE, _DROPPED_BEFORE,
    _DIGITS_BEFORE, _UNLINKED_AFTER, _BEFORE_A_PART, _PART_LINKED, _PART_LENGTH, _PLACES,
) = range(16)  # fmt: skip
# Of a whole pair. The other traits of the list follow.
(
    _LIST_SIZE, _TEXT_COSINE, _LEFT_WORDS, _RIGHT_WORDS, _TEXT_SIMILARITY,
    _SAME_LETTERS, _TRUNCATED, _TEXT_PREFIX, _LEFT_COVERED, _RIGHT_COVERED,
    _LEFT_COVERED_IN_LIST, _RIGHT_COVERED_IN_LIST, _RIGHT_BIGRAMS, _LEFT_BIGRAMS,
) = range(14)  # fmt: skip

# A link's row: its kind, one-hot; how alike its two sides are; then for each side the word's traits and its place.
_LIKENESS = len(Kind)
_SIDES = _LIKENESS + _VARIANT + VARIANT_BITS
_TRAITS = len(TRAITS)
_SIDE = _TRAITS + _PLACES
_OWN = _SIDES + 2 * _SIDE
KIND_OF_LIST = LIST_TRAITS - 1
LINK_FEATURES = _OWN + KIND_OF_LIST
PAIR_FEATURES = _LEFT_BIGRAMS + LIST_TRAITS


class Features(NamedTuple):
    """Pair i has the links offsets[i]:offsets[i + 1]."""

    offsets: Array  # int64
    links: Array  # int8[links, LINK_FIELDS]
    roles: Array  # int16[links, 2]: of the main word on each side
    of_links: Array  # float32[links, LINK_FEATURES]
    of_pairs: Array  # float32[pairs, PAIR_FEATURES]

    @staticmethod
    def empty(pairs: int, links: int) -> "Features":
        return Features(
            np.zeros(pairs + 1, np.int64),
            np.empty((links, LINK_FIELDS), np.int8),
            np.empty((links, 2), np.int16),
            np.empty((links, LINK_FEATURES), np.float32),
            np.empty((pairs, PAIR_FEATURES), np.float32),
        )


class Setting(NamedTuple):
    """What is known beside the two texts."""

    variants: Variants
    respelling: Respelling
    of_list: Array  # the reference's `list_traits`; zeros if its other rows are to be ignored, as `compare` does

    @staticmethod
    def of(lexicon: Lexicon, counts: WordCounts = UNCOUNTED) -> "Setting":
        return Setting(lexicon.variants, lexicon.respelling, list_traits(counts, lexicon))


def describe_pairs(left: Column, left_rows: Array, right: Column, right_rows: Array, setting: Setting) -> Features:
    """Align left_rows[i] with right_rows[i]. `right` is the reference."""
    most = sum(
        int(np.minimum(words.offsets[rows + 1] - words.offsets[rows], MAX_WORDS).sum())
        for words, rows in ((left.words, left_rows), (right.words, right_rows))
    )
    out = Features.empty(len(left_rows), most)
    _describe_all(left, right, left_rows.astype(np.int64), right_rows.astype(np.int64), setting, scratch_pair(), out)
    used = out.offsets[-1]
    return Features(out.offsets, out.links[:used].astype(np.int32), out.roles[:used], out.of_links[:used], out.of_pairs)


@kernel
def _describe_all(
    left: Column, right: Column, left_rows: Array, right_rows: Array, setting: Setting, pair: Pair, out: Features
) -> None:
    describe_some(left, right, left_rows, right_rows, len(left_rows), setting, pair, out)


@step
def describe_some(
    left: Column,
    right: Column,
    left_rows: Array,
    right_rows: Array,
    pairs: int,
    setting: Setting,
    pair: Pair,
    out: Features,
) -> None:
    """The first `pairs` pairs."""
    listed = setting.of_list[0] > 0
    for at in range(pairs):
        for side in range(2):
            _prefetch_ahead(right if side else left, right_rows if side else left_rows, at, setting.variants)
        if at == 0 or left_rows[at] != left_rows[at - 1]:
            load(pair, 0, left, left_rows[at])
        load(pair, 1, right, right_rows[at])
        first = out.offsets[at]
        links = out.links[first:]
        count = align(pair, left.vectors, right.vectors, setting.variants, links)
        out.offsets[at + 1] = first + count
        for link in range(count):
            row = out.of_links[first + link]
            for feature in range(LINK_FEATURES):
                row[feature] = 0
            row[links[link, KIND]] = 1
            copy_block(setting.of_list[1:], row[_OWN:], KIND_OF_LIST)
            _describe_likeness(pair, links, link, left.vectors, right.vectors, setting, row[_LIKENESS:])
            for side in range(2):
                traits, roles = (right.traits, right.roles) if side else (left.traits, left.roles)
                out.roles[first + link, side] = 0
                if links[link, END + side] > 0:
                    word = _main_word(pair, links[link], side)
                    out.roles[first + link, side] = roles[pair.ids[side, word]]
                    _describe_side(pair, links, link, side, word, traits, row[_SIDES + side * _SIDE :])
                    for trait in range(COUNT, COUNT + 2):
                        row[_SIDES + side * _SIDE + trait] *= listed
        closeness = cosine(left.text_vectors[left_rows[at]], right.text_vectors[right_rows[at]])
        _describe_whole(pair, closeness, out.of_pairs[at])
        for side in range(2):
            _describe_coverage(pair, links, side, right.traits if side else left.traits, out.of_pairs[at])
            out.of_pairs[at, _LEFT_COVERED_IN_LIST + side] *= listed
        for trait in range(LIST_TRAITS):
            out.of_pairs[at, _LEFT_BIGRAMS + trait if trait else _LIST_SIZE] = setting.of_list[trait]


@step
def _prefetch_ahead(column: Column, rows: Array, at: int, variants: Variants) -> None:
    prefetch_words(column, rows, at)
    for word in words_of(column.words, rows[min(at + 1, len(rows) - 1)]):
        prefetch(variants.offsets, column.entries[word])
        prefetch(column.roles, word)
        prefetch_row(column.vectors, word)


@step
def _main_word(pair: Pair, link: Array, side: int) -> int:
    main = link[START + side]
    for word in range(main + 1, link[END + side]):
        if length_of(pair, side, word) > length_of(pair, side, main):
            main = word
    return main


@step
def _describe_likeness(
    pair: Pair, links: Array, at: int, left_vectors: Array, right_vectors: Array, setting: Setting, out: Array
) -> None:
    link = links[at]
    if link[KIND] >= Kind.LEFT_ONLY.value:  # A word that is only said again is not missed.
        side = link[KIND] - Kind.LEFT_ONLY.value
        for word in range(pair.counts[1 - side]):
            out[_REPEATED] = max(
                out[_REPEATED], int(pair.hashes[1 - side, word] == pair.hashes[side, link[START + side]])
            )
        return
    for word in range(link[START]):  # Does the link cross an earlier one?
        earlier = links[pair.link_of[0, word]]
        out[_CROSSES] = max(out[_CROSSES], int(earlier[START + 1] > link[START + 1]))
    for direction in range(2):  # Do both texts go on in step, before it and after it?
        i, j = (link[END], link[END + 1]) if direction else (link[START] - 1, link[START + 1] - 1)
        if 0 <= i < pair.counts[0] and 0 <= j < pair.counts[1] and pair.link_of[0, i] == pair.link_of[1, j]:
            out[_IN_STEP_BEFORE + direction] = links[pair.link_of[0, i], KIND] < Kind.CONFLICT.value
    if link[KIND] <= Kind.ACRONYM.value:
        return
    a, b = run_of(pair, 0, link[START], link[END]), run_of(pair, 1, link[START + 1], link[END + 1])
    i, j = _main_word(pair, link, 0), _main_word(pair, link, 1)
    shorter, longer, prefix = min(len(a), len(b)), max(len(a), len(b)), common_prefix(a, b)
    distance = edit_distance(a, b, pair.positions)
    sound_a, sound_b = sound_of(a, pair.sounds[0]), sound_of(b, pair.sounds[1])
    out[_COSINE] = cosine(left_vectors[pair.ids[0, i]], right_vectors[pair.ids[1, j]]) * 2
    out[_EDITS], out[_SIMILARITY], out[_ONE_EDIT] = min(distance, 6) / 3, 1 - distance / longer, distance == 1
    out[_PREFIX], out[_IS_PREFIX], out[_SUFFIX] = min(prefix, 6) / 4, prefix == shorter, common_suffix(a, b) / shorter
    out[_SOUND] = 1 - edit_distance(sound_a, sound_b, pair.positions) / max(len(sound_a), len(sound_b), 1)
    points = respelling_points(setting.respelling, a, pair.scripts[0, i], b, pair.scripts[1, j], pair.points)
    out[_RESPELLING], out[_RESPELLING_A_LETTER] = (
        min(max(points / (8 * POINTS_PER_NAT), -2), 2),
        points / (POINTS_PER_NAT * longer),
    )
    why = why_variants(setting.variants, pair.entries[0, i], pair.entries[1, j])
    for bit in range(VARIANT_BITS):
        out[_VARIANT + bit] = why >> bit & 1


@step
def _describe_side(pair: Pair, links: Array, at: int, side: int, word: int, traits: Array, out: Array) -> None:
    own = traits[pair.ids[side, word]]
    copy_block(own, out, _TRAITS)
    start, end, count = links[at, START + side], links[at, END + side], pair.counts[side]
    place, mark = out[_TRAITS:], pair.marks[side, start]
    place[_IS_FIRST], place[_IS_LAST], place[_POSITION], place[_SPAN] = (
        start == 0,
        end == count,
        min(start, 12) / 6,
        min(end - start - 1, 4) / 2,
    )
    place[_ATTACHED], place[_BRACKETED] = mark & Mark.ATTACHED.value > 0, mark & Mark.BRACKETED.value > 0
    place[_ORDINAL] = mark & Mark.ORDINAL.value > 0
    # The part between commas or brackets that holds the word. A whole part goes missing more easily than half of one.
    first = last = word
    while first > 0 and not _begins_a_part(pair, side, first):
        first -= 1
    while last + 1 < count and not _begins_a_part(pair, side, last + 1):
        last += 1
    linked = 0
    for each in range(first, last + 1):
        linked += links[pair.link_of[side, each], KIND] < Kind.CONFLICT.value
    place[_AFTER_A_PART], place[_BEFORE_A_PART], place[_PART_LINKED] = (
        first > 0,
        last + 1 < count,
        linked / (last + 1 - first),
    )
    place[_PART_LENGTH] = min(last - first, 6) / 3
    if start > 0:
        before = traits[pair.ids[side, start - 1]]
        place[_UNLINKED_BEFORE] = links[pair.link_of[side, start - 1], KIND] >= Kind.CONFLICT.value
        place[_DROPPED_BEFORE], place[_DIGITS_BEFORE] = before[DROPPED], before[DIGITS]
    if end < count:
        place[_UNLINKED_AFTER] = links[pair.link_of[side, end], KIND] >= Kind.CONFLICT.value


@step
def _begins_a_part(pair: Pair, side: int, word: int) -> bool:
    mark = pair.marks[side, word]
    return (mark & Mark.AFTER_COMMA.value) | ((mark ^ pair.marks[side, word - 1]) & Mark.BRACKETED.value) > 0


@step
def _describe_coverage(pair: Pair, links: Array, side: int, traits: Array, out: Array) -> None:
    """The share of a text that the other accounts for, weighing words by their rarity in the world and in the list."""
    for at, trait in ((_LEFT_COVERED + side, RARITY), (_LEFT_COVERED_IN_LIST + side, COUNT + 1)):
        linked, total = 0.0, 1e-6
        for word in range(pair.counts[side]):
            weight = traits[pair.ids[side, word], trait] ** 2
            linked = linked + weight * (links[pair.link_of[side, word], KIND] < Kind.CONFLICT.value)
            total = total + weight
        out[at] = 2 * linked / total


@step
def _describe_whole(pair: Pair, closeness: float, out: Array) -> None:
    """Ignoring spaces, which shows truncation, and names that their script writes as one word."""
    a, b = run_of(pair, 0, 0, pair.counts[0]), run_of(pair, 1, 0, pair.counts[1])
    prefix, shorter, longer = common_prefix(a, b), min(len(a), len(b)), max(len(a), len(b))
    out[_TEXT_COSINE], out[_LEFT_WORDS], out[_RIGHT_WORDS] = (
        closeness * 2,
        np.log(pair.counts[0]),
        np.log(pair.counts[1]),
    )
    out[_TEXT_SIMILARITY] = 2 * (1 - edit_distance(a, b, pair.positions) / longer)
    out[_SAME_LETTERS], out[_TRUNCATED], out[_TEXT_PREFIX] = prefix == longer, prefix == shorter, min(prefix, 24) / 12
    out[_RIGHT_BIGRAMS] = 2 * shared_bigrams(a, b, pair.positions) / len(b)
    out[_LEFT_BIGRAMS] = 2 * shared_bigrams(b, a, pair.positions) / len(a)
