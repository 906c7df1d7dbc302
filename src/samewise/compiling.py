"""Compiling every kernel that matching needs, by doing each kind of job on a few rows."""

from itertools import product

import numpy as np
import polars as pl

from samewise.api import compare, dedupe, join
from samewise.model.encoder import DIMENSIONS, quantise

_SYLLABLES = [a + b for a in "bdklmnr" for b in "ai"]


def compile_kernels() -> None:
    compare("Acme Mfg", "Acme Manufacturing")
    quantise(np.ones((1, DIMENSIONS)))  # No job needs it until its reference is large.
    # With enough rows to have habits, and some in another script.
    names = ["Иван Петров", *(f"{a}{b}n {b}{a}ra Ltd" for a, b in product(_SYLLABLES, repeat=2))]
    rows = pl.DataFrame({"name": names, "zip": [str(10_000 + 7 * (at // 2)) for at in range(len(names))]})
    for on in ("name", rows.columns):
        join(rows, rows, on=on, explain=True, aliases="sp500", k=2)
        join(rows, rows, on=on, explain=True, screen=True)
        dedupe(rows, on=on, merge=True)
