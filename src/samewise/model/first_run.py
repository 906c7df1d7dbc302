"""The two kernels that take longest to compile, called on no pairs, so that neither waits for the kernels before it."""

import numpy as np

from samewise.model.alignment import LINK_FIELDS, Alignments
from samewise.model.column import TRAITS, Column
from samewise.model.differences import DIFFERENCES, describe_differences
from samewise.model.encoder import DIMENSIONS
from samewise.model.features import Setting
from samewise.model.loading import shipped_model
from samewise.text.words import Vocabulary, Words

_NO_ROWS = np.empty(0, np.int64)


def elsewhere() -> None:
    model, column = shipped_model(), _no_texts()
    model.scorer.fits(column, _NO_ROWS, column, _NO_ROWS, Setting.of(model.lexicon))


def meanwhile() -> None:
    column, aligned = _no_texts(), Alignments(_NO_ROWS, _NO_ROWS, np.empty((0, LINK_FIELDS), np.int8))
    describe_differences(column, _NO_ROWS, column, _NO_ROWS, aligned, DIFFERENCES)


def _no_texts() -> Column:
    vocabulary = Vocabulary._make(np.empty(0, kind) for kind in ("u8", "u1", "i8", "u1"))
    words = Words(_NO_ROWS, np.empty(0, "i4"), np.empty(0, "u1"), vocabulary)
    vectors, of_words = np.empty((0, DIMENSIONS), "i1"), (np.empty(0, kind) for kind in ("f4", "i8", "i4", "i2"))
    return Column._make(
        [words, 0, vectors, vectors, *of_words, np.empty((0, len(TRAITS)), "f4"), np.empty((0, 2), "f4")]
    )
