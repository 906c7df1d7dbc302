"""Labels from a reviewed result: the rows that a join or a screening wrote, with a column `match` filled in.

Each holds the matched texts as they were then, so it lapses as soon as either row changes.
"""

from collections.abc import Hashable, Sequence

import numpy as np
import polars as pl

from samewise.decision.labels import cells_of, identifying_columns
from samewise.files.columns import loosely
from samewise.files.frames import Frame, frame_of
from samewise.files.labels import read_verdicts
from samewise.reference.schema import Schema
from samewise.runtime.arrays import NO_ROW, Array
from samewise.runtime.errors import InputError


def is_reviewed_result(table: Frame) -> bool:
    return {loosely("match"), loosely("match_status")} <= set(map(loosely, table.columns))


def labels_of_result(
    result: Frame, left: tuple[Sequence[Hashable], Schema], right: tuple[Frame, Schema]
) -> pl.DataFrame:
    """As `read_pairs` gives them. `left` has the names of the left table's columns."""
    verdicts, present = read_verdicts(result), set(map(loosely, result.columns))
    unmatched = (result.texts(["match_probability"]).to_series() == "").to_numpy()
    rows = np.flatnonzero(verdicts.is_not_null().to_numpy() & (~unmatched | verdicts.fill_null(False).to_numpy()))
    result, labels, typed = result.subset(rows), {"match": verdicts.gather(rows)}, np.flatnonzero(unmatched[rows])
    for side, columns, schema in (("left", *left), ("right", right[0].columns, right[1])):
        called = {name: f"{name}_{side}" if loosely(f"{name}_{side}") in present else name for name in columns}
        cells = {
            str(name): result.series(*result.find([its])) for name, its in called.items() if loosely(its) in present
        }
        own = frame_of(pl.DataFrame(cells), result.title)
        distinct = frame_of(own.to_polars().unique(), result.title)
        labels[side] = schema.read(own).lines()
        labels[f"{side}_row"] = pl.Series(
            cells_of(own, np.arange(len(own)), identifying_columns(distinct)), dtype=pl.String
        )
    if len(typed):
        table, schema = right
        meant = _rows_typed_into(own.subset(typed), table, rows[typed])
        labels["right"].scatter(typed, schema.read(table.subset(meant)).lines())
        labels["right_row"].scatter(typed, cells_of(table, meant, identifying_columns(table)))
    return pl.DataFrame(labels).select("left", "right", "match", "left_row", "right_row")


def _rows_typed_into(typed: Frame, table: Frame, places: Array) -> Array:
    """The right row that a reviewer gave each row without a match, by typing a cell that only that row has."""
    meant = np.full(len(typed), NO_ROW)
    for name in typed.columns:
        if (cells := typed.texts([name]).to_series().str.strip_chars()).ne("").any():
            keys = table.texts([name]).to_series()
            rows = (keys.is_unique() & (keys != "")).arg_true()
            meant = np.where(
                meant == NO_ROW, cells.replace_strict(keys[rows], rows.cast(pl.Int64), default=NO_ROW), meant
            )
    if (meant == NO_ROW).any():
        raise InputError(
            f"Row {places[meant == NO_ROW][0] + 1:,} of {typed.title} says yes but has no match: type the id of the "
            "row that it matches into that column, or leave its match blank."
        )
    return meant
