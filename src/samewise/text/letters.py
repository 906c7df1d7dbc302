"""Comparing two runs of letters, inside kernels. A run is at most MAX_LETTERS positions in ALPHABET."""

import numpy as np

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import step, view
from samewise.text.words import ALPHABET, DIGIT

# Consonants that romanisations and misspellings trade for one another. Vowels, h and y are left out of a sound.
_SOUND_GROUPS = ["bpfvw", "ckqgx", "szj", "dt", "l", "mn", "r"]
_SILENT = 255
_SOUNDS = np.array(
    [next((ALPHABET.index(group[0]) for group in _SOUND_GROUPS if letter in group), _SILENT) for letter in ALPHABET],
    np.uint8,
)
_SOUNDS[DIGIT:] = np.arange(DIGIT, len(ALPHABET))


def distance_scratch() -> Array:
    return np.zeros(len(ALPHABET), np.uint64)


@step
def edit_distance(a: Array, b: Array, positions: Array) -> int:
    """Insertions, deletions, substitutions and swaps of neighbours, by Hyyrö's bit-parallel method.

    `positions` comes from `distance_scratch`, and is left as it was found.
    """
    if len(a) == 0:
        return len(b)
    one = np.uint64(1)
    for at in range(len(a)):
        positions[a[at]] |= one << np.uint64(at)
    distance, last = len(a), np.uint64(len(a) - 1)
    rises, falls, level, previous = ~np.uint64(0), np.uint64(0), np.uint64(0), np.uint64(0)
    for letter in b:
        equal = positions[letter]
        swapped = ((~level & equal) << one) & previous
        level = (((equal & rises) + rises) ^ rises) | equal | falls | swapped
        gains, losses = falls | ~(level | rises), level & rises
        distance += int(gains >> last & one > 0) - int(losses >> last & one > 0)
        gains = gains << one | one
        rises, falls, previous = losses << one | ~(level | gains), gains & level, equal
    for letter in a:
        positions[letter] = 0
    return distance


@step
def shared_bigrams(a: Array, b: Array, positions: Array) -> int:
    """How many of the neighbouring letters of `b` are also neighbours in `a`. `positions` is as above."""
    one, shared = np.uint64(1), 0
    for at in range(len(a) - 1):
        positions[a[at]] |= one << np.uint64(a[at + 1])
    for at in range(len(b) - 1):
        shared += int(positions[b[at]] >> np.uint64(b[at + 1]) & one > 0)
    for letter in a:
        positions[letter] = 0
    return shared


@step
def common_prefix(a: Array, b: Array) -> int:
    size = 0
    while size < min(len(a), len(b)) and a[size] == b[size]:
        size += 1
    return size


@step
def common_suffix(a: Array, b: Array) -> int:
    size = 0
    while size < min(len(a), len(b)) and a[len(a) - 1 - size] == b[len(b) - 1 - size]:
        size += 1
    return size


@step
def abbreviates(a: Array, b: Array) -> bool:
    """Whether the shorter run is the longer one with letters left out, though not its first: Mfg, Manufacturing."""
    short, long = (a, b) if len(a) < len(b) else (b, a)
    if short[0] != long[0]:
        return False
    found = 0
    for letter in long:
        if found < len(short) and short[found] == letter:
            found += 1
    return found == len(short)


@view
def sound_of(letters: Array, out: Array) -> Array:
    """The consonant groups of a word, without repeats: Qadhafi and Kaddafy sound the same."""
    size, previous = 0, _SILENT
    for letter in letters:
        sound = _SOUNDS[letter]
        out[size] = sound
        size += (sound != _SILENT) & (sound != previous)
        previous = sound
    return out[:size]
