"""Joins with known answers, made up from grouped spellings. The scorer learns from these what its evidence is worth."""

from dataclasses import dataclass, replace

import numpy as np

from samewise.runtime.arrays import Array, take_runs
from samewise.training.examples import Entities


@dataclass(frozen=True)
class Simulation:
    """A query matches the reference rows that have its label."""

    reference: list[str]
    reference_labels: Array
    queries: list[str]
    query_labels: Array

    def swollen(self, others: Entities, count: int, rng: np.random.Generator) -> "Simulation":
        """With up to `count` more rows in the reference, which no query matches."""
        rows, _ = others.draw_pairs(others.draw(count, rng, run=1), rng)
        labels = np.concatenate([self.reference_labels, -1 - np.arange(len(rows))])
        return replace(self, reference=self.reference + others.texts[rows].to_list(), reference_labels=labels)


def simulate(
    entities: Entities,
    rng: np.random.Generator,
    *,
    size: int,
    queries: int,
    run: int = 1,
    usual_first: bool = True,
    repeats: float = 0.0,
    verbatim: float = 0.05,
) -> Simulation:
    """List about `size` entities, and ask for them and for others like them, seven to three.

    `usual_first` lists each entity by its usual spelling. `repeats` is the chance that each further spelling is
    listed too, and `verbatim` that a query is spelled exactly as it is, or would be, listed.
    """
    chosen = entities.draw(round(size / 0.7), rng, run=run)
    starts, sizes = entities.offsets[chosen], entities.sizes()[chosen]
    listed_as = np.zeros_like(sizes) if usual_first else rng.integers(sizes)
    # Which spelling is asked must not depend on whether the entity is listed, or its style would give that away.
    copied = rng.random(len(chosen)) < verbatim
    asked_as = np.where(copied, listed_as, (listed_as + 1 + rng.integers(np.maximum(sizes - 1, 1))) % sizes)
    asked = rng.permutation(np.flatnonzero(copied | (sizes > 1)))[:queries]
    listed = rng.random(len(chosen)) < 0.7
    listed[rng.integers(len(chosen))] = True

    rows, _ = take_runs(entities.offsets, chosen[listed])
    further = rows[(rng.random(len(rows)) < repeats) & ~np.isin(rows, starts + asked_as)]
    rows = np.union1d((starts + listed_as)[listed], further)
    return Simulation(
        entities.texts.gather(rows).to_list(),
        np.searchsorted(entities.offsets, rows, side="right") - 1,
        entities.texts.gather((starts + asked_as)[asked]).to_list(),
        chosen[asked],
    )
