"""Matrix products inside kernels, of float32 or of small integers.

BLAS has no integer product, cannot be called between two steps of a kernel, and gives a row other last digits in
another batch. Our matrices are small enough that one tile of vector registers is all it takes to match it.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel
from samewise.runtime.instructions import prefetch_row

PANEL = 32  # columns that lie together in memory
LOWEST_INTEGER = np.int32(-(2**31))  # as a floor, none
_TILE_ROWS = 6  # With two registers a row, the sums leave a few of sixteen registers for the factors.


class Matrix(NamedTuple):
    """The right-hand side of a product of floats, with its columns padded to whole panels."""

    panels: Array  # [panel, row, PANEL]
    bias: Array  # [1, columns]

    @staticmethod
    def of(columns: Array, bias: Array | float = 0) -> "Matrix":
        """From its transpose."""
        padded = np.pad(columns.astype(np.float32), ((0, -len(columns) % PANEL), (0, 0)))
        biases = np.zeros((1, len(padded)), np.float32)
        biases[0, : len(columns)] = bias
        return Matrix(padded.reshape(-1, PANEL, columns.shape[1]).transpose(0, 2, 1).copy(), biases)


def byte_panels(table: Array, rows: Array) -> Array:
    """Panels whose columns are `table[rows]`, of int8. An int16 holds those of two neighbouring rows."""
    pairs = np.ascontiguousarray(table).view(np.int16)
    panels = np.zeros((-(-len(rows) // PANEL), pairs.shape[1], PANEL), np.int16)
    _fill_panels(pairs, rows, panels)
    return panels


@kernel
def _fill_panels(pairs: Array, rows: Array, panels: Array) -> None:
    for column, row in enumerate(rows):
        prefetch_row(pairs, rows[min(column + 8, len(rows) - 1)])
        for at in range(pairs.shape[1]):
            panels[column // PANEL, at, column % PANEL] = pairs[row, at]


def in_pairs(integers: Array) -> Array:
    """The left-hand side of a product of integers."""
    return np.ascontiguousarray(integers, np.int16).view(np.int32)


def in_lanes(builder: Any, address: Any, vector: Any) -> Any:
    return builder.bitcast(address, vector.as_pointer())


def repeated(builder: Any, value: Any, vector: Any) -> Any:
    one = builder.insert_element(vector(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, vector.count)(None))


def load_weights(builder: Any, address: Any, vector: Any) -> Any:
    """Pairs of int8 are widened to pairs of int16."""
    if address.type.pointee != ir.IntType(16):
        return builder.load(in_lanes(builder, address, vector), align=4)
    narrow, halves = (ir.VectorType(ir.IntType(bits), 2 * vector.count) for bits in (8, 16))
    return builder.bitcast(builder.sext(builder.load(in_lanes(builder, address, narrow), align=2), halves), vector)


def store_above(builder: Any, values: Any, floor: Any, address: Any) -> None:
    compare = builder.fcmp_ordered if isinstance(floor.type, ir.FloatType) else builder.icmp_signed
    least = repeated(builder, floor, values.type)
    values = builder.select(compare(">", values, least), values, least)
    builder.store(values, in_lanes(builder, address, values.type), align=4)


def multiply_and_add(builder: Any, a: Any, b: Any, total: Any) -> Any:
    lanes = total.type.count
    if isinstance(total.type.element, ir.FloatType):
        shape = ir.FunctionType(total.type, [total.type] * 3)
        fused = cgutils.get_or_insert_function(builder.module, shape, f"llvm.fmuladd.v{lanes}f32")
        return builder.call(fused, [a, b, total])
    # LLVM knows this pattern as one instruction on most processors.
    halves, widened = (ir.VectorType(ir.IntType(bits), 2 * lanes) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(each, halves), widened) for each in (a, b)))
    even, odd = (total.type(list(range(first, 2 * lanes, 2))) for first in (0, 1))
    return builder.add(total, builder.add(*(builder.shuffle_vector(products, products, at) for at in (even, odd))))


def _tile(
    context: Any, left: Any, row: Any, panel: Any, start: Any, floor: Any, out: Any, column: Any, count: Any
) -> Any:
    """A constant `count` of rows of `left` times one panel. A row past the end of an array stands for its last."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _, row, _, _, floor, _, column, _ = arguments
        left, panel, start, out = (
            context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 2, 3, 5)
        )
        lanes = PANEL if "+avx512bw" in context.codegen().magic_tuple()[2] else PANEL // 2
        vector, index = ir.VectorType(floor.type, lanes), row.type

        def row_of(array: Any, at: Any, first_column: Any) -> Any:
            height, width = cgutils.unpack_tuple(builder, array.shape)
            at = builder.select(builder.icmp_signed("<", at, height), at, builder.sub(height, index(1)))
            return builder.gep(array.data, [builder.add(builder.mul(at, width), first_column)])

        rows = [builder.add(row, index(at)) for at in range(count.literal_value)]
        factors = [row_of(left, at, index(0)) for at in rows]
        totals = [cgutils.alloca_once(builder, vector) for _ in rows]
        for lane in map(index, range(0, PANEL, lanes)):
            for at, total in zip(rows, totals, strict=True):
                builder.store(
                    builder.load(in_lanes(builder, row_of(start, at, builder.add(column, lane)), vector), align=4),
                    total,
                )
            with cgutils.for_range(builder, builder.extract_value(panel.shape, 0)) as loop:
                address = builder.gep(panel.data, [builder.add(builder.mul(loop.index, index(PANEL)), lane)])
                weights = load_weights(builder, address, vector)
                for values, total in zip(factors, totals, strict=True):
                    factor = repeated(builder, builder.load(builder.gep(values, [loop.index])), vector)
                    builder.store(multiply_and_add(builder, factor, weights, builder.load(total)), total)
            # Backwards, so that a row past the end is overwritten by the real last one.
            for at, total in reversed(list(zip(rows, totals, strict=True))):
                store_above(builder, builder.load(total), floor, row_of(out, at, builder.add(column, lane)))

    return numba.void(left, numba.intp, panel, start, out.dtype, out, numba.intp, count), emit


_multiply_tile: Any = intrinsic(prefer_literal=True)(_tile)


@kernel
def multiply(left: Array, panels: Array, start: Array, floor: Any, out: Array) -> None:
    """out = max(start + left @ matrix, floor). `start` is the bias, or has a row for each of `left`, or is `out`.

    All are in C order, and may have more columns than are used. `out` must have a row for each of `left`.
    """
    for row in range(0, len(left), _TILE_ROWS):
        for panel in range(len(panels)):
            if row + 1 < len(left):
                _multiply_tile(left, row, panels[panel], start, floor, out, panel * PANEL, _TILE_ROWS)
            else:  # A single query must not pay for a whole tile.
                _multiply_tile(left, row, panels[panel], start, floor, out, panel * PANEL, 1)
