"""The protocol of the Deep Conflation paper on a generated stand-in for its private data.

Each of ten folds trains on 80% of the pairs, stops by 10%, and ranks the other 10% by exact cosine in both directions.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl
import torch

from samewise.evaluation.metrics import rank_scores, ranks_of_truth
from samewise.model.string_networks import NETWORKS, Cnn
from samewise.training.encoding import Schedule, fit_encoder
from samewise.training.examples import Entities
from samewise.training.losses import Softmax


class PlainCnn(Cnn):
    """The same weights, applied by nn.Conv1d to the padded batch."""

    def features(self, symbols, offsets):
        lengths = np.diff(offsets)
        positions = offsets[:-1, None] + np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
        embedded = self.embedding(torch.as_tensor(symbols[positions]).long()).transpose(1, 2)
        pooled = []
        for layer in self.filters:
            maps = layer(embedded)
            beyond = torch.arange(maps.shape[2]) > torch.as_tensor(lengths - layer.kernel_size[0])[:, None, None]
            pooled.append(maps.masked_fill(beyond, -torch.inf).max(dim=2).values)
        return torch.cat(pooled, dim=1).tanh()


def run_fold(pairs: pl.DataFrame, kind: type, fold: int, epochs: int) -> list[dict]:
    tenth = (np.random.default_rng(0).permutation(len(pairs)) + fold) % 10
    training, validation = (
        Entities.of(pairs.filter(part).with_row_index("entity").unpivot(index="entity", value_name="text"))
        for part in (tenth > 1, tenth == 1)
    )
    torch.manual_seed(fold)
    network, began = kind(), time.perf_counter()
    fit_encoder(network, training, validation, Softmax(), Schedule(epochs), np.random.default_rng(fold))
    seconds = time.perf_counter() - began
    with torch.no_grad():
        clean, damaged = (network(texts.to_list()).numpy() for texts in pairs.filter(tenth == 0))
    return [
        {
            "queries": queries,
            **rank_scores(ranks_of_truth(cosines, np.eye(len(cosines), dtype=bool))),
            **{f"top{place}": np.sort(cosines)[:, -place].mean() for place in range(1, 5)},
            "seconds": seconds,
        }
        for queries, cosines in (("clean", clean @ damaged.T), ("damaged", damaged @ clean.T))
    ]


def show(name: str, results: pl.DataFrame) -> None:
    results = results.with_columns(pl.col("^recall.*$") * 100)
    for (queries,), folds in results.group_by("queries", maintain_order=True):
        figures = (f"{column.name} {column.mean():.3f} ± {column.std() or 0:.3f}" for column in folds.drop("queries"))
        print(name, f"{queries} queries", *figures, sep=" | ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds paper/pairs.tsv")
    parser.add_argument("--encoders", nargs="+", default=list(NETWORKS), help="also plain-cnn, to time cnn against")
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--epochs", type=int, default=Schedule.epochs)
    options = parser.parse_args()
    pairs = pl.read_csv(options.data / "paper" / "pairs.tsv", separator="\t", has_header=False)
    for name in options.encoders:
        kind = (NETWORKS | {"plain-cnn": PlainCnn})[name]
        run_fold(pairs.head(500), kind, 0, epochs=1)  # so that no timing includes compiling
        show(
            name,
            pl.DataFrame(row for fold in range(options.folds) for row in run_fold(pairs, kind, fold, options.epochs)),
        )


if __name__ == "__main__":
    main()
