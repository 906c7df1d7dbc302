"""Time on the real sets: each of `link` beside string_grouper, and a table to deduplicate beside Splink."""

import logging

import polars as pl

import samewise
from benchmarks.tasks import parser_with_data, print_table, seconds, yardstick


def with_splink(table: pl.DataFrame) -> None:
    """The comparisons, blocking and EM training that Splink's own example for this table has."""
    import splink.comparison_library as comparisons
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    settings = SettingsCreator(
        link_type="dedupe_only",
        blocking_rules_to_generate_predictions=[
            block_on("substr(first_name, 1, 3)", "substr(surname, 1, 4)"),
            block_on("surname", "dob"),
            block_on("first_name", "dob"),
            block_on("postcode_fake", "first_name"),
            block_on("postcode_fake", "surname"),
            block_on("dob", "birth_place"),
        ],
        comparisons=[
            comparisons.NameComparison("first_name"),
            comparisons.NameComparison("surname"),
            comparisons.DateOfBirthComparison("dob", input_is_string=True),
            comparisons.PostcodeComparison("postcode_fake"),
            comparisons.ExactMatch("birth_place").configure(term_frequency_adjustments=True),
            comparisons.ExactMatch("occupation").configure(term_frequency_adjustments=True),
        ],
    )
    database = DuckDBAPI()
    linker = Linker(database.register(table.with_row_index("unique_id").to_arrow()), settings, log_level=logging.ERROR)
    linker.training.estimate_probability_two_random_records_match(
        [block_on("first_name", "surname", "dob")], recall=0.6
    )
    linker.training.estimate_u_using_random_sampling(max_pairs=5e6)
    for rule in (block_on("first_name", "surname"), block_on("dob")):
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    linker.clustering.cluster_pairwise_predictions_at_threshold(
        linker.inference.predict(), 0.5
    ).as_duckdbpyrelation().fetchall()


def main() -> None:
    data = parser_with_data(__doc__).parse_args().data
    peers = yardstick(data, "peers")
    tasks = [yardstick(data, "metrics").Task.read(folder) for folder in sorted((data / "link").iterdir())]
    table = pl.read_parquet(data / "dedupe" / "historical_50k" / "records.parquet").drop("id", "cluster")
    jobs = {
        f"the {len(tasks)} sets of `link`, beside string_grouper": (
            lambda: [samewise.join(task.queries, task.reference, on="text") for task in tasks],
            lambda: [peers.run("string_grouper", task) for task in tasks],
        ),
        "`dedupe/historical_50k`, beside Splink 5": (
            lambda: samewise.dedupe(table, on=table.columns),
            lambda: with_splink(table),
        ),
    }
    times = {name: [min(seconds(work) for _ in range(2)) for work in both] for name, both in jobs.items()}
    print_table(
        ["", "samewise", "Peer", "Times faster"],
        [[name, f"{a:.1f} s", f"{b:.1f} s", f"{b / a:.1f}"] for name, (a, b) in times.items()],
    )


if __name__ == "__main__":
    main()
