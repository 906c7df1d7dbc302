"""A column of text with all that the model has to say about each of its words."""

from typing import NamedTuple

import numpy as np

from samewise.model.encoder import DIMENSIONS, WordEncoder, sum_words
from samewise.model.lexicon import KINDS_OF_TEXT, PER_NAT, PROFILE, SAMPLE_WORDS, Lexicon
from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel, step
from samewise.runtime.instructions import prefetch, prefetch_row
from samewise.runtime.lookup import find_sorted
from samewise.runtime.threads import map_chunks
from samewise.text.numbers import number_values
from samewise.text.spelling import Script
from samewise.text.units import units_of
from samewise.text.words import DIGIT, Vocabulary, Words, prefetch_text, words_of

# In a shorter list, how often a word occurs says nothing, and only its rarity in the world counts.
FEWEST_TO_COUNT = 30
_ENCODED_AT_ONCE = 1024

TRAITS = (
    *PROFILE,
    "rarity",
    "gate",
    "length",
    "digits",
    "number_word",
    "foreign",
    "one_letter",
    "count",
    "list_rarity",
)
DROPPED = TRAITS.index("dropped")
RARITY, _GATE, _LENGTH, DIGITS, _NUMBER_WORD, _FOREIGN, _ONE_LETTER, COUNT = range(len(PROFILE), len(TRAITS) - 1)
LIST_TRAITS = KINDS_OF_TEXT + 2
NATS_PER_UNIT = 8  # Logarithms are divided by this, to keep the scorer's inputs near 1.
_RAREST = np.float32(np.log(SAMPLE_WORDS) / NATS_PER_UNIT)


class WordCounts(NamedTuple):
    """How often each word occurs in a list of texts."""

    hashes: Array  # sorted uint64
    counts: Array  # int64
    texts: int

    @staticmethod
    def of(words: Words) -> "WordCounts":
        words = words.compact()
        return WordCounts(words.vocabulary.hashes, np.bincount(words.ids), len(words.offsets) - 1)

    def plus(self, other: "WordCounts", times: int = 1) -> "WordCounts":
        found = find_sorted(self.hashes, other.hashes)
        counts, new = self.counts.copy(), found < 0
        counts[found[~new]] += times * other.counts[~new]
        at = np.searchsorted(self.hashes, other.hashes[new])
        hashes, counts = np.insert(self.hashes, at, other.hashes[new]), np.insert(counts, at, other.counts[new])
        return WordCounts(hashes, counts, self.texts + times * other.texts)


UNCOUNTED = WordCounts(np.empty(0, np.uint64), np.empty(0, np.int64), 0)  # for texts that are not one list


def list_traits(counts: WordCounts, lexicon: Lexicon) -> Array:
    """What kind of list this is: its size, its words' shares in each kind of text, and how many a text has.

    Two letters' difference is a respelling in a list of towns, and another brand in a list of firms.
    """
    traits = np.zeros(LIST_TRAITS, np.float32)
    if counts.texts >= FEWEST_TO_COUNT:
        uses = np.expm1(lexicon.profiles[lexicon.entries(counts.hashes), :KINDS_OF_TEXT] / np.float32(PER_NAT))
        votes = counts.counts / (uses.sum(axis=1) + 1) @ uses
        shares, length = 2 * votes / (votes.sum() + 1), np.log(counts.counts.sum() / counts.texts)
        traits[:] = np.log1p(counts.texts) / NATS_PER_UNIT, *shares, length
    return traits


class Column(NamedTuple):
    words: Words
    list_size: int  # how many texts its words were counted in, or 0
    text_vectors: Array  # int8[texts, DIMENSIONS]
    # The rest has a row for each word of the vocabulary.
    vectors: Array  # int8[words, DIMENSIONS]
    gates: Array  # float32
    numbers: Array  # int64
    entries: Array  # int32, in the lexicon
    roles: Array  # int16
    traits: Array  # float32[words, len(TRAITS)]
    units: Array  # see `units_of`

    def with_texts(self, words: Words) -> "Column":
        """Other texts over the same vocabulary, which must not have been counted in a list."""
        text_vectors = np.empty((len(words.offsets) - 1, DIMENSIONS), np.int8)
        sum_words(words, self.vectors, self.gates, slice(0, len(text_vectors)), text_vectors)
        return self._replace(words=words, text_vectors=text_vectors)


