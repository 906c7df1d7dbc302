"""Every feature through Python, the command line and HTTP, beside the peers: rows against as many rows.

Each case runs in a process of its own, which gives its peak memory. The Python times are of a warm process; those of
the command line include starting it, reading and writing CSV. At 1,000 rows the other two are medians.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import samewise
from benchmarks.features import FEATURES, as_command, in_python, over_http, server, write_inputs
from benchmarks.tasks import parser_with_data, print_table, seconds, yardstick

INTERFACES = "Python", "Command", "HTTP"
COMMANDS = {
    "Matcher: build and save": "index build right.csv --on text -o saved -q",
    "Matcher: load, and one query": "join one.csv saved -q",
    "Matcher: add 1,000": "index add saved more.csv -q",
    "compare": "compare Acme Acme-Mfg",
}
PEERS = {"string_grouper": "string_grouper", "TF-IDF, sparse_dot_topn": "tfidf3", "RapidFuzz cdist": "token_sort"}
_PAIRS_FOR_A_PEER = {"string_grouper": 5 * 10**10, "tfidf3": 10**9, "token_sort": 2 * 10**8}


def timed_in_python(case: str, data: Path) -> dict[str, float]:
    """Seconds, by what was timed."""
    repeats = 5 if pl.scan_parquet("left.parquet").select(pl.len()).collect().item() < 5000 else 1
    if case in FEATURES:
        return {case: seconds(in_python(case), repeats)}
    left, right = (pl.read_parquet(f"{name}.parquet") for name in ("left", "right"))
    if case in PEERS:
        return _of_peer(case, left, right, data)
    from rapidfuzz import fuzz, process

    samewise.join(left.head(3000), right.head(3000), on="text")
    asked, listed = iter(left["text"].head(300).to_list() * 400), right["text"].to_list()
    times = {
        "Matcher: build and save": seconds(lambda: samewise.Matcher(right, on="text").save("index"), repeats),
        "Matcher: load, and one query": seconds(lambda: samewise.Matcher.load("index").match([next(asked)]), 3),
    }
    loaded, more = samewise.Matcher.load("index"), pl.read_parquet("more.parquet").iter_slices(1000)
    return times | {
        "Matcher: 1,000 queries": seconds(lambda: loaded.match(left.head(1000)), 5),
        "Matcher: one query": seconds(lambda: loaded.match([next(asked)]), 300),
        "RapidFuzz extractOne, one query": seconds(
            lambda: process.extractOne(next(asked), listed, scorer=fuzz.ratio), 21
        ),
        "Matcher: add 1,000": seconds(lambda: loaded.add(next(more)), 3),
        "compare": seconds(lambda: samewise.compare(left["text"][0], right["text"][0]), 50),
    }


def timed_over_http(cases: list[str], folder: Path, repeats: int):
    texts = pl.read_parquet(folder / "left.parquet")["text"].head(1000).to_list()
    with server(folder, "right.parquet", "--on", "text") as (client, _):
        for case in cases:
            if case in FEATURES and (work := over_http(case, client, folder)):
                yield case, seconds(work, repeats)
        if "Matcher" in cases:
            asked = iter(texts)
            yield "Matcher: 1,000 queries", seconds(lambda: client.post("/match", json={"queries": texts}).json(), 5)
            yield "Matcher: one query", seconds(lambda: client.post("/match", json={"queries": [next(asked)]}), 300)
            yield "compare", seconds(lambda: client.post("/compare", json={"a": texts[0], "b": texts[1]}), 50)


def _of_peer(case: str, left: pl.DataFrame, right: pl.DataFrame, data: Path) -> dict[str, float]:
    """Where it would take too long, its time for one query and for many is carried on in a straight line."""
    peer, ours, theirs = yardstick(data, "peers").PEERS[PEERS[case]], left["text"].to_list(), right["text"].to_list()
    peer(ours[:100], theirs[:100])
    some = min(_PAIRS_FOR_A_PEER[PEERS[case]] // len(theirs), len(ours))
    taken = seconds(lambda: peer(ours[:some], theirs), 5 if len(ours) < 5000 else 1)
    if some == len(ours):
        return {case: taken}
    fixed = seconds(lambda: peer(ours[:1], theirs))
    return {case: fixed + (taken - fixed) * len(ours) / some, "estimated": True}


def run(command: list[str], folder: Path) -> tuple[str, float, float]:
    """Its output, its seconds, and its peak memory in GiB."""
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, subprocess.Popen(command, cwd=folder, stdout=output) as process:
        _, status, usage = os.wait4(process.pid, 0)
        taken = time.perf_counter() - began
        if status:
            raise RuntimeError(f"{command} failed")
        output.seek(0)
        return output.read(10_000), taken, usage.ru_maxrss / 2**20


def measure(options, rows: int, folder: Path):
    """(what, interface, seconds, GiB, whether it is an estimate) for each case."""
    arguments = "--data", options.data.resolve(), "--kind", options.kind, "--seed", options.seed, "--rows", rows
    itself = [sys.executable, "-m", "benchmarks.speed", *map(str, arguments), "--folder", str(folder), "--case"]
    top, cases, repeats = Path(__file__).parents[1], options.only, 3 if rows < 5000 else 1
    run([*itself, "inputs"], top)
    for case in cases * ("Python" in options.through):
        output, _, memory = run([*itself, case], top)
        estimated = (times := json.loads(output)).pop("estimated", False)
        yield from ((what, "Python", taken, memory * (case in FEATURES), estimated) for what, taken in times.items())
    commands = {case: [*as_command(case), "-q"] for case in cases if case in FEATURES}
    commands |= {what: line.split() for what, line in COMMANDS.items() if "Matcher" in cases}
    for what, line in commands.items() if "Command" in options.through else ():
        yield what, "Command", *run([sys.executable, "-m", "samewise", *line], folder)[1:], False
    if "HTTP" in options.through:
        yield from ((what, "HTTP", taken, 0, False) for what, taken in timed_over_http(cases, folder, repeats))


def shown(taken: float, memory: float, estimated: bool) -> str:
    time = f"{taken * 1000:.2g} ms" if taken < 0.0995 else f"{taken:.2g} s" if taken < 9.95 else f"{taken:,.0f} s"
    return "~" * estimated + time + f", {memory:.1f} GiB" * (memory > 0.5)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--kind", choices=["company", "person", "address"], default="company")
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000])
    cases = [*FEATURES, "Matcher", *PEERS]
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--case", help="used by the benchmark itself, with --folder")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    if options.case == "inputs":
        return write_inputs(options.data, options.kind, options.rows[0], options.seed, options.folder)
    if options.case:
        os.chdir(options.folder)
        return print(json.dumps(timed_in_python(options.case, options.data)))
    results = {}
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            for what, interface, *cell in measure(options, rows, Path(folder)):
                results.setdefault(what, {})[interface, rows] = shown(*cell)
                print(f"{rows:,} {interface} {what}: {shown(*cell)}", file=sys.stderr, flush=True)
    print(f"{options.kind}, seed {options.seed}, {os.cpu_count()} cores\n")
    columns = [(interface, rows) for interface in options.through for rows in options.rows]
    return print_table(
        ["", *(f"{interface}, {rows:,}" for interface, rows in columns)],
        [[what, *(cells.get(column, "") for column in columns)] for what, cells in results.items()],
    )


if __name__ == "__main__":
    main()
