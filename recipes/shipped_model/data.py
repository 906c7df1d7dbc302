"""The public training sets, and the word lists that several generators draw on."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import polars as pl

from recipes.shipped_model.damage import LookAlikes

LATIN = r"^[\p{Latin}\P{L}]*$"


def by_first(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for key, value in pairs:
        if value not in grouped[key] and value != key:
            grouped[key].append(value)
    return {key: values for key, values in grouped.items() if values}


def both_ways(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    return by_first(pair for a, b in pairs for pair in ((a, b), (b, a)))


class Data:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __getitem__(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self.folder / name / "data.parquet")

    def groups(self, name: str) -> list[list[str]]:
        return self[name].group_by("entity", maintain_order=True).agg("text")["text"].to_list()

    def usual_spellings(self, name: str) -> list[str]:
        firsts = self[name].unique("entity", keep="first", maintain_order=True)
        return firsts.filter(pl.col("text").str.contains(LATIN))["text"].to_list()

    @cached_property
    def towns(self) -> list[str]:
        american = self["address_us_polling"]["city"].drop_nulls().str.to_titlecase().to_list()
        return american[:30_000] + self.usual_spellings("place_geonames")

    @cached_property
    def states(self) -> list[tuple[str, str]]:
        """States and provinces of English-speaking countries, with their codes."""
        return self["address_abbreviations_libpostal"].filter(lang="en", kind="toponyms")["canonical", "variant"].rows()

    @cached_property
    def surnames(self) -> list[str]:
        return self["person_surnames_us"]["text"].to_list()

    @cached_property
    def look_alikes(self) -> LookAlikes:
        return LookAlikes(self.surnames + self.towns + self.organisation_words)

    @cached_property
    def organisation_words(self) -> list[str]:
        """Words of organisations' names, each as often as it occurs."""
        names = pl.Series([*self.usual_spellings("company_ror"), *self.usual_spellings("company_wikipedia")])
        return names.str.extract_all(r"\p{Lu}\p{Ll}{2,}").explode().drop_nulls().to_list()
