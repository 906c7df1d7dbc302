"""The cells of records, cleaned by their column's kind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from samewise.reference import spellings
from samewise.reference.kinds import LONGEST_VALUE, Kind
from samewise.reference.points import grid_words, packed_points
from samewise.reference.texts import Texts, distinct_texts, mixed_hashes
from samewise.reference.values import Cleaned
from samewise.runtime.arrays import Array, offsets_of, run_of_each
from samewise.runtime.threads import even_size, map_chunks, needing_polars_threads
from samewise.text.splitting import split
from samewise.text.words import MAX_WORDS, Vocabulary, Words

BLANK = 0  # the hash of a missing value
_READ_AT_ONCE = 32_768  # rows

_SPELLINGS = {
    Kind.CODE: spellings.codes,
    Kind.PHONE: spellings.codes,
    Kind.EMAIL: spellings.emails,
    Kind.URL: spellings.urls,
    Kind.DATE: spellings.dates_or_digits,
}


class Cells(NamedTuple):
    hashes: Array  # uint64[rows, columns]; for an amount, the bits of its float64; for a point, see `packed_points`
    places: Array  # int32, beside the hashes: in `texts` or in `codes`, by the column's kind
    texts: Words  # the distinct cells of all the columns of text, so that any two can be compared
    codes: Words  # those of the columns from CODE to DATE. Each value of a cell is one word.

    @staticmethod
    def of(rows: Texts, kinds: Sequence[int]) -> "Cells":
        return Cells.of_canonical(canonical_table(rows, kinds), kinds)

    @staticmethod
    def of_reference(texts: Texts, rows: Array, kinds: Sequence[int], threads: int | None) -> "Cells":
        size = even_size(len(rows), _READ_AT_ONCE, threads)
        parts = map_chunks(lambda some: Cells.of(texts[rows[some]], kinds), len(rows), size=size, threads=threads)
        cells = Cells.concat(parts, kinds)
        del parts
        return cells._replace(texts=cells.texts.compact())

    @staticmethod
    def of_canonical(table: pl.DataFrame, kinds: Sequence[int]) -> "Cells":
        hashes, places = np.zeros(table.shape, np.uint64), np.zeros(table.shape, np.int32)
        pools = []
        for family, clean in (((Kind.TEXT, Kind.PROSE), _texts), (tuple(_SPELLINGS), _codes)):
            columns = [at for at, kind in enumerate(kinds) if kind in family]
            cells = pl.concat([pl.Series([], dtype=pl.String), *(table.to_series(at) for at in columns)])
            cells, which = distinct_texts(cells)
            words, signatures = clean(cells)
            places[:, columns] = which.reshape(len(columns), len(table)).T
            hashes[:, columns] = signatures[places[:, columns]]
            pools.append(words)
        for at in np.flatnonzero(np.array(kinds) >= Kind.AMOUNT).tolist():
            hashes[:, at] = table.to_series(at).to_numpy().view(np.uint64)
        return Cells(hashes, places, *pools)

    @staticmethod
    def concat(parts: Sequence["Cells"], kinds: Sequence[int]) -> "Cells":
        places, texts, codes = [], 0, 0
        for part in parts:
            places.append(part.places + np.where(np.array(kinds) <= Kind.PROSE, texts, codes).astype(np.int32))
            texts, codes = texts + len(part.texts.offsets) - 1, codes + len(part.codes.offsets) - 1
        return Cells(
            np.concatenate([part.hashes for part in parts]),
            np.concatenate(places),
            Words.concat([part.texts for part in parts]),
            Words.concat([part.codes for part in parts]),
        )


def _texts(cells: pl.Series) -> tuple[Words, Array]:
    words, signatures, missing = Cleaned.of(cells)
    return words, signatures * ~missing


def _codes(cells: pl.Series) -> tuple[Words, Array]:
    sizes = cells.str.count_matches(spellings.BETWEEN_VALUES, literal=True).to_numpy().astype(np.int64) + 1
    if sizes.sum() > len(cells):
        cells = pl.Series(cells.str.join(spellings.BETWEEN_VALUES)[0].split(spellings.BETWEEN_VALUES))
    words, signatures, missing = Cleaned.of(cells)
    run = words.vocabulary.take(words.ids)
    values = Vocabulary(signatures, np.zeros(len(signatures), np.uint8), run.offsets[words.offsets], run.letters)
    kept, cell, hashes = np.flatnonzero(~missing), run_of_each(offsets_of(sizes)), np.zeros(len(sizes), np.uint64)
    np.add.at(hashes, cell[kept], signatures[kept])
    offsets = offsets_of(np.bincount(cell[kept], minlength=len(sizes)))
    return Words(offsets, kept.astype(np.int32), np.zeros(len(kept), np.uint8), values), hashes


def clean_records(rows: Texts, kinds: Sequence[int], blocked: Sequence[int]) -> tuple[Cleaned, Cells]:
    """A row is blocked by the cells of the columns `blocked` as one text, or failing those, by all that it has."""
    table = canonical_table(rows, kinds)
    cells = Cells.of_canonical(table, kinds)
    share = max(2 * MAX_WORDS // (len(blocked) + 1), 3)  # words of each column, so that a long one leaves room

    def searchable(columns: Sequence[int], rows: Array | slice, most: int | None) -> pl.Series:
        parts = []
        for at in columns:
            part = _searchable(table.to_series(at)[rows], Kind(kinds[at])).clone()
            if most and len(long := np.flatnonzero(part.str.count_matches(r"\s").to_numpy() >= most)):
                part.scatter(long, part[long].str.extract(rf"^\s*((\S+\s*){{1,{most}}})"))
            parts.append(part.scatter(np.flatnonzero(cells.hashes[rows, at] == BLANK), None))
        return pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()

    text = searchable(blocked, slice(None), share)
    if len(bare := (text.str.strip_chars() == "").arg_true().to_numpy()):
        text.scatter(bare, searchable(range(len(kinds)), bare, None))
    words = split(text.str.split(" ").list.unique(maintain_order=True).list.join(" ").to_list())
    return Cleaned(words, mixed_hashes(cells.hashes), words.lengths() == 0), cells


def canonical_table(rows: Texts, kinds: Sequence[int]) -> pl.DataFrame:
    """Each column in one spelling: text, or from AMOUNT on a number, which is 0 for a blank."""
    needing_polars_threads("Matching on several columns")
    longitudes = (cells for cells, kind in zip(rows.columns, kinds, strict=True) if kind == Kind.LONGITUDE)
    columns: list[pl.Series] = []
    for cells, kind in zip(rows.columns, map(Kind, kinds), strict=True):
        if kind == Kind.AMOUNT:  # Zero is also how many files say "unknown".
            cells = cells.to_frame().select(spellings.amounts(spellings.tidied(pl.first())).fill_null(0) + 0.0)[:, 0]
        elif kind == Kind.POINT:
            cells = packed_points(*(cells.str.strip_chars().str.extract(spellings.POINT, part) for part in (1, 2)))
        elif kind == Kind.LATITUDE:
            cells = packed_points(cells, next(longitudes))
        elif kind == Kind.LONGITUDE:
            cells = pl.Series(np.zeros(len(cells), np.uint64))
        else:
            cells = cells.str.head(LONGEST_VALUE) if kind <= Kind.PROSE else _SPELLINGS[kind](cells)
        columns.append(cells.alias(str(len(columns))))
    return pl.DataFrame(columns)


def _searchable(cells: pl.Series, kind: Kind) -> pl.Series:
    """Canonical cells as words to search by. Long numbers come in groups, which keeps the vocabulary small."""
    if kind >= Kind.POINT:
        return grid_words(cells.to_numpy())
    if kind <= Kind.PROSE or kind == Kind.AMOUNT:
        return cells.cast(pl.String)
    pattern, words = {
        Kind.EMAIL: (r"@[^;]*", ""),
        Kind.URL: (r"\.\w{2,4}(/|;|$)", " "),
        Kind.DATE: (r"\b\d*?(\d{3,4})(\d{4})\b", "$1 $2"),
    }.get(kind, (r"\b\d*(\d{3})(\d{4})\b", "$1 $2"))
    return cells.str.replace_all(pattern, words).str.replace_all(r";| 0000\b", " ")
