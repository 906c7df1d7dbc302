"""How alike two records are in each column, on one scale for every kind: from 0, nothing in common, to SAME."""

from typing import NamedTuple

import numpy as np

from samewise.blocking.candidates import Candidates
from samewise.model.column import UNCOUNTED, Column
from samewise.model.encoder import cosine
from samewise.model.word_model import WordModel
from samewise.reference.cells import BLANK, Cells
from samewise.reference.kinds import Kind
from samewise.runtime.arrays import Array, pair_keys
from samewise.runtime.compiled import kernel, step
from samewise.runtime.instructions import prefetch, prefetch_row
from samewise.runtime.lookup import find_sorted, numbered
from samewise.scoring.names import score_alone
from samewise.scoring.records.levels import (
    SAME,
    UNKNOWN,
    amount_level,
    code_level,
    date_level,
    point_level,
    share_of_days,
)
from samewise.scoring.records.overlap import overlaps_of
from samewise.text.letters import distance_scratch
from samewise.text.trigrams import overlaps
from samewise.text.words import Words, letters_of, prefetch_text, words_of

_TO_BE_ALIGNED = -2

# The model's evidence, and the share of trigrams, that each of the levels 0 to 6 stands for.
_EVIDENCE = [-11.0, -8.0, -5.5, -3.0, -0.5, 2.0, 4.5]
_OVERLAP = [0.1, 0.22, 0.35, 0.5, 0.65, 0.8, 0.95]
_HOPELESS_COSINE = 0.35
_TELLING_STRAY = 1.5  # as a sum of the weights of trigrams, of which the rarest has 1
_ANY_COLUMN = -1  # as a source


class Frequencies(NamedTuple):
    """Of the reference. Only values that several records have are listed, each column's apart."""

    values: tuple[Array, ...]  # sorted hashes
    copies: tuple[Array, ...]
    trigram_weights: Array  # among the cells of text
    row_weights: Array  # the same among whole rows
    size: int

    def of_values(self, hashes: Array) -> Array:
        copies = np.ones(hashes.shape, np.float32)
        for column, (values, counts) in enumerate(zip(self.values, self.copies, strict=True)):
            found = find_sorted(values, hashes[:, column])
            copies[found >= 0, column] = counts[found[found >= 0]]
        return copies


class Records(NamedTuple):
    hashes: Array  # see Cells
    places: Array
    texts: Column  # without its `text_vectors`, which would be the largest part, and are quick to add up when needed
    codes: Words
    copies: Array  # float32, beside the hashes: how many of the reference's values have that value

    @staticmethod
    def of(
        cells: Cells, model: WordModel, known: Column | None, frequencies: Frequencies, threads: int | None
    ) -> "Records":
        """`known` only saves encoding its words again."""
        words = cells.texts
        column = model.encode_words(words._replace(offsets=words.offsets[:1]), UNCOUNTED, known, threads)
        return Records(
            cells.hashes, cells.places, column._replace(words=words), cells.codes, frequencies.of_values(cells.hashes)
        )

    @property
    def cells(self) -> Cells:
        return Cells(self.hashes, self.places, self.texts.words, self.codes)


class ComparisonVectors(NamedTuple):
    """A row for each pair, and a column for each of the records'."""

    levels: Array  # float32
    copies: Array  # of the commoner of the two values
    rarer_copies: Array
    sources: Array  # int32: the left column that was compared, which is another if two values had changed places
    ours: Array  # the hash of the left value
    keys: Array  # uint64: the same for any two cells with these two values, either way round
    cell_overlaps: Array  # see Overlaps, like the next
    row_overlaps: Array

    def take(self, pairs: Array) -> "ComparisonVectors":
        return ComparisonVectors._make(field.take(pairs, axis=0) for field in self)

    def with_synonyms(self, synonyms: Array) -> "ComparisonVectors":
        """`synonyms` are the sorted keys of values that stand for each other."""
        if not len(synonyms):
            return self
        known = find_sorted(synonyms, self.keys.ravel()).reshape(self.keys.shape) >= 0
        return self._replace(levels=np.where(known & (self.levels >= 0), np.float32(SAME), self.levels))

    def without(self, columns: Array) -> "ComparisonVectors":
        """As if the columns that this mask marks were blank."""
        return self._replace(levels=np.where(columns, np.float32(UNKNOWN), self.levels)) if columns.any() else self


