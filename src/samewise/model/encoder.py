"""The character CNN that turns a word into a vector, and a text into the weighted sum of its words' vectors.

Every weight is a small integer. That keeps the tables in the processor's cache, and makes each sum exact, so a word's
vector does not depend on which other words it was encoded with.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel, step
from samewise.runtime.instructions import prefetch, prefetch_row
from samewise.runtime.lookup import find_sorted
from samewise.runtime.products import LOWEST_INTEGER
from samewise.runtime.sparse_products import Rows, multiply_sparse
from samewise.text.spelling import Script
from samewise.text.words import ALPHABET, DIGIT, Vocabulary, Words, letters_of, words_of

WINDOW = 4
DIMENSIONS = 128
# A unit vector is stored as int8, multiplied by this. Hardly any of its values reaches 127 / 320.
UNIT = 320

# Each script has letters of its own: an "h" spelled from Hebrew says other things than a Latin one.
_FIRST_DIGIT = len(Script) * DIGIT
_EDGE = _FIRST_DIGIT + len(ALPHABET) - DIGIT
SYMBOLS = _EDGE + 1


@dataclass(frozen=True)
class WordEncoder:
    """Each word gets DIMENSIONS values and one gate, which lets "Inc" and "Mr" weigh little."""

    filters: Array  # int8[WINDOW, SYMBOLS, filters]: a convolution over one-hot symbols is a sum of these rows
    projection: Array  # int8[filters, DIMENSIONS + 1]
    projection_scales: Array  # float32[DIMENSIONS + 1]
    bias: Array  # float32[DIMENSIONS + 1]
    frequent: Array  # sorted uint64 hashes of the words that have a correction
    corrections: Array  # int8[len(frequent), DIMENSIONS + 1]: what letters cannot tell, such as Bill for William
    correction_scales: Array  # float32[len(frequent)]

    @cached_property
    def _network(self) -> "_Network":
        scales = self.projection_scales, self.bias, self.corrections, self.correction_scales
        return _Network(self.filters, Rows.of(self.projection), *scales)

    def encode(self, vocabulary: Vocabulary) -> tuple[Array, Array]:
        """The words' unit vectors as int8[words, DIMENSIONS], and their gates as float32."""
        count, network = len(vocabulary.hashes), self._network
        pooled, sums = np.empty((1, len(self.projection)), np.int16), np.empty_like(network.projection.bias)
        scratch = pooled, pooled.view(np.int32), sums, np.empty(DIMENSIONS + 1, np.float32)
        vectors, gates = np.empty((count, DIMENSIONS), np.int8), np.empty(count, np.float32)
        known = find_sorted(self.frequent, vocabulary.hashes)
        _encode(*symbols_of(vocabulary), known, network, *scratch, vectors, gates)
        return vectors, gates


class _Network(NamedTuple):
    filters: Array
    projection: Rows
    scales: Array
    bias: Array
    corrections: Array
    correction_scales: Array


def symbols_of(vocabulary: Vocabulary) -> tuple[Array, Array]:
    """Each word's symbols between two edge symbols on either side, flat, with their offsets."""
    count = len(vocabulary.hashes)
    symbols, offsets = np.full(len(vocabulary.letters) + 4 * count, _EDGE, np.uint8), np.zeros(count + 1, np.int64)
    _write_symbols(vocabulary, symbols, offsets)
    return symbols[: offsets[-1]], offsets


def quantise(vectors: Array) -> Array:
    """Rows of any length as int8 unit vectors."""
    out = np.empty(vectors.shape, np.int8)
    _quantise_rows(np.ascontiguousarray(vectors, np.float32), out)
    return out


def sum_words(words: Words, vectors: Array, gates: Array, rows: slice, out: Array) -> None:
    """Write the int8 unit vectors of some of the texts into `out[rows]`."""
    _sum_words(words, vectors, gates, rows.start, rows.stop, np.empty(DIMENSIONS, np.float32), out)


@step
def cosine(a: Array, b: Array) -> float:
    """Of two int8 unit vectors of DIMENSIONS values."""
    total = np.int32(0)
    for at in range(DIMENSIONS):
        total = np.int32(total + np.int32(np.int32(a[at]) * np.int32(b[at])))
    return total * (1 / UNIT**2)


@kernel
def _write_symbols(vocabulary: Vocabulary, symbols: Array, offsets: Array) -> None:
    for word in range(len(offsets) - 1):
        letters = letters_of(vocabulary, word)
        for at in range(len(letters)):
            first_of_kind = vocabulary.scripts[word] * DIGIT if letters[at] < DIGIT else _FIRST_DIGIT - DIGIT
            symbols[offsets[word] + 2 + at] = first_of_kind + letters[at]
        offsets[word + 1] = offsets[word] + len(letters) + 4


@kernel
def _encode(
    symbols: Array, offsets: Array, known: Array, network: _Network, pooled: Array, paired: Array, sums: Array,
    values: Array, vectors: Array, gates: Array,
) -> None:  # fmt: skip
    """Convolve, pool, project and correct. `paired` is a view of the scratch space `pooled`."""
    filters, best, scales, bias = network.filters, pooled[0], network.scales, network.bias
    for word in range(len(gates)):
        best[:] = 0  # Starting from zero applies the ReLU.
        for at in range(offsets[word], offsets[word + 1] - WINDOW + 1):
            a, b = filters[0, symbols[at]], filters[1, symbols[at + 1]]
            c, d = filters[2, symbols[at + 2]], filters[3, symbols[at + 3]]
            for i in range(len(best)):
                best[i] = max(best[i], np.int16(a[i] + b[i] + c[i] + d[i]))
        multiply_sparse(paired, network.projection.weights, network.projection.bias, LOWEST_INTEGER, sums)
        for i in range(len(values)):
            values[i] = np.float32(sums[0, i]) * scales[i] + bias[i]
        if known[word] >= 0:
            correction, scale = network.corrections[known[word]], network.correction_scales[known[word]]
            for i in range(len(values)):
                values[i] += np.float32(correction[i]) * scale
        _quantise(values[:DIMENSIONS], vectors[word])
        gates[word] = max(values[-1], 0) + np.log1p(np.exp(-abs(values[-1])))


@step
def _quantise(vector: Array, out: Array) -> None:
    squares = np.float32(1e-12)
    for at in range(len(vector)):
        squares += vector[at] * vector[at]
    scale = np.float32(UNIT) / np.sqrt(squares)
    for at in range(len(vector)):
        out[at] = np.int32(min(max(np.rint(vector[at] * scale), np.float32(-127)), np.float32(127)))


@kernel
def _quantise_rows(vectors: Array, out: Array) -> None:
    for row in range(len(vectors)):
        _quantise(vectors[row], out[row])


@kernel
def _sum_words(words: Words, vectors: Array, gates: Array, start: int, stop: int, total: Array, out: Array) -> None:
    for row in range(start, stop):
        for word in words_of(words, min(row + 4, stop - 1)):
            prefetch(gates, word)
            prefetch_row(vectors, word)
        total[:] = 0
        for word in words_of(words, row):
            vector, gate = vectors[word], gates[word]
            for at in range(DIMENSIONS):
                total[at] += gate * np.float32(vector[at])
        _quantise(total, out[row])