@step
def prefetch_words(column: Column, rows: Array, at: int) -> None:
    """For a loop that is now at rows[at]."""
    last, words = len(rows) - 1, column.words
    prefetch_text(words, rows, at)
    for word in words_of(words, rows[min(at + 2, last)]):
        prefetch(words.vocabulary.hashes, word)
        prefetch(words.vocabulary.scripts, word)
        prefetch(column.numbers, word)
        prefetch(column.entries, word)
        prefetch(column.units, 2 * word)
        prefetch_row(column.traits, word)
    prefetch_row(column.text_vectors, rows[min(at + 1, last)])


def encode_column(
    words: Words,
    encoder: WordEncoder,
    lexicon: Lexicon,
    counts: WordCounts = UNCOUNTED,
    known: Column | None = None,
    threads: int | None = 1,
) -> Column:
    """Only the words that `known` lacks go through the encoder. Its own words must be compact."""
    vocabulary, size = words.vocabulary, counts.texts if counts.texts >= FEWEST_TO_COUNT else 0
    vectors, gates = _word_vectors(vocabulary, encoder, known, threads)
    numbers, entries = number_values(vocabulary), lexicon.entries(vocabulary.hashes)
    found = find_sorted(counts.hashes[: len(counts.hashes) * bool(size)], vocabulary.hashes)
    traits, weights = np.zeros((len(gates), len(TRAITS)), np.float32), gates.copy()
    _write_traits(vocabulary, lexicon.profiles, entries, numbers, counts.counts, found, size, traits, weights)
    text_vectors = np.empty((len(words.offsets) - 1, DIMENSIONS), np.int8)
    map_chunks(
        lambda rows: sum_words(words, vectors, weights, rows, text_vectors),
        len(text_vectors),
        size=16_384,
        threads=threads,
    )
    return Column(
        words,
        size,
        text_vectors,
        vectors,
        gates,
        numbers,
        entries,
        lexicon.roles[entries],
        traits,
        units_of(vocabulary),
    )


def _word_vectors(
    vocabulary: Vocabulary, encoder: WordEncoder, known: Column | None, threads: int | None
) -> tuple[Array, Array]:
    count = len(vocabulary.hashes)
    if known is None or not len(known.gates):
        vectors, gates, new = np.empty((count, DIMENSIONS), np.int8), np.empty(count, np.float32), np.arange(count)
    else:
        found = find_sorted(known.words.vocabulary.hashes, vocabulary.hashes)
        vectors, gates, new = known.vectors[found], known.gates[found], (found < 0).nonzero()[0]

    def encode(chunk: slice) -> None:
        vectors[new[chunk]], gates[new[chunk]] = encoder.encode(vocabulary.take(new[chunk]))

    if len(new) > _ENCODED_AT_ONCE:
        map_chunks(encode, len(new), size=_ENCODED_AT_ONCE, threads=threads)
    elif len(new):  # The few words of a single query must not pay for a pool.
        encode(slice(None))
    return vectors, gates


@kernel
def _write_traits(
    vocabulary: Vocabulary, profiles: Array, entries: Array, numbers: Array, counts: Array, found: Array, size: int,
    traits: Array, weights: Array,
) -> None:  # fmt: skip
    """`found` are the words' places in `counts`. `weights` come as gates, and leave as shares of a text's vector."""
    one, of_list = np.float32(1), np.float32(np.log1p(size) / NATS_PER_UNIT)
    for word in range(len(traits)):
        out, profile, commonest = traits[word], profiles[entries[word]], np.float32(0)
        start = vocabulary.offsets[word]
        length, digits = np.float32(vocabulary.offsets[word + 1] - start), vocabulary.letters[start] >= DIGIT
        for at in range(len(PROFILE)):
            out[at] = profile[at] * np.float32(1 / (PER_NAT * NATS_PER_UNIT))
            commonest = max(commonest, out[at]) if at < KINDS_OF_TEXT else commonest
        out[RARITY], out[_GATE] = _RAREST - commonest, np.log(one + weights[word])
        out[_LENGTH], out[DIGITS], out[_NUMBER_WORD] = np.log(length) / 2, digits, numbers[word] >= 0 and not digits
        out[_FOREIGN], out[_ONE_LETTER] = vocabulary.scripts[word] != Script.LATIN.value, length == 1
        if size:
            out[COUNT] = np.log(one + np.float32(counts[found[word]] if found[word] >= 0 else 0)) / NATS_PER_UNIT
            out[COUNT + 1] = of_list - out[COUNT]
            # A word that much of this list has says little in a text's vector, however rare it is elsewhere.
            weights[word] *= min(max(out[COUNT + 1], 0) + 0.5 / NATS_PER_UNIT, 1)
