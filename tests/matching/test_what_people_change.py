"""People move, lists give several birth dates, and reviewers type into the result."""

import random

import polars as pl
import pytest
from support import households, invented_word, partition

import samewise

ADDRESS = ["number", "street", "building", "town", "postcode"]


def customers(count, seed):
    rng = random.Random(seed)
    rows = [
        (
            str(rng.randrange(1, 300)),
            f"{invented_word(rng)} Street",
            f"{invented_word(rng)} House",
            invented_word(rng),
            str(rng.randrange(10_000, 99_999)),
            str(rng.randrange(10**8, 10**9)),
        )
        for _ in range(count)
    ]
    details = pl.DataFrame(rows, [*ADDRESS, "tax_id"], orient="row")
    return households(count, seed).head(count).select("first", "last", "born").hstack(details)


def moved(people, seed):
    return people.with_columns(customers(len(people), seed).select(ADDRESS))


def test_a_move_is_one_conflict_however_many_columns_the_address_has():
    people = customers(1500, 0)
    table = pl.concat([people, people[:600].with_columns(pl.col("street").str.head(-1)), moved(people[600:630], 1)])
    clusters = samewise.dedupe(table, on=table.columns)["cluster_id"]
    assert partition(enumerate(clusters)) == partition(enumerate(table["tax_id"]))


def test_a_shared_id_does_not_join_the_people_of_one_family():
    people = customers(300, 2)
    spouses = moved(people[:20], 3).with_columns(first=pl.lit("Wilhelmina"), born=pl.lit("1931-02-11"))
    table = pl.concat([people, people[100:200].with_columns(pl.col("street").str.head(-1)), spouses])
    clusters = samewise.dedupe(table, on=table.columns)["cluster_id"]
    assert not clusters[-20:].is_in(clusters[:20].implode()).any()


def test_a_merged_record_takes_every_line_of_its_address_from_one_home():
    people = customers(200, 4).with_columns(updated=pl.lit("2020-01-01"))
    mistyped = people[:150].with_columns(
        pl.when(pl.int_range(150) % 3 == at).then(pl.col(name) + "x").otherwise(name).alias(name)
        for at, name in enumerate(["building", "town", "last"])
    )
    mover = moved(people[-1:], 5).with_columns(building=None, updated=pl.lit("2024-01-01"))
    table = pl.concat([people, mistyped, mover], how="vertical_relaxed")
    merged = samewise.dedupe(table, on=table.columns[:-1], merge=True, latest="updated")
    assert merged.filter(tax_id=mover["tax_id"][0]).select(ADDRESS).rows() == mover.select(ADDRESS).rows()


@pytest.mark.parametrize("born", ["15 Oct 1963; 1957", "1963; 15 Oct 1963", "1955 to 1958; 15 Oct 1963"])
def test_a_year_beside_the_very_day_takes_little_from_it(born):
    customer, listed = {"name": ["Abdul Habib Alizai"], "born": ["1963-10-15"]}, {"name": ["ALIZAI, Agha Jan"]}
    tables = pl.DataFrame(customer), pl.DataFrame(listed | {"born": [born]})
    assert samewise.join(*tables, on=["name", "born"], screen=True)["match_probability"][0] > 0.95


@pytest.fixture
def tables():
    vendors = pl.DataFrame({"vid": ["001", "002"], "name": ["Halvorsen Mfg", "International Business Machines"]})
    return pl.DataFrame({"name": ["Halvorsen Mfg", "Big Blue", "Zenith Bakery"]}), vendors


def test_an_id_typed_into_a_row_without_a_match_is_obeyed(tables):
    reviewed = samewise.join(*tables, on="name").with_columns(
        vid=pl.Series(["001", " 002", None]), match=pl.Series([None, "yes", "no"])
    )
    assert samewise.join(*tables, on="name", labels=reviewed)["vid"].to_list() == ["001", "002", None]


@pytest.mark.parametrize("typed", [None, "2"])
def test_a_yes_that_names_no_row_is_refused(tables, typed):
    reviewed = samewise.join(*tables, on="name").with_columns(
        vid=pl.Series(["001", typed, None]), match=pl.Series([None, "yes", None])
    )
    with pytest.raises(samewise.InputError, match=r"Row 2 .* says yes but has no match"):
        samewise.join(*tables, on="name", labels=reviewed)


def test_a_mistyped_id_among_labels_is_named(tables):
    labels = pl.DataFrame({"name": ["Halvorsen Mfg", "Big Blue"], "vid": ["001", "2"], "match": True})
    with pytest.raises(samewise.InputError, match="The value '2' of 'vid' is not in"):
        samewise.join(*tables, on="name", labels=labels)
