"""Rebuilds the shipped alias table, and the weights of the context scorer, from S&P 500 companies' documents.

The gold aliases of a fifth of the companies fit the weights. No entry of the table comes from the gold list.
"""

import argparse
import json
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize

from samewise.aliases import mining
from samewise.aliases.documents import Library
from samewise.aliases.mentions import load_recogniser, name_key
from samewise.aliases.opening import SHIPPED
from samewise.aliases.signs import gather_signs
from samewise.model.calibration import sigmoid

SETS = {"sp500_wikipedia": "Wikipedia", "sp500_10k": "Form 10-K"}
_RIDGE = 2.0
# The gold list holds only some of the true aliases, so a fit to it understates every name's odds.
_GOLD_IS_INCOMPLETE = 2.0


def is_for_fitting(entity: str) -> bool:
    return zlib.crc32(entity.encode()) % 5 == 0


def read_library(data: Path) -> tuple[Library, pl.DataFrame]:
    members = pl.read_parquet(data / "sp500_wikipedia" / "constituents.parquet").unique(
        "entity", keep="first", maintain_order=True
    )
    members = members.with_columns(pl.col("name").str.replace(r"\s*\(Class \w\)$", ""))
    parts = [
        pl.read_parquet(data / name / "documents.parquet")
        .select("entity", "text")
        .join(members, on="entity", maintain_order="left")
        .with_columns(source=f"{title}: " + pl.col("wikipedia_title" if title == "Wikipedia" else "name"))
        for name, title in SETS.items()
    ]
    documents = pl.concat([*parts, members.with_columns(text=pl.lit(""), source=pl.lit(""))], how="diagonal")
    return Library.of(documents, []), members


def fit_weights(data: Path, members: pl.DataFrame, mentions: pl.DataFrame) -> dict[str, float]:
    members = members.filter(pl.Series(map(is_for_fitting, members["entity"])))
    gold = pl.concat(pl.read_parquet(data / name / "aliases.parquet") for name in SETS).join(members, on="entity")
    # For other companies the list has no brands or subsidiaries at all, which would teach that those are wrong.
    gold = gold.filter(pl.col("kind").str.contains("wikidata").any().over("entity"))
    gold = pl.concat([gold.select("name", "alias"), gold.select("name", alias="name")])
    gold = gold.select(entity="name", key=name_key(pl.col("alias")), true=True).unique()
    names, signs = gather_signs(mentions)
    labelled = names["entity"].is_in(gold["entity"].implode())
    truth = (
        names.join(gold, on=["entity", "key"], how="left", maintain_order="left")["true"]
        .fill_null(False)
        .filter(labelled)
        .to_numpy()
    )
    inputs = np.column_stack([signs.filter(labelled).to_numpy(), np.ones(len(truth))])
    ridge = np.append(np.full(signs.width, _RIDGE), 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = inputs @ weights
        value = (np.logaddexp(0, odds) - truth * odds).sum() + ridge @ weights**2 / 2
        return value, inputs.T @ (sigmoid(odds) - truth) + ridge * weights

    weights = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    weights[-1] += _GOLD_IS_INCOMPLETE
    return dict(zip([*signs.columns, "bias"], weights.round(3).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds documents/")
    parser.add_argument("--mentions", type=Path, help="a Parquet file to keep spaCy's findings in between runs")
    options = parser.parse_args()
    library, members = read_library(options.data / "documents")
    if options.mentions and options.mentions.exists():
        mentions = pl.read_parquet(options.mentions)
    else:
        mentions = mining.read_mentions(library, load_recogniser("en_core_web_sm"))
        if options.mentions:
            mentions.write_parquet(options.mentions)
    mining.WEIGHTS.write_text(json.dumps(fit_weights(options.data / "documents", members, mentions), indent=0) + "\n")
    table = mining.mine(library, mentions)
    table.drop("sentence").write_csv(SHIPPED, quote_style="necessary")
    print(f"{len(table):,} names of {table['name'].n_unique()} companies")


if __name__ == "__main__":
    main()
