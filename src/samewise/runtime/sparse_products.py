"""Matrix products whose left-hand side is mostly zeros, as what comes out of a ReLU is.

Two thirds of the scorer's units are zero, and four fifths of the encoder's. Adding up only the rows of the matrix that
the others call for is exact, and twice as fast as the best dense product.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import kernel
from samewise.runtime.products import in_lanes, load_weights, multiply_and_add, repeated, store_above

_CACHE_LINE = 64
# For each byte, the positions of its set bits, and then any others.
_SET_BITS = np.argsort(~np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1, bitorder="little"), kind="stable")
_SET_BITS = _SET_BITS.astype(np.uint32)


class Rows(NamedTuple):
    """The right-hand side, with its columns padded to what `multiply_sparse` takes at once."""

    weights: Array  # [row, column]. For integers, an int16 holds the int8 of two neighbouring rows.
    bias: Array  # [1, column]

    @staticmethod
    def of(matrix: Array, bias: Array | float = 0) -> "Rows":
        """A matrix of int8 must have an even number of rows."""
        width, whole = matrix.shape[1], matrix.dtype == np.int8
        values = np.ascontiguousarray(matrix.T).view(np.int16).T if whole else matrix.astype(np.float32)
        padded = width + -width % (8 if width % 32 <= 8 else 32)
        room = np.zeros(len(values) * padded + _CACHE_LINE, values.dtype)
        weights = room[-room.ctypes.data % _CACHE_LINE // room.itemsize :][: len(values) * padded].reshape(-1, padded)
        biases = np.zeros((1, padded), np.int32 if whole else np.float32)
        weights[:, :width], biases[0, :width] = values, bias
        return Rows(weights, biases)


def _on_stack(context: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.alloca(ir.IntType(32), size=arguments[0])

    return numba.types.CPointer(numba.uint32)(numba.intp), emit


def _eight(context: Any, values: Any, at: Any, set_bits: Any, used: Any, count: Any) -> Any:
    """Append to `used` the positions of those of eight values that are not zero, without a branch."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _, at, _, used, count = arguments
        values, set_bits = (context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2))
        vector = ir.VectorType(cgutils.int32_t, 8)
        eight = builder.load(in_lanes(builder, builder.gep(values.data, [at]), vector), align=4)
        bits = builder.zext(builder.bitcast(builder.icmp_signed("!=", eight, vector(None)), ir.IntType(8)), at.type)
        places = builder.load(builder.gep(in_lanes(builder, set_bits.data, vector), [bits]), align=4)
        places = builder.add(places, repeated(builder, builder.trunc(at, cgutils.int32_t), vector))
        builder.store(places, in_lanes(builder, builder.gep(used, [count]), vector), align=4)
        return builder.add(count, builder.ctpop(bits))

    return numba.intp(values, numba.intp, set_bits, used, numba.intp), emit


def _block(
    context: Any, left: Any, used: Any, count: Any, weights: Any, start: Any, floor: Any, out: Any, at: Any, lanes: Any
) -> Any:
    """A constant number of `lanes` of one row of the product, from the column `at`. Their sums stay in registers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _, used, count, _, _, floor, _, column, _ = arguments
        left, weights, start, out = (
            context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 3, 4, 6)
        )
        vector, width = ir.VectorType(floor.type, min(lanes.literal_value, 32)), builder.extract_value(weights.shape, 1)
        columns = [builder.add(column, column.type(lane)) for lane in range(0, lanes.literal_value, vector.count)]
        firsts = (builder.load(in_lanes(builder, builder.gep(start.data, [at]), vector), align=4) for at in columns)
        totals = [cgutils.alloca_once_value(builder, first) for first in firsts]
        with cgutils.for_range(builder, count) as loop:
            row = builder.zext(builder.load(builder.gep(used, [loop.index])), count.type)
            factor = repeated(builder, builder.load(builder.gep(left.data, [row])), vector)
            for at, total in zip(columns, totals, strict=True):
                its = load_weights(
                    builder, builder.gep(weights.data, [builder.add(builder.mul(row, width), at)]), vector
                )
                builder.store(multiply_and_add(builder, factor, its, builder.load(total)), total)
        for at, total in zip(columns, totals, strict=True):
            store_above(builder, builder.load(total), floor, builder.gep(out.data, [at]))

    return numba.void(left, used, numba.intp, weights, start, out.dtype, out, numba.intp, lanes), emit


_integers_on_stack: Any = intrinsic(_on_stack)
_list_eight: Any = intrinsic(_eight)
_multiply_block: Any = intrinsic(prefer_literal=True)(_block)


@kernel
def multiply_sparse(left: Array, weights: Array, start: Array, floor: Any, out: Array) -> None:
    """As `multiply`, but `out` must not be `left`."""
    used, width = _integers_on_stack(len(weights)), weights.shape[1]
    for row in range(len(left)):
        values, first, result, count, column = left[row], start[min(row, len(start) - 1)], out[row], 0, 0
        for at in range(0, len(weights) - 7, 8):
            count = _list_eight(values, at, _SET_BITS, used, count)
        for at in range(len(weights) & -8, len(weights)):
            used[count] = at
            count += values[at] != 0
        while column < width:
            if column + 96 <= width:
                _multiply_block(values, used, count, weights, first, floor, result, column, 96)
                column += 96
            elif column + 64 <= width:
                _multiply_block(values, used, count, weights, first, floor, result, column, 64)
                column += 64
            elif column + 32 <= width:
                _multiply_block(values, used, count, weights, first, floor, result, column, 32)
                column += 32
            else:
                _multiply_block(values, used, count, weights, first, floor, result, column, 8)
                column += 8
