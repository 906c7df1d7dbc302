"""The values of a table as text."""

import re
from uuid import UUID

import numpy as np
import polars as pl

from samewise.runtime.errors import InputError

LARGEST_CELL = 2**20  # bytes


def check_cells(texts: pl.Series, title: str, rows_before: int = 0) -> pl.Series:
    if texts.estimated_size() > LARGEST_CELL and (lengths := texts.str.len_bytes()).gt(LARGEST_CELL).any():
        row = rows_before + lengths.gt(LARGEST_CELL).arg_true()[0] + 1
        raise InputError(f"{title} has a cell of over 1 MB in row {row:,}: shorten it or leave it out.")
    return texts


def as_text(values: pl.Series, title: str) -> pl.Series:
    if values.dtype == pl.String and not values.has_nulls():
        return check_cells(values, title)
    values = plain(values, title)
    if values.dtype.is_nested() or values.dtype == pl.Binary:
        raise InputError(f"{title} holds values of type {values.dtype}, which cannot be matched as text.")
    if values.dtype.is_float() or values.dtype == pl.Duration:  # Whole numbers become floats as soon as one is missing.
        return pl.Series(list(map(text_of, values.to_list())), dtype=pl.String)
    if isinstance(kind := values.dtype, pl.Datetime):  # A time reads the same whatever its unit.
        if kind.time_unit == "ns":
            times = values.cast(pl.String).to_list()
            return pl.Series([re.sub(r"(\.\d{6})000", r"\1", time or "") for time in times], dtype=pl.String)
        values = values.cast(pl.Datetime("us", kind.time_zone))
    texts = check_cells(values.cast(pl.String), title)
    return texts.clone().scatter(np.flatnonzero(texts.is_null()), "") if texts.has_nulls() else texts


def plain(values: pl.Series, title: str) -> pl.Series:
    """Without the types of polars that only wrap something else, and that few of its functions take."""
    if isinstance(values.dtype, pl.BaseExtension):
        return values.ext.storage()
    if values.dtype != pl.Object:
        return values
    objects = values.to_list()
    if not all(isinstance(value, UUID | str | None) for value in objects):
        raise InputError(f"{title} holds Python objects: turn them into text, or leave the column out.")
    return pl.Series(values.name, [value and str(value) for value in objects], pl.String)


def uuids_as_text(values: pl.Series) -> pl.Series:
    """polars has no type for them, and reads their 16 bytes."""
    return pl.Series(values.name, [value and str(UUID(bytes=value)) for value in values.to_list()], pl.String)


def text_of(value: object) -> str:
    """One value as `as_text` would give it."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()  # Lone surrogates are not text.
    if value is None or type(value).__name__ in ("NAType", "NaTType") or value != value:
        return ""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
