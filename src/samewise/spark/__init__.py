"""`join` and `dedupe` for Spark DataFrames. Spark distributes the work, and the engine is the same."""

import os

from samewise.runtime.errors import require

# Spark gives each of its Python workers its share of the cores in this way, and polars reads its own limit on import.
if "PYTHON_WORKER_FACTORY_SECRET" in os.environ:
    os.environ.setdefault("POLARS_MAX_THREADS", os.environ.get("OMP_NUM_THREADS", "1"))
require("pyspark", extra="spark")

from samewise.spark.deduping import dedupe  # noqa: E402
from samewise.spark.joining import join  # noqa: E402

__all__ = ["dedupe", "join"]
