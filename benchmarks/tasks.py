"""Generated tasks of any size, and what the benchmarks share."""

import argparse
import random
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import polars as pl

FIVE = ["text", "address", "since", "phone", "code"]


def parser_with_data(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the data folder, with yardstick/ beside it")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    return parser


def yardstick(data: Path, module: str):
    if (folder := str(data.resolve().parent / "yardstick")) not in sys.path:
        sys.path.append(folder)
    return import_module(module)


def make_task(
    data: Path, kind: str, rows: int, queries: int, folder: Path, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Queries and reference, with an id, a region and the FIVE columns. Seven queries in ten have a match."""
    scale, rng = yardstick(data, "scale"), random.Random(seed)
    scale.make(kind, rows, queries, folder, seed)
    left, right, matches = (pl.read_parquet(folder / f"{part}.parquet") for part in ("queries", "reference", "matches"))
    source, matched = scale.addresses(rng), dict(matches.rows())
    theirs = [next(source) for _ in range(rows)]
    ours = [theirs[matched[query]] if query in matched else next(source) for query in range(queries)]
    left, right = (
        table.with_columns(address=pl.Series(addresses)).with_columns(
            region=pl.col("address").str.extract(r", (\w\w) \S+$")
        )
        for table, addresses in ((left, ours), (right, theirs))
    )
    left = left.with_columns(address=pl.Series([scale.reword("address", text, rng) for text in ours]))
    entities = pl.Series([matched.get(query, rows + query) for query in range(queries)])
    return _with_details(left, entities, blank=5), _with_details(right, pl.int_range(rows, eager=True), blank=20)


def _with_details(table: pl.DataFrame, entities: pl.Series, blank: int) -> pl.DataFrame:
    """A date, a phone number and a customer code for each entity. One in `blank` of each is missing."""
    details = {
        "since": (entities.hash(1) % 20_000).cast(pl.Int32).cast(pl.Date).cast(pl.String),
        "phone": (entities.hash(2) % (8 * 10**9) + 2 * 10**9).cast(pl.String).str.replace(r"(...)(...)", "$1-$2-"),
        "code": "C" + (entities.hash(3) % 10**6).cast(pl.String).str.zfill(6),
    }
    return table.with_columns(
        pl.when(pl.col("id").hash(blank + at) % blank > 0).then(cells).alias(name)
        for at, (name, cells) in enumerate(details.items())
    )


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return sorted(times)[len(times) // 2]


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for cells in (header, ["---"] + ["--:"] * (len(header) - 1), *rows):
        print("| " + " | ".join(cells) + " |", flush=True)
