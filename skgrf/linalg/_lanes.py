"""A few floats that kernels add and multiply as one, in a vector register.

A sweep over a sparse matrix spends its time finding rows, not on arithmetic, so it
can carry eight right-hand sides, one in each SIMD lane, for little more than the
price of one. Plain numba neither vectorises so short a loop nor prefetches. Here
`load` gives a row of an (n, width) array as one value, with ``+``, ``-`` and ``*``.
``benchmarks/performance/kernels.py`` measures the gain.

The width must be known at compile time, so kernels take it as the length of a tuple.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from skgrf._typing import Floats

# Type checkers would see the definitions below, not the calls that kernels make.
intrinsic: Callable[[Callable], Callable] = extending.intrinsic

Width = tuple[int, ...]
_CACHE_LINE = 64


def aligned_zeros(*shape: int) -> Floats:
    """Return zeros that start on a cache line, so that no row straddles two."""
    size = int(np.prod(shape))
    padded = np.zeros(size + _CACHE_LINE // 8)
    start = -padded.ctypes.data % _CACHE_LINE // 8
    return padded[start : start + size].reshape(shape)


class _Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.vector = ir.VectorType(ir.DoubleType(), width)
        super().__init__(f"Lanes({width})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _row(context: Any, builder: Any, signature: Any, args: Any, lanes: _Lanes) -> Any:
    """Point at row ``args[1]`` of the C-contiguous array ``args[0]``."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    start = builder.mul(index, index.type(lanes.vector.count))
    if context.enable_boundscheck:  # as under NUMBA_BOUNDSCHECK=1
        last = builder.add(start, index.type(lanes.vector.count - 1))
        cgutils.do_boundscheck(context, builder, last, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), lanes.vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any, width: Any) -> Any:
    """Return ``array[row]``."""
    lanes = _Lanes(len(width))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row(context, builder, signature, args, lanes), align=8)

    return lanes(array, row, width), generate


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Set ``array[row] = lanes``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _row(context, builder, signature, args, lanes), align=8)

    return types.void(array, row, lanes), generate


@intrinsic
def prefetch(_: Any, array: Any, row: Any, width: Any) -> Any:
    """Start bringing ``array[row]`` into the cache."""
    lanes = _Lanes(len(width))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        address = builder.bitcast(_row(context, builder, signature, args, lanes), byte)
        builder.call(hint, [address, word(0), word(3), word(1)])  # read, keep, data

    return types.void(array, row, width), generate


@intrinsic
def broadcast(_: Any, number: Any, width: Any) -> Any:
    """Return the float `number` in every lane."""
    lanes = _Lanes(len(width))

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = lanes.vector(ir.Undefined)
        for lane in range(len(width)):
            result = builder.insert_element(result, args[0], ir.IntType(32)(lane))
        return result

    return lanes(types.float64, width), generate


def _define(operation: Callable, instruction: str) -> None:
    @type_callable(operation)
    def infer(_: Any) -> Callable:
        return lambda a, b: a if isinstance(a, _Lanes) and a == b else None

    @lower_builtin(operation, _Lanes, _Lanes)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=("contract",))


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
