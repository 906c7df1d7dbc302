import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samewise.runtime.instructions import quick_log
from samewise.runtime.lookup import find_sorted, numbered
from samewise.runtime.products import LOWEST_INTEGER, PANEL, Matrix, byte_panels, in_pairs, multiply
from samewise.runtime.sparse_products import Rows, multiply_sparse

shapes = st.tuples(st.integers(0, 20), st.integers(1, 40).map(lambda half: 2 * half), st.integers(1, 70))


def product(left, matrix, floor):
    """With a spare row, to show that nothing is written past the end."""
    out = np.full((len(left) + 1, matrix.bias.size), 7, matrix.bias.dtype)
    multiply(left, matrix.panels, matrix.bias, floor, out[:-1])
    assert (out[-1] == 7).all()
    return out[:-1]


@given(shapes)
def test_a_product_of_integers_is_exact(shape):
    rng, (rows, inner, columns) = np.random.default_rng(shape), shape
    left, right = rng.integers(-508, 509, (rows, inner)), rng.integers(-127, 128, (inner, columns))
    panels = byte_panels(right.T[::-1].astype(np.int8), np.arange(columns)[::-1].copy())
    matrix = Matrix(panels, np.zeros((1, len(panels) * PANEL), np.int32))
    assert np.array_equal(product(in_pairs(left), matrix, LOWEST_INTEGER)[:, :columns], left @ right)


@given(shapes)
def test_a_product_of_floats_has_its_bias_and_floor_and_ignores_the_other_rows(shape):
    rng, (rows, inner, columns) = np.random.default_rng(shape), shape
    left, right, bias = (rng.normal(size=size).astype("f4") for size in ((rows, inner), (inner, columns), columns))
    matrix, floor = Matrix.of(right.T, bias), np.float32(0)
    whole = product(left, matrix, floor)
    assert np.allclose(whole[:, :columns], np.maximum(left @ right + bias, 0), atol=1e-4)
    assert np.array_equal(product(left[3:], matrix, floor), whole[3:])
    assert np.array_equal(product(left[:1], matrix, floor), whole[:1])


@pytest.mark.parametrize("kind", [np.float32, np.int8])
@given(st.integers(0, 5), st.integers(1, 40), st.integers(1, 200))
def test_a_product_of_sparse_rows_is_exact_at_any_width(kind, rows, half, columns):
    rng = np.random.default_rng([rows, half, columns])
    left = rng.integers(-508, 509, (rows, 2 * half)) * (rng.random((rows, 2 * half)) < 0.3)
    right, bias = rng.integers(-127, 128, (2 * half, columns)), rng.integers(-9, 9, columns)
    matrix = Rows.of(right.astype(kind), bias)
    out, floor = np.full((rows + 1, matrix.bias.size), 7, matrix.bias.dtype), matrix.bias.dtype.type(0)
    multiply_sparse(in_pairs(left) if kind == np.int8 else left.astype(kind), matrix.weights, matrix.bias, floor, out)
    assert np.array_equal(out[:-1, :columns], np.maximum(left @ right + bias, 0)) and (out[-1] == 7).all()


def test_products_are_right_on_a_processor_without_wide_registers(tmp_path):
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", "a_product_of"]
    assert b"4 passed" in subprocess.run(command, env=os.environ | settings, capture_output=True, check=True).stdout


@pytest.mark.parametrize("kind", [np.uint32, np.uint64])
@given(st.sets(st.integers(0, 40)), st.lists(st.integers(0, 40)))
def test_find_sorted_against_a_list(kind, values, wanted):
    top, listed = np.iinfo(kind).max, sorted(values, reverse=True)
    found = find_sorted(top - np.array(listed, kind), top - np.array(wanted, kind))
    assert found.tolist() == [listed.index(value) if value in values else -1 for value in wanted]


@given(st.lists(st.integers(-3, 30).map(lambda value: value << 40)))
def test_numbered_against_a_dict(keys):
    firsts, numbers = numbered(np.array(keys, np.int64))
    distinct = list(dict.fromkeys(keys))
    assert (firsts.tolist(), numbers.tolist()) == (list(map(keys.index, distinct)), list(map(distinct.index, keys)))


def test_quick_log_against_numpy():
    compiled, values = numba.njit(lambda value: quick_log(value)), np.geomspace(1e-30, 1e30, 5001, dtype=np.float32)
    assert list(map(compiled, values)) == pytest.approx(np.log(values.astype(float)), rel=3e-7, abs=3e-7)
    assert compiled(np.float32(1)) == 0
