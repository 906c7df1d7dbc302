"""Finding many values in a sorted array, and telling which of many are the same."""

import numpy as np

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel
from samewise.runtime.hashing import mix


def find_sorted(haystack: Array, needles: Array) -> Array:
    """Each needle's position in a sorted array of the same type, or -1."""
    found = np.empty(len(needles), np.int64)
    _bisect(haystack, needles if needles.flags.carray else needles.copy(), found)
    return found


@kernel
def _bisect(haystack: Array, needles: Array, found: Array) -> None:
    """All needles take each step together, so that their cache misses overlap. NumPy's wait for one another."""
    size = len(haystack)
    found[:] = 0
    while size > 1:
        half = size // 2
        for at in range(len(needles)):
            found[at] += half * (haystack[np.uint64(found[at] + half)] <= needles[at])
        size -= half
    for at in range(len(needles)):
        found[at] = found[at] if size and haystack[np.uint64(found[at])] == needles[at] else -1


def numbered(keys: Array) -> tuple[Array, Array]:
    """Where each distinct integer first occurs, and each one's number among those. It is `np.unique` without a sort."""
    firsts, numbers = np.empty(len(keys), np.int64), np.empty(len(keys), np.int32)
    table = np.zeros(1 << (2 * len(keys)).bit_length(), np.int32)
    return firsts[: _number(np.ascontiguousarray(keys, np.uint64), table, numbers, firsts)], numbers


@kernel
def _number(keys: Array, table: Array, numbers: Array, firsts: Array) -> int:
    """`table` is zeros, a power of two long."""
    count, mask = 0, len(table) - 1
    for at, key in enumerate(keys):
        slot = np.int64(mix(key)) & mask
        while table[slot] and keys[table[slot] - 1] != key:
            slot = (slot + 1) & mask
        if table[slot]:
            numbers[at] = numbers[table[slot] - 1]
        else:
            table[slot], numbers[at], firsts[count] = at + 1, count, at
            count += 1
    return count
