"""The distinct values of a reference. Rows whose cleaned text is the same are one value, and are matched once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from samewise.reference.texts import Texts, distinct_texts
from samewise.runtime.arrays import Array, offsets_of, run_of_each, take_runs
from samewise.runtime.lookup import find_sorted
from samewise.runtime.threads import even_size, map_chunks
from samewise.text.missing import is_missing
from samewise.text.splitting import split
from samewise.text.words import Words

_CLEANED_AT_ONCE = 16_384


class Cleaned(NamedTuple):
    words: Words  # what each row is blocked by
    signatures: Array  # uint64: the same for the rows of one value
    missing: Array

    @staticmethod
    def of(texts: pl.Series) -> "Cleaned":
        words = split(listed := texts.to_list())
        signatures = words.signatures()
        return Cleaned(words, signatures, is_missing(listed, signatures))


def missing_values(texts: pl.Series) -> Array:
    return text_signatures(texts) == 0


def text_signatures(texts: pl.Series) -> Array:
    """The same for texts of the same words, and 0 for a missing one."""

    def signatures(some: Texts) -> Array:
        cleaned = Cleaned.of(some.columns[0])
        return cleaned.signatures * ~cleaned.missing

    values, which = distinct_texts(texts)
    return np.concatenate(_in_chunks(signatures, Texts.of(values), 1))[which]


def _in_chunks(work: Callable[[Texts], Any], texts: Texts, threads: int | None) -> list[Any]:
    lengths = texts.lengths()
    size = even_size(len(texts), _CLEANED_AT_ONCE, threads)
    return map_chunks(lambda some: work(texts[some]), len(texts), size=size, threads=threads, lengths=lengths)


@dataclass(frozen=True)
class Values:
    """Value i stands in rows[offsets[i]:offsets[i + 1]]. A row with missing text has no value.

    Values are numbered by signature, so no later stage depends on the order of the rows. Only those that were added
    later are out of order. One whose rows were all removed keeps its number.
    """

    offsets: Array
    rows: Array
    signatures: Array  # see Texts.distinguishing
    in_order: int

    @staticmethod
    def of(texts: Texts, clean: Callable[[Texts], Cleaned], threads: int | None) -> tuple["Values", Words]:
        """Also gives the words of each value."""
        parts, signatures, missing = zip(*_in_chunks(clean, texts, threads), strict=True)
        words = Words.concat(parts)
        del parts
        rows = np.flatnonzero(~np.concatenate(missing))
        signature = texts.distinguishing(np.concatenate(signatures))[rows]
        order = np.argsort(signature)
        rows, signature = rows[order], signature[order]
        begins = np.append(True, signature[1:] != signature[:-1])[: len(rows)]
        if not begins.all():  # Only now is it worth putting each value's rows in order: a stable sort is much slower.
            rows = np.sort(np.cumsum(begins) * len(texts) + rows) % len(texts)
        values = Values(np.append(np.flatnonzero(begins), len(rows)), rows, signature[begins], int(begins.sum()))
        return values, words.take(values.first_rows()).compact()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def first_rows(self, values: Array | slice = slice(None)) -> Array:
        return self.rows[self.offsets[:-1][values]]

    def sizes(self, values: Array | slice = slice(None)) -> Array:
        return self.offsets[1:][values] - self.offsets[:-1][values]

    def members(self, values: Array, most: int | None = None) -> tuple[Array, Array]:
        """Up to `most` rows of each of `values`: its position among these, and the row."""
        at, offsets = take_runs(self.offsets, values, most)
        return run_of_each(offsets), self.rows[at]

    def of_rows(self, count: int) -> Array:
        """The value of each of the table's `count` rows, or -1."""
        values = np.full(count, -1)
        values[self.rows] = run_of_each(self.offsets)
        return values

    def find(self, signatures: Array) -> Array:
        """The value of each signature, or -1 if no row has it."""
        later = self.in_order + np.flatnonzero(self.sizes(slice(self.in_order, None)))
        later = np.append(later[np.argsort(self.signatures[later])], -1)
        found = np.maximum(
            find_sorted(self.signatures[: self.in_order], signatures),
            later[find_sorted(self.signatures[later[:-1]], signatures)],
        )
        return np.where(self.offsets[found + 1] > self.offsets[found], found, -1)

    def plus(self, more: "Values", first_row: int) -> tuple["Values", Array]:
        """With the rows of `more`, numbered from `first_row`. Also gives which of its values are new."""
        numbers = self.find(more.signatures)
        new = np.flatnonzero(numbers < 0)
        numbers[new] = len(self) + np.arange(len(new))
        sizes = np.append(self.sizes(), np.zeros(len(new), np.int64))
        sizes[numbers] += more.sizes()
        of_rows = numbers[run_of_each(more.offsets)]
        order = np.argsort(of_rows, kind="stable")
        rows = np.insert(
            self.rows, self.offsets[np.minimum(of_rows[order] + 1, len(self))], first_row + more.rows[order]
        )
        return Values(offsets_of(sizes), rows, np.append(self.signatures, more.signatures[new]), self.in_order), new

    def keeping(self, kept: Array) -> "Values":
        """`kept` is a mask beside `rows`."""
        return replace(self, offsets=offsets_of(kept)[self.offsets], rows=self.rows[kept])
