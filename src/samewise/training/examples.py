"""What every kind of training starts from: spellings, grouped by the entity that they name."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.runtime.arrays import Array, offsets_of, take_runs
from samewise.text.missing import is_missing
from samewise.text.splitting import split
from samewise.text.words import Words


@dataclass(frozen=True)
class Entities:
    """Entity i is spelled as texts[offsets[i]:offsets[i + 1]], the usual spelling first.

    Neighbours look alike, so that any run of entities holds hard negatives for one another.
    """

    texts: pl.Series
    words: Words
    offsets: Array

    @classmethod
    def of(cls, table: pl.DataFrame, *, keep_shared: bool = False) -> "Entities":
        """From the columns `entity` and `text`. Entities keep the order of their first rows.

        A spelling that several entities share cannot tell them apart, and is left out unless `keep_shared`.
        """
        texts = table["text"].fill_null("").to_list()
        signatures = split(texts).signatures()
        rows = (
            table.with_columns(signature=pl.Series(signatures))
            .with_row_index("row")
            .filter(pl.Series(~is_missing(texts, signatures)))
            .filter((pl.col("entity").n_unique().over("signature") == 1) | keep_shared)
            .unique(["entity", "text"], keep="first", maintain_order=True)
            .sort(pl.col("row").min().over("entity"), "row")
        )
        sizes = rows["entity"].rle().struct.field("len").to_numpy()
        return cls(rows["text"], split(rows["text"].to_list()), offsets_of(sizes))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def sizes(self) -> Array:
        return np.diff(self.offsets)

    def take(self, entities: Array) -> "Entities":
        rows, offsets = take_runs(self.offsets, entities)
        return Entities(self.texts.gather(rows), self.words.take(rows), offsets)

    def draw(self, count: int, rng: np.random.Generator, *, run: int) -> Array:
        """Up to `count` distinct entities, in runs of `run` neighbours."""
        runs = -(-len(self) // run)
        starts = rng.choice(runs, min(runs, -(-count // run)), replace=False) * run
        entities = (starts[:, None] + np.arange(run)).ravel()
        return entities[entities < len(self)][:count]

    def draw_pairs(self, entities: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """The rows of two spellings of each entity: different ones where it has several, often the usual one."""
        starts = self.offsets[entities]
        sizes = self.offsets[entities + 1] - starts
        first = np.where(rng.random(len(entities)) < 0.5, 0, rng.integers(sizes))
        second = (first + 1 + rng.integers(np.maximum(sizes - 1, 1))) % sizes
        first, second = starts + first, starts + second
        # One text in two pairs would be its own negative.
        _, once = np.unique(self.words.take(second).signatures(), return_index=True)
        return first[once], second[once]
