"""What two records share of their runs of three letters, in whichever columns those stand.

That finds a model number inside a title, a name spelled by an email, and a value in the wrong column.
"""

from typing import NamedTuple

import numpy as np

from samewise.reference.cells import BLANK, Cells
from samewise.reference.kinds import Kind
from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel, step
from samewise.runtime.instructions import prefetch
from samewise.runtime.lookup import numbered
from samewise.text.trigrams import HAS_DIGIT, TRIGRAMS, flag_trigrams, scratch_flags
from samewise.text.words import Words

_IMAGINED_ROWS = 5  # In a tiny table, being shared must not make a trigram look common.
_LEFT, _RIGHT, _IN_CELL, _COUNTED = 1, 2, 4, 8  # as flags
_ONE_IF = np.array([0, 1, 1], np.float32)


class RowTrigrams(NamedTuple):
    """Cell i, counted along the rows, has the distinct trigrams values[offsets[i]:offsets[i + 1]]."""

    offsets: Array  # int64
    values: Array  # uint16
    counted: Array  # uint8, beside them: 0 for a repeat within the row or in prose, else 1, or with a digit 2

    @staticmethod
    def of(cells: Cells, rows: Array, kinds: Array) -> "RowTrigrams":
        places, spelled = cells.places[rows], (cells.hashes[rows] != BLANK) & (kinds < Kind.DATE)
        # The cells of each kind are gathered first, since the kernel would wait for each from memory in turn.
        pools, room = [], 1
        for pool, its in (
            (cells.texts, spelled & (kinds <= Kind.PROSE)),
            (cells.codes, spelled & (kinds > Kind.PROSE)),
        ):
            pools.append(words := pool.take(places[its]))
            room += int((pool.vocabulary.offsets[words.ids + 1] - pool.vocabulary.offsets[words.ids]).sum())
        out = RowTrigrams(np.zeros(spelled.size + 1, np.int64), np.empty(room, np.uint16), np.empty(room, np.uint8))
        _list(pools[0], pools[1], spelled, kinds, HAS_DIGIT, scratch_flags()[0], out)
        return out

    def weights(self, rows: int) -> Array:
        """The inverse frequency of each trigram, among so many."""
        counts = np.bincount(self.values[: self.offsets[-1]], minlength=TRIGRAMS)
        inverse = np.log((rows + 10 * _IMAGINED_ROWS) / (np.minimum(counts, rows) + _IMAGINED_ROWS))
        return ((inverse / np.log(rows / _IMAGINED_ROWS + 10)) ** 2).astype(np.float32)


class Overlaps(NamedTuple):
    """Sums of the weights of trigrams. A side is 0 for the left record, and a find is 1 if the other record has it."""

    of_cells: Array  # float32[pairs, columns, side, find]
    of_rows: Array  # float32[pairs, side, with a digit, find]: each trigram once, and none that only prose has


def overlaps_of(left: Cells, right: Cells, queries: Array, values: Array, kinds: Array, weights: Array) -> Overlaps:
    out = Overlaps(*(np.empty((len(queries), size, 2, 2), np.float32) for size in (len(kinds), 2)))
    (first_queries, ours), (first_values, theirs) = numbered(queries), numbered(values)
    sides = RowTrigrams.of(left, queries[first_queries], kinds), RowTrigrams.of(right, values[first_values], kinds)
    _overlaps(*sides, ours, theirs, weights, scratch_flags()[0], out)
    return out


@kernel
def _list(
    texts: Words, codes: Words, spelled: Array, kinds: Array, digits: Array, flags: Array, out: RowTrigrams
) -> None:
    size = text = code = 0
    for row in range(len(spelled)):
        for column, kind in enumerate(kinds):
            start, is_text = size, kind <= Kind.PROSE.value
            if spelled[row, column]:
                words = texts if is_text else codes
                size += flag_trigrams(words, text if is_text else code, flags, _IN_CELL, out.values[size:])
                text, code = text + is_text, code + (not is_text)
            short = _COUNTED * (kind != Kind.PROSE.value)
            for at in range(start, size):
                trigram = out.values[np.uint64(at)]
                out.counted[np.uint64(at)] = (short & ~flags[trigram] != 0) * (1 + digits[trigram])
                flags[trigram] = flags[trigram] & _COUNTED | short
            out.offsets[row * len(kinds) + column + 1] = size
        for trigram in out.values[out.offsets[row * len(kinds)] : size]:
            flags[trigram] = 0


@kernel
def _overlaps(
    left: RowTrigrams, right: RowTrigrams, queries: Array, values: Array, weights: Array, flags: Array, out: Overlaps
) -> None:
    columns = out.of_cells.shape[1]
    for at in range(len(queries)):
        ours, theirs = queries[at] * columns, values[at] * columns
        ahead = right.offsets[values[min(at + 1, len(values) - 1)] * columns]
        for line in range(3):
            prefetch(right.values, ahead + 32 * line)
            prefetch(right.counted, ahead + 64 * line)
        if at == 0 or queries[at] != queries[at - 1]:
            _flag(left, ours, columns, flags, 0, _LEFT)
        _flag(right, theirs, columns, flags, _LEFT, _RIGHT)
        _add_up(left, ours, weights, flags, _RIGHT, out.of_cells[at, :, 0], out.of_rows[at, 0])
        _add_up(right, theirs, weights, flags, _LEFT, out.of_cells[at, :, 1], out.of_rows[at, 1])
        _flag(right, theirs, columns, flags, _LEFT, 0)
        if at + 1 == len(queries) or queries[at] != queries[at + 1]:
            _flag(left, ours, columns, flags, 0, 0)


@step
def _flag(trigrams: RowTrigrams, first: int, cells: int, flags: Array, kept: int, added: int) -> None:
    for trigram in trigrams.values[trigrams.offsets[first] : trigrams.offsets[first + cells]]:
        flags[trigram] = flags[trigram] & kept | added


@step
def _add_up(
    trigrams: RowTrigrams, first: int, weights: Array, flags: Array, other: int, of_cells: Array, of_row: Array
) -> None:
    new = new_shared = numbers = numbers_shared = np.float32(0)
    for column in range(len(of_cells)):
        whole = shared = np.float32(0)
        for at in range(trigrams.offsets[first + column], trigrams.offsets[first + column + 1]):
            trigram, counted = trigrams.values[np.uint64(at)], trigrams.counted[np.uint64(at)]
            weight, is_new, is_number = weights[trigram], _ONE_IF[counted], _ONE_IF[counted >> 1]
            found = weight * _ONE_IF[flags[trigram] & other]
            whole, new, numbers = whole + weight, new + weight * is_new, numbers + weight * is_number
            shared, new_shared, numbers_shared = (
                shared + found,
                new_shared + found * is_new,
                numbers_shared + found * is_number,
            )
        of_cells[column, 0], of_cells[column, 1] = whole - shared, shared
    of_row[0, 0], of_row[0, 1] = (
        max(new - new_shared - numbers + numbers_shared, 0),
        max(new_shared - numbers_shared, 0),
    )
    of_row[1, 0], of_row[1, 1] = numbers - numbers_shared, numbers_shared
