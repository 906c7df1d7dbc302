"""The alias table: which names belong to which entity, how surely, and on what grounds."""

import polars as pl

from samewise.files.columns import loosely
from samewise.files.frames import Frame
from samewise.runtime.errors import InputError
from samewise.text.missing import is_missing
from samewise.text.splitting import split

SAME, OWNED, SIBLING = "same", "owned", "sibling"

SCHEMA = pl.Schema(
    {
        "alias": pl.String,
        "name": pl.String,  # of the entity
        "ticker": pl.String,  # or any other id; empty if it has none
        "relation": pl.String,  # SAME for another name of the entity, OWNED for something that it owns
        "probability": pl.Float64,  # In a correction, 0 removes the alias.
        "source": pl.String,
        "sentence": pl.String,
    }
)


def no_aliases() -> pl.DataFrame:
    return pl.DataFrame(schema=SCHEMA)


def signatures(texts: pl.Series) -> pl.Series:
    """Aliases are told apart as the engine tells texts apart."""
    return pl.Series(split(texts.to_list()).signatures())


def settle_claims(aliases: pl.DataFrame) -> pl.DataFrame:
    """One row for each alias. Of two claims the more probable wins, and an entity's own name always does."""
    texts = aliases["alias"].to_list()
    keys = signatures(aliases["alias"])
    ranked = aliases.with_columns(key=keys, own=keys == signatures(aliases["name"])).filter(
        ~is_missing(texts, keys.to_numpy())
    )
    ranked = ranked.sort("own", "probability", "name", "alias", descending=[True, True, False, False])
    return (
        ranked.unique("key", keep="first")
        .select(SCHEMA.names())
        .sort("name", "probability", "alias", descending=[False, True, False])
    )


def corrected(aliases: pl.DataFrame, corrections: pl.DataFrame) -> pl.DataFrame:
    """`aliases`, with each row that a correction speaks of replaced by it."""
    return pl.concat(
        [aliases.filter(~signatures(aliases["alias"]).is_in(signatures(corrections["alias"]).implode())), corrections]
    )


def complete(aliases: pl.DataFrame) -> pl.DataFrame:
    """The table as it is looked up: nothing removed, each entity spelled one way, and its name an alias of itself."""
    kept = aliases.filter(pl.col("probability") > 0)
    entity = pl.lit(signatures(kept["name"]))
    ticker = pl.col("ticker").filter(pl.col("ticker") != "").last().over(entity).fill_null("")
    kept = kept.with_columns(name=pl.col("name").first().over(entity), ticker=ticker)
    names = kept.unique("name").select(
        pl.col("name").alias("alias"),
        "name",
        "ticker",
        relation=pl.lit(SAME),
        probability=1.0,
        source=pl.lit(""),
        sentence=pl.lit(""),
    )
    return settle_claims(corrected(names, kept))


def aliases_of(table: Frame, source: str) -> pl.DataFrame:
    """A user's list. Only the columns `alias` and `name` are needed."""
    present = [name for name in SCHEMA if name in ("alias", "name") or name in map(loosely, table.columns)]
    given = table.texts(present).select(pl.all().str.strip_chars())
    given.columns = present
    defaults = {"ticker": "", "relation": SAME, "probability": "1", "source": source, "sentence": ""}
    rows = given.with_columns(
        (pl.col(name).replace("", value) if name in present else pl.lit(value)).alias(name)
        for name, value in defaults.items()
    )
    rows = rows.with_columns(pl.col("relation").str.to_lowercase(), said="probability").with_columns(
        pl.col("probability").str.replace(",", ".").cast(pl.Float64, strict=False)
    )
    faults = {
        "needs both an alias and a name": ~(
            pl.col("alias").str.contains(r"[\p{L}\p{N}]") & pl.col("name").str.contains(r"[\p{L}\p{N}]")
        ),
        f"has a relation other than {SAME} or {OWNED}": ~pl.col("relation").is_in([SAME, OWNED]),
        "has a probability that is not a number from 0 to 1": ~pl.col("probability").is_between(0, 1).fill_null(False),
    }
    for fault, condition in faults.items():
        if len(found := rows.with_row_index("row", 1).filter(condition)):
            raise InputError(f"Row {found['row'][0]} of {source} ({found['alias'][0]!r}) {fault}.")
    return settle_claims(rows.select(SCHEMA.names()))
