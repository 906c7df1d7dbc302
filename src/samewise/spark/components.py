"""The connected components of a graph that no one machine need hold."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as f

from samewise.runtime.graphs import connected
from samewise.spark.batches import reusable

EDGES_A_WORKER = 5_000_000


def components(edges: DataFrame) -> DataFrame:
    """`key` and `component`, for each end of the edges `a`-`b`.

    Each round merges every node into its lowest neighbour. Keys are hashes, so that shrinks any graph by a steady
    factor. Once it is small, one worker finishes.
    """
    edges, renamings = reusable(edges.select("a", "b"), "a"), []
    while edges.count() > EDGES_A_WORKER:
        both_ways = edges.union(edges.select("b", "a"))
        lowest = both_ways.groupBy(f.col("a").alias("key")).agg(f.min(f.least("a", "b")).alias("component"))
        renamings.append(lowest := reusable(lowest, "key"))
        moved = edges.join(lowest.toDF("a", "x"), "a").join(lowest.toDF("b", "y"), "b").where("x != y")
        edges = reusable(moved.select(f.least("x", "y").alias("a"), f.greatest("x", "y").alias("b")).distinct(), "a")
    found = edges.groupBy(f.lit(True)).applyInArrow(_on_one_worker, "key long, component long")
    for earlier in reversed(renamings):
        later = earlier.toDF("node", "key").join(found, "key", "left")
        found = later.select(f.col("node").alias("key"), f.coalesce("component", "key").alias("component"))
    return reusable(found, "key")


def _on_one_worker(edges: pa.Table) -> pa.Table:
    keys, ends = np.unique(np.concatenate([edges["a"], edges["b"]]), return_inverse=True)
    _, first, labels = np.unique(connected(len(keys), *ends.reshape(2, -1)), return_index=True, return_inverse=True)
    return pa.table({"key": keys, "component": keys[first][labels]})
