"""Slips that any kind of text suffers."""

import re
from bisect import bisect
from collections.abc import Iterable
from random import Random

from rapidfuzz.distance import OSA

_KEYBOARD = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
_LETTERS = "".join(_KEYBOARD)
_SOUNDS_ALIKE = [
    pair.split(":")
    for pair in [
        "ph:f",
        "ck:k",
        "c:k",
        "s:z",
        "y:i",
        "ie:y",
        "ee:ea",
        "ei:ie",
        "ou:o",
        "er:or",
        "en:an",
        "on:en",
        "v:w",
        "sch:sh",
        "th:t",
        "x:ks",
        "rn:m",
        "l:i",
    ]
]
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ø": "oe", "å": "aa"})


def typo(word: str, rng: Random) -> str:
    at = rng.randrange(len(word))
    if at == 0 and rng.random() < 0.4:  # First letters are mistyped less often.
        at = rng.randrange(len(word))
    before, letter, after = word[:at], word[at], word[at + 1 :]
    match rng.randrange(8):
        case 0:
            row = next((row for row in _KEYBOARD if letter.lower() in row), _LETTERS)
            near = max(row.find(letter.lower()), 0) + rng.choice((-1, 1))
            return before + row[near % len(row)] + after
        case 1:
            return before + rng.choice(_LETTERS + "0135" * bool(before and after)) + after
        case 2 | 3:
            return before + after
        case 4:
            return before + rng.choice((letter, rng.choice(_LETTERS), rng.choice(_LETTERS))) + letter + after
        case 5 | 6 if after:
            return before + after[0] + letter + after[1:]
    swaps = [(a, b) for pair in _SOUNDS_ALIKE for a, b in (pair, pair[::-1]) if a in word]
    return word.replace(*rng.choice(swaps), 1) if swaps else before + letter * 2 + after


def mistype(text: str, rng: Random, rate: float) -> str:
    """With chance `rate` one typo, and then often another."""
    while rng.random() < rate and (words := list(re.finditer(r"[^\W\d]{4,}", text))):
        word = rng.choice(words)
        text = text[: word.start()] + typo(word[0], rng) + text[word.end() :]
        rate = 0.25
    return text


def repunctuate(text: str, rng: Random) -> str:
    luck = rng.random()
    if luck < 0.15:
        return re.sub(r"[,()/-]", " ", text)
    if luck < 0.22:
        return re.sub(r"[,.()]", "", text)
    if luck < 0.24:
        return re.sub(r"[,.()/-]", "", text)
    return text.translate(_SPELLED_OUT) if luck < 0.5 else text


def respace(text: str, rng: Random) -> str:
    """Lose a space between words, or all of them, or gain one."""
    luck = rng.random()
    if luck < 0.15:
        return re.sub(r"(?<=\D) (?=\D)", "", text)
    pattern, filler = (r"(?<=[^\W\d]) (?=[^\W\d])", "") if luck < 0.7 else (r"(?<=[^\W\d]{3})(?=[^\W\d]{3})", " ")
    if not (places := list(re.finditer(pattern, text))):
        return text
    place = rng.choice(places)
    return text[: place.start()] + filler + text[place.end() :]


def contract(word: str, rng: Random) -> str:
    """An abbreviation that nobody has listed: Equip, Hldgs, Natl."""
    luck = rng.random()
    if luck < 0.55:
        return word[: rng.randint(3, max(3, min(6, len(word) - 2)))]
    consonants = word[0] + re.sub(r"[aeiou]", "", word[1:], flags=re.I)
    return consonants if luck < 0.8 or len(consonants) < 5 else consonants[: rng.randint(2, 3)] + consonants[-1]


class LookAlikes:
    """Real words that begin or end like a given one, and are more than a slip away from it."""

    def __init__(self, words: Iterable[str]) -> None:
        distinct = {word.lower() for word in words if word.isalpha() and len(word) > 2}
        self._sorted = {direction: sorted(word[::direction] for word in distinct) for direction in (1, -1)}

    def of(self, word: str, rng: Random, *, fewest_edits: int = 2) -> str:
        while True:
            direction = rng.choice((1, -1))
            words, reach = self._sorted[direction], rng.choice((4, 15, 60))
            other = words[(bisect(words, word.lower()[::direction]) + rng.randint(-reach, reach)) % len(words)][
                ::direction
            ]
            if OSA.distance(other, word.lower()) >= fewest_edits:
                return other.title()


def near_number(number: str, rng: Random) -> str:
    """Another number, of the sort that a careless matcher takes for this one."""
    value = int(number)
    options = [value + step for step in (-2, -1, 1, 2, 4, -4, 10, 100, rng.randint(3, 60))]
    options += [int(number[::-1]), int(number[:-2] + number[-2:][::-1]), value * 10 + rng.randrange(10)]
    options += [value // 10, int(number[1:] or 0)]
    return str(rng.choice([option for option in options if option > 0 and option != value]))
