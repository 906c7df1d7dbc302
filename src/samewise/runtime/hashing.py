"""Hashing inside kernels. Saved models and indexes depend on every bit of it."""

from typing import Any

import numpy as np

from samewise.runtime.compiled import step


@step
def mix(value: Any) -> Any:
    """Scramble 64 bits (the finaliser of SplitMix64)."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@step
def fold(digest: Any, value: Any) -> Any:
    """Add one value to a running hash; `mix` the result before using its bits."""
    return (np.uint64(digest) ^ np.uint64(value)) * np.uint64(0x100000001B3) + np.uint64(0x9E3779B97F4A7C15)
