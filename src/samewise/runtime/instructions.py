"""What a kernel can ask of the processor, and Python has no way to say."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from samewise.runtime.arrays import Array
from samewise.runtime.compiled import step


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        read, keep_in_all_caches, data_cache = (cgutils.int32_t(value) for value in (0, 3, 1))
        builder.call(function, [address, read, keep_in_all_caches, data_cache])

    return numba.void(array, numba.intp), emit


# prefetch(array, i) starts loading flat element i. A large index is bound by memory latency, not by arithmetic.
prefetch: Callable[[Array, Any], None] = intrinsic(_prefetch)


def _copy_block(context: Any, source: Any, target: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        ends = (context.make_array(signature.args[at])(context, builder, arguments[at]).data for at in (1, 0))
        cgutils.raw_memcpy(builder, *ends, arguments[2], source.dtype.bitwidth // 8)

    return numba.void(source, target, numba.intp), emit


# copy_block(source, target, count), for a constant count, is a few moves. Copying too much costs less than a loop's
# end, which the processor cannot foresee.
copy_block: Callable[[Array, Array, int], None] = intrinsic(_copy_block)
trailing_zeros: Callable[[int], int] = numbers.trailing_zeros


def _reinterpreted(context: Any, value: Any) -> Any:
    other = numba.int32 if value == numba.float32 else numba.float32
    return other(value), lambda context, builder, _, values: builder.bitcast(values[0], context.get_value_type(other))


_same_bits: Any = intrinsic(_reinterpreted)  # a float32 as an int32, or back
_ROOT_OF_HALF = int(np.float32(0.5**0.5).view(np.int32))


@step
def quick_log(value: Any) -> Any:
    """Of a positive float32, to its last digit or so. The library's is a call, which costs several times as much."""
    bits = _same_bits(np.float32(value))
    exponent = (bits - _ROOT_OF_HALF) >> 23
    rest = _same_bits(np.int32(bits - (exponent << 23)))
    odd = (rest - np.float32(1)) / (rest + np.float32(1))
    square = odd * odd
    series = np.float32(2) + square * (np.float32(2 / 3) + square * (np.float32(0.4) + square * np.float32(0.2987)))
    return np.float32(exponent) * np.float32(np.log(2)) + odd * series


@step
def prefetch_row(table: Array, row: int) -> None:
    """Of at most 128 bytes, which need not begin where a cache line does."""
    width = table.shape[1]
    for at in (0, width // 2, width - 1):
        prefetch(table, row * width + at)
