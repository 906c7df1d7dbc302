"""More examples from the ones given: a swap of words that several pairs show is tried on other texts too.

A few hundred pairs may show that "st" is "street", each in one place of a long address. Replayed in texts of every
length, the swap is learned as a fact about the words.
"""

import re
from collections import Counter, defaultdict

import numpy as np

from samewise.training.examples import Entities

_WORD = re.compile(r"[^\W\d]+")
_FEWEST_SIGHTINGS = 3
_MOST_READ = 50_000


class Replay:
    def __init__(self, entities: Entities, rng: np.random.Generator) -> None:
        self._rng, self._swaps = rng, defaultdict[str, list[str]](list)
        seen = Counter[tuple[str, str]]()
        rows = entities.draw_pairs(entities.draw(_MOST_READ, rng, run=1), rng)
        for texts in zip(*(entities.texts[side].str.to_lowercase() for side in rows), strict=True):
            a, b = (set(_WORD.findall(text)) for text in texts)
            if len(a - b) == len(b - a) == 1:
                seen.update([(*(a - b), *(b - a)), (*(b - a), *(a - b))])
        for (word, other), count in sorted(seen.items()):
            if count >= _FEWEST_SIGHTINGS:
                self._swaps[word].append(other)

    def pair(self, text: str) -> tuple[str, str] | None:
        """The start of `text`, with and without one swap; None if no swap applies."""
        words = list(_WORD.finditer(text))
        if not (swappable := [at for at, word in enumerate(words) if word[0].lower() in self._swaps]):
            return None
        at = swappable[self._rng.integers(len(swappable))]
        word, others = words[at], self._swaps[words[at][0].lower()]
        other = others[self._rng.integers(len(others))]
        other = other.upper() if word[0].isupper() else other.title() if word[0].istitle() else other
        last = min(max(at, 1) + self._rng.geometric(0.6) - 1, len(words) - 1)
        end = len(text) if last == len(words) - 1 else words[last].end()
        return text[:end], text[: word.start()] + other + text[word.end() : end]
