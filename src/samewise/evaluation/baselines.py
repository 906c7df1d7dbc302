"""The classic string similarities, each between 0 and 1, to set a model's scores beside."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler, LCSseq, Levenshtein
from scipy.sparse import csr_array

from samewise.runtime.arrays import Array, run_of_each
from samewise.text.splitting import split

# Given the reference, a baseline returns what scores some queries against all of it.
Scoring = Callable[[list[str]], Array]
Baseline = Callable[[list[str]], Scoring]

_LEGAL_WORDS = re.compile(r"\b(inc|corp)\b")


def cleaned(texts: list[str]) -> list[str]:
    """As samewise reads them, so that case, accents and punctuation handicap no baseline."""
    words = split(texts)
    spelled = pl.DataFrame(
        {"row": run_of_each(words.offsets), "word": pl.Series(words.vocabulary.spelled(), dtype=pl.String)[words.ids]}
    )
    joined = spelled.group_by("row").agg(pl.col("word").str.join(" "))
    return pl.repeat("", len(texts), eager=True).scatter(joined["row"], joined["word"]).to_list()


def _by_distance(similarity: Callable[..., float], prepare: Callable[[str], str] | None = None) -> Baseline:
    return lambda reference: (
        lambda queries: process.cdist(queries, reference, scorer=similarity, processor=prepare, workers=-1)
    )


def _tf_idf(reference: list[str]) -> Scoring:
    """Cosine over character trigrams."""

    def counts(texts: list[str]) -> csr_array:
        padded = [f" {text} " for text in texts]
        codes = np.frombuffer("".join(padded).encode(), np.uint8).astype(np.int64)
        rows = np.repeat(np.arange(len(texts)), [len(text) for text in padded])
        whole = rows[:-2] == rows[2:]
        trigrams = (codes[:-2] << 14 | codes[1:-1] << 7 | codes[2:])[whole]
        return csr_array((np.ones(len(trigrams), np.float32), (rows[:-2][whole], trigrams)), (len(texts), 1 << 21))

    def weighed(matrix: csr_array) -> csr_array:
        matrix.data *= idf[matrix.indices]
        rows = run_of_each(matrix.indptr)
        matrix.data /= np.sqrt(np.bincount(rows, matrix.data**2))[rows].astype(np.float32)
        return matrix

    listed = counts(reference)
    idf = (1 + np.log((1 + len(reference)) / (1 + np.bincount(listed.indices, minlength=1 << 21)))).astype(np.float32)
    by_trigram = weighed(listed).T.tocsr()
    return lambda queries: np.minimum((weighed(counts(queries)) @ by_trigram).toarray(), 1)


BASELINES: dict[str, Baseline] = {
    "Levenshtein": _by_distance(Levenshtein.normalized_similarity),
    "Jaro-Winkler": _by_distance(JaroWinkler.similarity),
    "TF-IDF": _tf_idf,
    # The error model of a simple spelling corrector: the letters that are right, over the longer length.
    "right letters": _by_distance(
        LCSseq.normalized_similarity, lambda text: _LEGAL_WORDS.sub("", text).replace(" ", "")
    ),
}
