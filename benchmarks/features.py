"""Each feature as one job, which Python, the command line and HTTP can all be asked for."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import polars as pl

import samewise
from benchmarks.tasks import FIVE, make_task

# The options of Python. The first word of a name is the function.
FEATURES = {
    "join": {},
    "join, explain": {"explain": True},
    "join, k=10": {"k": 10},
    "join, one_to_one": {"one_to_one": True},
    "join, exact": {"exact": ["region"]},
    "join, must_agree": {"must_agree": ["region"]},
    "join, entity": {"entity": "owner"},
    "join, aliases": {"aliases": "sp500"},
    "join, labels and learn": {"labels": "labels.csv", "learn": True},
    "join, summary": {"summary": "run.json"},
    "join, screen": {"screen": True},
    "join, five columns": {"on": FIVE},
    "dedupe": {},
    "dedupe, explain": {"explain": True},
    "dedupe, one_per": {"one_per": "source"},
    "dedupe, previous": {"id": "id", "previous": "previous.parquet"},
    "dedupe, merge": {"merge": True},
    "dedupe, five columns": {"on": FIVE},
}
_OVER_HTTP = {"on", "exact", "must_agree", "one_to_one", "merge"}


def write_inputs(data: Path, kind: str, rows: int, seed: int, folder: Path) -> None:
    """Each table as Parquet and as CSV; and with `_five` after its name, with all the columns."""
    left, right = make_task(data, kind, rows, rows, folder, seed)
    right = right.with_columns(owner=pl.col("id") // 2)
    matches = pl.read_parquet(folder / "matches.parquet").head(200)
    matches.select(
        left=left["text"][matches["query_id"]], right=right["text"][matches["reference_id"]], match=True
    ).write_csv(folder / "labels.csv")
    parts = {"crm": right.head(rows - rows // 3).drop("owner"), "shop": left.head(rows // 3)}
    messy = pl.concat([part.with_columns(source=pl.lit(name)) for name, part in parts.items()])
    messy = messy.with_columns(id=pl.int_range(pl.len()))
    samewise.dedupe(messy.head(100_000).select("id", "text")[10:], on="text", id="id").write_parquet(
        folder / "previous.parquet"
    )
    more = make_task(data, "person" if kind != "person" else "company", 3000, 10, folder / "more", seed)[1]
    tables = {"left": left, "right": right, "messy": messy, "one": left.head(1), "more": more.with_columns(owner=0)}
    for name, table in tables.items():
        for suffix, its in (("", table.drop(FIVE[1:])), ("_five", table.select("id", *FIVE))):
            its.write_parquet(folder / f"{name}{suffix}.parquet")
            its.head(1000 if name == "more" else rows).write_csv(folder / f"{name}{suffix}.csv")


def _job(feature: str) -> tuple[str, list[str], dict]:
    """The function, the names of its tables, and its options."""
    verb, options = feature.split(",", maxsplit=1)[0], {"on": ["text"]} | FEATURES[feature]
    names = ["left", "right"] if verb == "join" else ["messy"]
    return verb, [name + "_five" * (len(options["on"]) > 1) for name in names], options


def in_python(feature: str):
    """A call with its tables in memory, from the inputs' folder. It has been run on a few rows."""
    verb, names, options = _job(feature)
    tables, function = [pl.read_parquet(f"{name}.parquet") for name in names], getattr(samewise, verb)
    function(*(table.head(3000) for table in tables), **options | {"labels": None, "learn": False})
    return lambda: function(*tables, **options)


def as_command(feature: str) -> list[str]:
    verb, names, options = _job(feature)
    arguments = [verb, *(f"{name}.csv" for name in names), "-o", "out.csv"]
    for name, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            arguments += [f"--{name.replace('_', '-')}", *[str(each)] * (each is not True)]
    return arguments


def over_http(feature: str, client: httpx.Client, folder: Path):
    """Uploading, waiting and downloading, as the page does; or None, for options that a request cannot give."""
    verb, names, options = _job(feature)
    if options.keys() - _OVER_HTTP:
        return None
    on, agreeing = options["on"], {name: options.get(name, []) for name in ("exact", "must_agree")}
    if verb == "join":
        request = {name: dict(zip(columns, columns, strict=True)) for name, columns in agreeing.items()}
        request |= {"left_on": on, "right_on": on, "one_to_one": "one_to_one" in options}
    else:
        request = {"on": on}

    def work() -> None:
        uploads = (client.post("/uploads?name=t.csv", content=(folder / f"{name}.csv").read_bytes()) for name in names)
        ids = {side: reply.json()["id"] for side, reply in zip(("left", "right"), uploads, strict=False)}
        job = f"/{verb}s/" + client.post(f"/{verb}s", json=request | ids).raise_for_status().json()["id"]
        while not (state := client.get(job).json())["done"]:
            assert not state["error"], state
            time.sleep(0.03)
        rows = {"rows": "merged" if "merge" in options else "all"} if verb == "dedupe" else {}
        client.get(f"{job}/download", params=rows).raise_for_status()

    return work


@contextmanager
def server(folder: Path, *arguments: str) -> Iterator[tuple[httpx.Client, int]]:
    """A client of `samewise serve`, and the server's process id."""
    command = [sys.executable, "-m", "samewise", "serve", *arguments, "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Web page")).split()[-1]
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                yield client, process.pid
        finally:
            process.terminate()
