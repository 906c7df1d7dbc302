"""The networks that score a query's contenders again. They read figures only, so any `words` model can use them."""

from dataclasses import dataclass
from functools import cached_property

from samewise.model.scorer import Layers, matrices_of, run_matrices
from samewise.runtime.arrays import Array
from samewise.runtime.sparse_products import Rows


@dataclass(frozen=True)
class SecondStage:
    habit_layers: Layers  # for a join whose habits are known
    join_layers: Layers  # for any other
    within_layers: Layers  # for the pairs of one table, of which many may be right for one value
    # How far a match weight is drawn towards the first stage's, on a table where the two stages agree; by how much of
    # their difference at most; and how far always, in a model that borrows this stage and may know another kind.
    blend: Array

    @cached_property
    def _matrices(self) -> list[list[Rows]]:
        return [matrices_of(layers) for layers in (self.habit_layers, self.join_layers, self.within_layers)]

    def log_odds(self, figures: Array, habits: Array | None, *, within: bool) -> Array:
        return run_matrices(self._matrices[2 if within else habits is None], figures, habits)[:, 0].copy()
