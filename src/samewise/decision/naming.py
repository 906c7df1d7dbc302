"""Tables of pairs name their rows by an id, by their text or by their number. This works out which."""

from collections.abc import Hashable

import polars as pl

from samewise.files.columns import loosely
from samewise.files.frames import Frame
from samewise.runtime.errors import InputError

BY_TEXT, BY_NUMBER = ("their text",), ("row number",)  # No column has such a name.


def name_rows(
    table: Frame,
    values: pl.Series,
    called: Hashable,
    *,
    texts: pl.Series,
    given: Hashable = None,
    option: str = "",
) -> tuple[Hashable, pl.Series]:
    """What `values` refer to, and its value for each row: the column that holds them all, BY_TEXT or BY_NUMBER.

    Of several, it is the one of their name, or "id", or the matched `texts`; of none, the row numbers. `option` is the
    one through which a user can say which, and `given` what they said.
    """
    wanted = values.unique().implode()

    def holds_all(keys: pl.Series) -> bool:
        return keys.filter(keys.is_in(wanted)).n_unique() == values.n_unique()

    names = (
        table.find([given])
        if given is not None
        else [name for name in table.columns if not table.series(name).dtype.is_nested()]
    )
    holding = {name: keys for name in names if holds_all(keys := table.texts([name]).to_series())}
    for preferred in (loosely(called), "id"):
        holding = {name: keys for name, keys in holding.items() if loosely(name) == preferred} or holding
    if len(holding) == 1:
        return next(iter(holding.items()))
    if given is None and holds_all(texts):
        return BY_TEXT, texts
    numbers = pl.int_range(len(table), eager=True).cast(pl.String)
    if not holding and given is None and holds_all(numbers) and "id" not in map(loosely, table.columns):
        return BY_NUMBER, numbers
    title = table.title.replace("The ", "the ", 1)
    for name in names if not holding else ():
        if given is not None or loosely(name) == loosely(called):
            absent = values.filter(~values.is_in(table.texts([name]).to_series().implode()))[0]
            raise InputError(
                f"The value {absent!r} of {called!r} is not in the column {name!r} of {title}: correct it."
            )
    where = "several columns" if holding else "no column"
    way_out = (
        f"name the column that they refer to with {option}"
        if option
        else "give them the name of the column that they refer to"
    )
    raise InputError(f"The values of {called!r} are all found in {where} of {title}: {way_out}.")
