"""Spark on this machine's cores beside the local functions: do they agree, and how much slower is it?"""

import os
import sys
import tempfile
from pathlib import Path

import polars as pl
from pyspark.sql import SparkSession

import samewise
import samewise.spark
from benchmarks.tasks import parser_with_data, seconds, yardstick


def agreement(spark: SparkSession, data: Path) -> None:
    for name in ("company_13f", "address_us_hospitals", "person_openstates"):
        paths = [str(data / "link" / name / f"{part}.parquet") for part in ("queries", "reference")]
        local = samewise.join(*map(pl.read_parquet, paths), on="text").sort("id")
        found = pl.DataFrame(samewise.spark.join(*map(spark.read.parquet, paths), on="text", shards=4).toArrow()).sort(
            "id"
        )
        print(
            f"{name}, four shards: {found['id_right'].eq_missing(local['id_right']).mean():.4f} of decisions the same",
            flush=True,
        )
    for folder in sorted((data / "dedupe").iterdir()):
        table, f1 = pl.read_parquet(folder / "records.parquet"), yardstick(data, "metrics").pairwise_f1
        on = table.drop("id", "cluster").columns
        results = (
            samewise.dedupe(table, on=on),
            pl.DataFrame(
                samewise.spark.dedupe(spark.read.parquet(str(folder / "records.parquet")), on=on, shards=4).toArrow()
            ),
        )
        print(
            f"{folder.name}: F1 local, then in four shards:",
            *(f"{f1(each['cluster'], each['cluster_id'])['f1']:.4f}" for each in results),
            flush=True,
        )


def speed(spark: SparkSession, folder: Path, options) -> None:
    yardstick(options.data, "scale").make("company", options.rows, options.queries, folder, options.seed)
    paths, out = [str(folder / f"{part}.parquet") for part in ("queries", "reference")], str(folder / "out")
    pl.read_parquet(paths[0]).write_parquet(paths[0], row_group_size=50_000)

    def on_spark(rows: int | None = None, **how) -> None:
        tables = (
            spark.read.parquet(path) if rows is None else spark.read.parquet(path).limit(rows).repartition(4)
            for path in paths
        )
        samewise.spark.join(*tables, on="text", **how).write.parquet(out, mode="overwrite")

    on_spark(5000)
    samewise.compare("Acme Mfg", "Acme Manufacturing")
    local = seconds(lambda: samewise.join(*map(pl.read_parquet, paths), on="text").write_parquet(f"{out}.parquet"))
    print(f"local: {local:.0f} s", flush=True)
    print(f"Spark, shards={options.shards}: {seconds(lambda: on_spark(shards=options.shards)):.0f} s", flush=True)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("part", choices=["agreement", "speed"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--queries", type=int, default=2_000_000)
    parser.add_argument("--shards", type=int)
    options = parser.parse_args()
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable, "AWS_EC2_METADATA_DISABLED": "true"}
    settings = {
        "spark.driver.memory": "6g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "8",
    }
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    with tempfile.TemporaryDirectory() as folder:
        agreement(spark, options.data) if options.part == "agreement" else speed(spark, Path(folder), options)


if __name__ == "__main__":
    main()