def compare_records(
    model: WordModel, kinds: Array, frequencies: Frequencies, left: Records, right: Records, pairs: Candidates
) -> ComparisonVectors:
    shape = len(pairs.query), len(kinds)
    fields = (np.empty(shape, each) for each in (*[np.float32] * 3, np.int32, np.uint64, np.uint64))
    overlaps = overlaps_of(left.cells, right.cells, *_positions(pairs), kinds, frequencies.row_weights)
    out = ComparisonVectors._make([*fields, *overlaps])
    ours, theirs = [
        _Side(each.hashes, each.hashes.view(np.float64), each.places, each.codes, each.copies) for each in (left, right)
    ]
    _compare(kinds, frequencies.size, ours, theirs, *_positions(pairs), distance_scratch(), out)
    pair, column = np.nonzero(out.levels == _TO_BE_ALIGNED)
    a, b = left.places[pairs.query[pair], out.sources[pair, column]], right.places[pairs.value[pair], column]
    prose = kinds[column] == Kind.PROSE
    first, which = numbered(pair_keys(a, b) << 1 | prose)
    (our_texts, a), (their_texts, b) = _cells_in_use(left.texts, a[first]), _cells_in_use(right.texts, b[first])
    levels = _text_levels(model, frequencies.trigram_weights, our_texts, their_texts, Candidates(a, b), prose[first])
    out.levels[pair, column] = levels[which]
    _find_strays(kinds, out)
    return out


def _cells_in_use(texts: Column, places: Array) -> tuple[Column, Array]:
    first, which = numbered(places)
    return texts.with_texts(texts.words.take(places[first])), which.astype(np.int64)


@kernel
def _find_strays(kinds: Array, out: ComparisonVectors) -> None:
    """A code that the other record has within another cell, as a title has a model number, is close."""
    for pair in range(len(out.levels)):
        for column, kind in enumerate(kinds):
            if kind == Kind.CODE.value and out.levels[pair, column] < 3:
                for side in range(2):
                    lacking, found = out.cell_overlaps[pair, column, side, 0], out.cell_overlaps[pair, column, side, 1]
                    if found > _TELLING_STRAY and found > 5 * lacking:
                        out.levels[pair, column], out.sources[pair, column] = SAME - 1, _ANY_COLUMN


def _text_levels(
    model: WordModel, weights: Array, left: Column, right: Column, pairs: Candidates, prose: Array
) -> Array:
    """The model knows short names best. The longer a text, the more its share of rare trigrams counts instead."""
    levels = np.interp(overlaps(left.words, pairs.query, right.words, pairs.value, weights), _OVERLAP, range(SAME))
    glance = _Glance(*(np.empty(len(levels), kind) for kind in (np.float32, np.float32, bool)))
    _glance(left, right, *_positions(pairs), glance)
    hopeful = np.flatnonzero(~prose & ((levels > 0) | (glance.cosines > _HOPELESS_COSINE)))
    learned = np.interp(score_alone(model, left, right, pairs.take(hopeful)), _EVIDENCE, range(SAME))
    shared, words = levels[hopeful], glance.words[hopeful]
    trust = np.where(learned < shared, np.interp(words, [3, 8], [1, 0.3]), np.interp(words, [3, 8], [0.8, 0.3]))
    # Fund II and Fund III are two things, however much else they share.
    siblings = glance.other_numbers[hopeful] & (learned < 4) & (words <= 5)
    levels[hopeful] = np.minimum(shared + trust * (learned - shared), np.where(siblings, 1, SAME))
    return levels


def _positions(pairs: Candidates) -> tuple[Array, Array]:
    return np.ascontiguousarray(pairs.query, np.int64), np.ascontiguousarray(pairs.value, np.int64)


class _Glance(NamedTuple):
    cosines: Array
    words: Array  # the mean of the two texts'
    other_numbers: Array  # whether they have as many numbers, but not the same ones


class _Side(NamedTuple):
    hashes: Array
    amounts: Array
    places: Array
    codes: Words
    copies: Array


@kernel
def _glance(left: Column, right: Column, queries: Array, values: Array, out: _Glance) -> None:
    for at in range(len(queries)):
        i, j, count, total = queries[at], values[at], 0, 0
        prefetch_text(right.words, values, at)
        prefetch_row(right.text_vectors, values[min(at + 4, len(values) - 1)])
        ours, theirs = words_of(left.words, i), words_of(right.words, j)
        for word in ours:
            count, total = count + (left.numbers[word] >= 0), total + left.numbers[word] + 1
        for word in theirs:
            count, total = count - (right.numbers[word] >= 0), total - right.numbers[word] - 1
        out.cosines[at] = cosine(left.text_vectors[i], right.text_vectors[j])
        out.words[at], out.other_numbers[at] = (len(ours) + len(theirs)) / 2, count == 0 and total != 0


