"""Stage two: the lexicon.

Word counts and variants come only from sets whose licence allows a shipped word list, and only from lists and from the
encoder's entities, so that the scorer meets unknown words as often as users will.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from recipes.shipped_model.data import Data
from recipes.shipped_model.organisations import LEGAL_FORMS, SHORT_FORMS
from recipes.shipped_model.respelling import fit_respelling
from recipes.shipped_model.sources import Source, for_scorer
from samewise.model.alignment import END, KIND, START, Kind
from samewise.model.column import WordCounts, encode_column
from samewise.model.encoder import WordEncoder
from samewise.model.features import Setting, describe_pairs
from samewise.model.lexicon import (
    PER_NAT,
    PROFILE,
    SAME_NAME,
    SAMPLE_WORDS,
    SEEN_TOGETHER,
    SHORT_FORM,
    VARIANT_BITS,
    Lexicon,
)
from samewise.model.respelling import Respelling
from samewise.runtime.arrays import run_of_each
from samewise.text.splitting import split
from samewise.text.words import Words

ROLES = 4000
_MOST_ENTRIES = 200_000
_NAMES_WITH_VARIANTS = 60_000  # The other spellings of words this common get an entry too.
_WEIGHTS_ONLY = {"company_exchange", "company_wikipedia"}
_LISTABLE_ADDRESSES = ["us_polling", "uk_premises", "ca_schools", "us_openaddresses"]


def _key(hashes: np.ndarray) -> pl.Series:
    return pl.Series(hashes.astype(np.uint32))


def _shares(texts: pl.Series, counts: pl.Series | None = None, fewest: int = 2) -> pl.DataFrame:
    words = split(texts.drop_nulls().to_list())
    weights = None if counts is None else counts.to_numpy()[run_of_each(words.offsets)]
    uses = np.bincount(words.ids, weights)
    return pl.DataFrame({"key": _key(words.vocabulary.hashes), "share": uses / uses.sum()}).filter(uses >= fewest)


def _frequencies(data: Data, by_name: dict[str, Source]) -> pl.DataFrame:
    def usual(*names: str) -> pl.Series:
        return pl.concat(
            [by_name[name].for_encoder.texts.gather(by_name[name].for_encoder.offsets[:-1]) for name in names]
        )

    people = usual("person_translit_full", "person_baseball")
    given, surnames = data["person_given_us"], data["person_surnames_us"]
    popular = data["person_popular_by_country"]
    addresses = pl.concat([data[f"address_{name}"] for name in _LISTABLE_ADDRESSES])
    addresses = addresses.select(
        pl.concat_str(pl.exclude("text", "country"), separator=" ", ignore_nulls=True)
    ).to_series()
    mixtures = {
        "given": [
            (0.5, _shares(given["text"], given["count"], fewest=60)),
            (0.4, _shares(people.str.extract(r"^(\S+)"))),
            (0.1, _shares(popular.filter(pl.col("entity").str.starts_with("forename"))["text"], fewest=1)),
        ],
        "family": [
            (0.5, _shares(surnames["text"], surnames["count"])),
            (0.4, _shares(people.str.extract(r" (.+)$"))),
            (0.1, _shares(popular.filter(pl.col("entity").str.starts_with("surname"))["text"], fewest=1)),
        ],
        "organisation": [
            (0.6, _shares(data["company_gleif_list"]["text"], fewest=4)),
            (
                0.4,
                _shares(
                    pl.concat([by_name[name].for_encoder.texts for name in ("company_ror", "company_osm_brands")]),
                    fewest=6,
                ),
            ),
        ],
        "address": [(1, _shares(addresses, fewest=5))],
        "place": [(1, _shares(usual("place_geonames")))],
    }
    rows = [
        part.with_columns(pl.col("share") * weight, kind=pl.lit(kind))
        for kind, parts in mixtures.items()
        for weight, part in parts
    ]
    table = pl.concat(rows).pivot("kind", index="key", values="share", aggregate_function="sum").fill_null(0)
    return table.sort(pl.max_horizontal(*mixtures).round(12), "key", descending=True).head(_MOST_ENTRIES)


def _word_pairs(pairs: Iterator[tuple[str, str]] | list[tuple[str, str]], why: int) -> pl.DataFrame:
    """The pairs in which each side is one word."""
    words = split([text for pair in pairs for text in pair])
    single = (words.lengths() == 1).reshape(-1, 2).all(axis=1)
    ids = words.ids[words.offsets[:-1].reshape(-1, 2)[single]]
    a, b = words.vocabulary.hashes[ids.T]
    return pl.DataFrame({"a": _key(a), "b": _key(b), "why": why, "latin": ~words.vocabulary.scripts[ids].any(axis=1)})


def _within(groups: list[list[str]]) -> Iterator[tuple[str, str]]:
    return (pair for group in groups for pair in combinations(group[:25], 2))


def _short_forms(data: Data) -> pl.DataFrame:
    libpostal = data["address_abbreviations_libpostal"].filter(
        pl.col("lang").is_in(["en", "fr", "de", "es", "nl", "it", "pt"])
    )
    pairs = (
        libpostal["canonical", "variant"].rows() + data["address_abbreviations_mapbox"]["canonical", "variant"].rows()
    )
    pairs += data["person_nicknames"].rows()
    pairs += _within(
        [*LEGAL_FORMS, *([long, *shorts] for long, shorts in SHORT_FORMS.items()), *data.groups("person_titles")]
    )
    return _word_pairs(pairs, SHORT_FORM)


def _same_names(data: Data) -> pl.DataFrame:
    pairs = list(_within(data.groups("person_name_tokens") + data.groups("company_word_variants")))
    for name in ("person_ancestry_given_variants", "person_ancestry_surname_variants"):
        pairs += data[name].filter(~for_scorer(data[name])).rows()
    return _word_pairs(pairs, SAME_NAME)


def _with_variants(lexicon: Lexicon, pairs: pl.DataFrame) -> Lexicon:
    a, b = (lexicon.entries(pairs[side].to_numpy()) for side in "ab")
    table = pl.DataFrame({"owner": np.maximum(a, b), "other": np.minimum(a, b), "why": pairs["why"]})
    table = table.filter(pl.col("other") >= 0, pl.col("owner") != pl.col("other"))
    table = table.group_by("owner", "other").agg(pl.col("why").unique().sum()).sort("owner", "other")
    counts = np.bincount(table["owner"], minlength=len(lexicon.hashes)).astype(np.uint16)
    packed = (table["other"].to_numpy() << VARIANT_BITS | table["why"].to_numpy()).astype(np.int32)
    return replace(lexicon, variant_counts=counts, packed_variants=packed)


class _Aligned:
    """What became of each word between two spellings of its entity."""

    def __init__(self, source: Source, encoder: WordEncoder, lexicon: Lexicon, rng: np.random.Generator) -> None:
        entities = source.for_encoder
        chosen = rng.permutation(np.flatnonzero(entities.sizes() > 1))[: 50_000 if source.scorer_weight else 200_000]
        rows = entities.draw_pairs(chosen, rng)
        words = entities.words.take(np.concatenate(rows)).compact()
        self.column = column = encode_column(words, encoder, lexicon, WordCounts.of(words), threads=None)
        sides = np.arange(len(rows[0])), np.arange(len(rows[0])) + len(rows[0])
        features = describe_pairs(column, sides[0], column, sides[1], Setting.of(lexicon))
        links, self.pair = features.links, run_of_each(features.offsets)
        self.source, self.kinds = source, links[:, KIND]
        # The word on each side of each link, or -1 where there is none or there are several.
        self.words = [
            np.where(
                links[:, END + side] - links[:, START + side] == 1,
                column.words.ids[column.words.offsets[sides[side][self.pair]] + links[:, START + side]],
                -1,
            )
            for side in (0, 1)
        ]

    def respelled(self) -> list[Words]:
        chosen = np.isin(self.kinds, (Kind.CLOSE, Kind.VARIANT, Kind.SAME_LETTERS)) & (np.minimum(*self.words) >= 0)
        marks, offsets = np.zeros(chosen.sum(), np.uint8), np.arange(chosen.sum() + 1)
        return [Words(offsets, side[chosen], marks, self.column.words.vocabulary) for side in self.words]

    def links(self) -> pl.DataFrame:
        """In both directions."""
        entries = [np.where(side >= 0, self.column.entries[side], -1) for side in self.words]
        # Two unrelated names of one entity say nothing about their words.
        related = (np.bincount(self.pair, self.kinds < Kind.CONFLICT) > 0)[self.pair]
        both = [
            pl.DataFrame({"entry": entries[side], "other": entries[1 - side], "kind": self.kinds}).filter(related)
            for side in (0, 1)
        ]
        real = self.source.name.startswith(("address_", "company_", "person_", "place_"))
        return (
            pl.concat(both)
            .filter(pl.col("entry") >= 0)
            .with_columns(listable=real and self.source.name not in _WEIGHTS_ONLY)
        )


def _role_words(sources: list[Source]) -> pl.Series:
    """The words that most entities have, where the scorer can learn what they mean for a match."""
    counts = []
    for source in (source for source in sources if source.scorer_weight):
        entities = source.for_scorer
        owner = run_of_each(entities.offsets)[run_of_each(entities.words.offsets)]
        uses = pl.DataFrame(
            {"key": _key(entities.words.vocabulary.hashes[entities.words.ids]), "owner": owner}
        ).unique()
        counts.append(
            uses.group_by("key")
            .len()
            .filter(pl.col("len") > 11)
            .select("key", share=pl.col("len") * source.scorer_weight / len(entities))
        )
    total = pl.concat(counts).group_by("key").agg(pl.col("share").sum().round(12))
    return total.sort("share", "key", descending=True)["key"][: ROLES - 1]


def build_lexicon(data: Data, sources: list[Source], encoder: WordEncoder, seed: int) -> Lexicon:
    frequencies, short_forms = _frequencies(data, {source.name: source for source in sources}), _short_forms(data)
    role_words = _role_words(sources)
    same_names = _same_names(data)
    common = frequencies["key"][:_NAMES_WITH_VARIANTS].implode()
    renderings = same_names.filter("latin", pl.col("a").is_in(common) | pl.col("b").is_in(common))
    keys = pl.concat([frequencies["key"], role_words, *short_forms["a", "b"], *renderings["a", "b"]]).unique().sort()
    shares = (
        keys.to_frame("key").join(frequencies, on="key", how="left", maintain_order="left").drop("key").fill_null(0)
    )
    profiles = np.zeros((len(keys) + 1, len(PROFILE)), np.uint8)
    profiles[:-1, : shares.width] = np.rint(PER_NAT * np.log1p(shares.to_numpy() * SAMPLE_WORDS))
    lexicon = Lexicon(
        keys.to_numpy().copy(),
        profiles,
        np.zeros(len(keys) + 1, np.int16),
        np.empty(0),
        np.empty(0),
        *Respelling.plain(),
    )
    lexicon.roles[lexicon.entries(role_words.to_numpy())] = np.arange(len(role_words)) + 1
    listed = pl.concat([short_forms, same_names]).drop("latin")
    lexicon = _with_variants(lexicon, listed)

    rng = np.random.default_rng(seed)
    aligned = [_Aligned(source, encoder, lexicon, rng) for source in sources if source.encoder_weight]
    sides = map(Words.concat, zip(*(each.respelled() for each in aligned), strict=True))
    lexicon = replace(lexicon, **fit_respelling(*(side.vocabulary.take(side.ids) for side in sides))._asdict())
    links = pl.concat([each.links() for each in aligned if each.source.scorer_weight])
    entry, kind = links["entry"].to_numpy(), links["kind"].to_numpy()
    seen = np.bincount(entry, minlength=len(profiles))
    for name, happened, prior in (("dropped", kind >= Kind.LEFT_ONLY, 0.1), ("replaced", kind == Kind.CONFLICT, 0.03)):
        times = np.bincount(entry, happened, minlength=len(profiles))
        profiles[:, PROFILE.index(name)] = np.rint(255 * (times + 6 * prior) / (seen + 6))

    swaps = links.filter("listable").with_columns(uses=pl.len().over("entry"))
    swaps = swaps.filter(
        pl.col("other") >= 0,
        pl.col("kind").is_between(Kind.ABBREVIATION.value, Kind.CONFLICT.value)
        | (pl.col("kind") == Kind.VARIANT.value),
    )
    swaps = (
        swaps.group_by("entry", "other", "uses")
        .len()
        .filter(pl.col("len") >= 3, pl.col("len") >= 0.12 * pl.col("uses"))
    )
    mined = pl.DataFrame({"a": keys.gather(swaps["entry"]), "b": keys.gather(swaps["other"]), "why": SEEN_TOGETHER})
    return _with_variants(lexicon, pl.concat([listed, mined]))
