import re

import numba
import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, Postfix, Prefix

from samewise.text import letters
from samewise.text.words import ALPHABET, MAX_LETTERS

runs = st.text("abcd1", min_size=1, max_size=MAX_LETTERS)


def codes(text):
    return np.array([ALPHABET.index(letter) for letter in text], np.uint8)


def measure(a, b, scratch, sounds):
    alike = letters.common_prefix(a, b), letters.common_suffix(a, b), letters.abbreviates(a, b)
    return letters.edit_distance(a, b, scratch), alike, len(letters.sound_of(a, sounds))


measure = numba.njit(measure)


@given(runs, runs)
@example("a" * MAX_LETTERS, "b" * MAX_LETTERS)
@example("abcd", "acbd")
def test_measures_agree_with_plain_versions(a, b):
    scratch = letters.distance_scratch()
    distance, alike, _ = measure(codes(a), codes(b), scratch, np.empty(MAX_LETTERS, np.uint8))
    short, long = (a, b) if len(a) < len(b) else (b, a)
    prefix, suffix = Prefix.similarity(a, b), Postfix.similarity(a, b)
    rest = iter(long)
    assert distance == OSA.distance(a, b)
    assert alike == (prefix, suffix, short[0] == long[0] and all(letter in rest for letter in short))
    assert not scratch.any()


@given(st.text(ALPHABET, min_size=1, max_size=20))
def test_sound_agrees_with_a_plain_version(word):
    sounds = np.empty(MAX_LETTERS, np.uint8)
    *_, size = measure(codes(word), codes(word), letters.distance_scratch(), sounds)
    grouped = word.translate(str.maketrans("pfvwkqgxzjtn", "bbbbccccssdm"))
    assert sounds[:size].tolist() == codes(re.sub("[aeiouyh]", "", re.sub(r"(.)\1+", r"\1", grouped))).tolist()


compiled_shared_bigrams = numba.njit(lambda a, b, scratch: letters.shared_bigrams(a, b, scratch))


@given(runs, runs)
def test_shared_bigrams(a, b):
    expected = sum(b[at : at + 2] in a for at in range(len(b) - 1))
    assert compiled_shared_bigrams(codes(a), codes(b), letters.distance_scratch()) == expected