@kernel
def _compare(
    kinds: Array,
    size: int,
    left: _Side,
    right: _Side,
    queries: Array,
    values: Array,
    scratch: Array,
    out: ComparisonVectors,
) -> None:
    for at in range(len(queries)):
        i, j, sources = queries[at], values[at], out.sources[at]
        _prefetch_records(kinds, right, values, at)
        _put_back(kinds, left.hashes[i], right.hashes[j], sources)
        for column, source in enumerate(sources):
            a, b, level, share = left.hashes[i, source], right.hashes[j, column], float(_TO_BE_ALIGNED), 0.0
            if a == BLANK or b == BLANK:
                level = UNKNOWN
            elif a == b and kinds[column] != Kind.DATE.value:
                level = SAME
            elif kinds[column] > Kind.AMOUNT.value:
                level = point_level(np.int64(a), np.int64(b))
            elif kinds[column] == Kind.AMOUNT.value:
                level = amount_level(left.amounts[i, source], right.amounts[j, column])
            elif kinds[column] > Kind.PROSE.value:
                x, y = left.places[i, source], right.places[j, column]
                level, share = _best_values(left.codes, x, right.codes, y, kinds[column], scratch)
            ours, theirs = left.copies[i, source] if a != b else right.copies[j, column], right.copies[j, column]
            out.levels[at, column], out.ours[at, column], out.keys[at, column] = level, a, a + b
            out.copies[at, column], out.rarer_copies[at, column] = max(ours, theirs, share * size), min(ours, theirs)


@step
def _prefetch_records(kinds: Array, side: _Side, rows: Array, at: int) -> None:
    """For a loop that is now at rows[at]. Each of these loads needs the one before it, so each starts earlier."""
    last, codes = len(rows) - 1, side.codes
    prefetch_row(side.hashes, rows[min(at + 5, last)])
    prefetch_row(side.places, rows[min(at + 5, last)])
    prefetch_row(side.copies, rows[min(at + 5, last)])
    for column, kind in enumerate(kinds):
        if Kind.PROSE.value < kind < Kind.AMOUNT.value:
            prefetch(codes.offsets, side.places[rows[min(at + 4, last)], column])
            prefetch(codes.ids, codes.offsets[side.places[rows[min(at + 3, last)], column]])
            for word in words_of(codes, side.places[rows[min(at + 2, last)], column]):
                prefetch(codes.vocabulary.offsets, word)
                prefetch(codes.vocabulary.hashes, word)
            for word in words_of(codes, side.places[rows[min(at + 1, last)], column]):
                prefetch(codes.vocabulary.letters, codes.vocabulary.offsets[word])


@step
def _best_values(left: Words, i: int, right: Words, j: int, kind: int, scratch: Array) -> tuple[float, float]:
    """The level of the likest two of the cells' values; and for vague dates, how many others they would fit."""
    best, share = -1.0, 0.0
    for a in words_of(left, i):
        for b in words_of(right, j):
            x, y, fits = letters_of(left.vocabulary, a), letters_of(right.vocabulary, b), 0.0
            if kind == Kind.DATE.value:
                fits = max(share_of_days(x) * len(words_of(left, i)), share_of_days(y) * len(words_of(right, j)))
            if left.vocabulary.hashes[a] == right.vocabulary.hashes[b]:
                level = float(SAME)
            else:
                level = date_level(x, y, scratch) if kind == Kind.DATE.value else code_level(x, y, kind, scratch)
            if level > best or (level == best and fits < share):
                best, share = level, fits
    return max(best, 0.0), share


@step
def _put_back(kinds: Array, left: Array, right: Array, sources: Array) -> None:
    """Swap two left values of one kind, where neither agrees in its own column and one does in the other."""
    for column in range(len(kinds)):
        sources[column] = column
    for a in range(len(kinds)):
        if right[a] == BLANK or left[sources[a]] == right[a] or kinds[a] >= Kind.DATE.value:
            continue
        for b in range(len(kinds)):
            if kinds[b] == kinds[a] and left[sources[b]] == right[a] and left[sources[b]] != right[b]:
                sources[a], sources[b] = sources[b], sources[a]
                break
