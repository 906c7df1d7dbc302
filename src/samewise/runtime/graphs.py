"""Graphs over rows."""

import numpy as np

from samewise.runtime.arrays import Array


def connected(count: int, a: Array, b: Array) -> Array:
    """A label for each of `count` nodes, shared by those that the edges a[i]-b[i] connect."""
    from scipy.sparse import coo_array, csgraph  # Slow to import, and a plain join never needs it.

    return csgraph.connected_components(coo_array((np.ones(len(a), bool), (a, b)), (count, count)), directed=False)[1]
