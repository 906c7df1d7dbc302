"""How the time and memory of the commands grow with ten times the length of a cell."""

import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.speed import run, shown
from benchmarks.tasks import make_task, parser_with_data, print_table

# Rows, and how many names make up one cell. The last cells are just under the limit of 1 MB.
SIZES = [(10_000, 1), (10_000, 10), (10_000, 100), (50, 2500), (50, 25_000)]
COMMANDS = {
    "join": "join left.csv right.csv --on text --explain",
    "join, two columns": "join left.csv right.csv --on text --on address",
    "dedupe": "dedupe right.csv --on text",
    "index build": "index build right.csv --on text -o saved",
}


def lengthened(table: pl.DataFrame, filler: pl.Series, names: int) -> pl.DataFrame:
    """Each text is followed by other names, as a note that was pasted into the cell would be."""
    notes = [filler.sample(names - 1, with_replacement=True, seed=at).str.join(" ") for at in range(len(table))]
    return table.select("id", "address", text=pl.col("text") + " " + pl.concat(notes))


def main() -> None:
    options, lines = parser_with_data(__doc__).parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        left, right = make_task(options.data, "company", 20_000, 20_000, folder, options.seed)
        for rows, names in SIZES:
            for side, table in (("left", left), ("right", right)):
                lengthened(table.head(rows), right["text"], names).write_csv(folder / f"{side}.csv")
            commands = ([sys.executable, "-m", "samewise", *line.split(), "-q"] for line in COMMANDS.values())
            cells = (run(command, folder)[1:] for command in commands)
            size = (folder / "right.csv").stat().st_size / 2**20
            lines.append([f"{rows:,}", f"{names:,}", f"{size:.0f} MB", *(shown(*cell, False) for cell in cells)])
            print(*lines[-1], file=sys.stderr, flush=True)
    print_table(["Rows", "Names in a cell", "Each file", *COMMANDS], lines)


if __name__ == "__main__":
    main()
