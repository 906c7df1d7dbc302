"""The network that weighs a name against the world. It reads figures only, so any `words` model can use it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samewise.model.scorer import Layers, matrices_of, run_matrices
from samewise.runtime.arrays import Array
from samewise.runtime.sparse_products import Rows


@dataclass(frozen=True)
class ScreeningStage:
    link_layers: Layers
    pair_layers: Layers  # They read the sum over a pair's links, and then its own figures.

    @cached_property
    def _matrices(self) -> tuple[list[Rows], list[Rows]]:
        return matrices_of(self.link_layers), matrices_of(self.pair_layers)

    def log_odds(self, offsets: Array, of_links: Array, of_pairs: Array) -> Array:
        """Each pair's log likelihood ratio, as one person against two."""
        if not len(of_pairs):
            return np.empty(0, np.float32)
        links = run_matrices(self._matrices[0], of_links)[:, : self.link_layers[-1].shape[1]]
        return run_matrices(self._matrices[1], np.hstack([np.add.reduceat(links, offsets[:-1]), of_pairs]))[:, 0].copy()
