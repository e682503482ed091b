"""A value of WIDTH floats that kernels keep in SIMD registers.

Numba's own array expressions allocate, and its loops keep their sums in memory. With this type a layer is
written as its formula, and the order of every sum is fixed, so that results do not depend on the batch.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from streamer.core.kernels.jit import CACHE_LINE, Array

WIDTH = 64
VECTOR = ("f4", (WIDTH,))
MATRIX = ("f4", (WIDTH, WIDTH))

Vector = Any

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_PAIRS = ir.VectorType(ir.IntType(32), WIDTH // 2)
_ZEROS = ir.Constant(_FLOATS, None)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_vector = _VectorType(f"Vector{WIDTH}")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _lanes(indices: range | list[int]) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), list(indices))


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A vector as it is, or a number in every lane."""
    if kind == _vector:
        return value
    first = builder.insert_element(_ZEROS, context.cast(builder, value, kind, types.float32), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _lanes([0] * WIDTH))


def _pointer(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, ir.VectorType(context.get_data_type(kind.dtype), WIDTH).as_pointer())


def _lanewise(emit: Callable[..., Any]) -> Any:
    """An operation on two vectors, or on a vector and a number, from the instructions that `emit` writes."""

    def typed(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(
                builder, *(_as_vector(context, builder, *pair) for pair in zip(signature.args, values, strict=True))
            )

        return _vector(left, right), generate

    return intrinsic(typed)


def _define(symbol: Callable[[Any, Any], Any], operation: Any) -> None:
    overload(symbol)(lambda a, b: (lambda a, b: operation(a, b)) if _vector in (a, b) else None)


_define(operator.add, _lanewise(lambda builder, a, b: builder.fadd(a, b)))
_define(operator.sub, _lanewise(lambda builder, a, b: builder.fsub(a, b)))
_define(operator.mul, _lanewise(lambda builder, a, b: builder.fmul(a, b)))

maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
greater = _lanewise(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _FLOATS))  # 1 or 0
equal = _lanewise(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("==", a, b), _FLOATS))  # 1 or 0


@intrinsic  # type: ignore[untyped-decorator]
def zeros(typing: Any) -> Any:
    return _vector(), lambda *_: _ZEROS


@intrinsic  # type: ignore[untyped-decorator]
def multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, as one instruction."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32")
        return builder.call(
            fused, [_as_vector(context, builder, *pair) for pair in zip(signature.args, values, strict=True)]
        )

    return _vector(left, right, addend), generate


@intrinsic  # type: ignore[untyped-decorator]
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, by halving."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, size = values[0], WIDTH
        while size := size // 2:
            halves = (builder.shuffle_vector(sums, sums, _lanes(range(start, start + size))) for start in (0, size))
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(vector), generate


def halved(vectors: Array) -> Array:
    """Vectors as bfloat16, the upper half of a float32, with lane n beside lane n + WIDTH / 2 for quick loading."""
    halves = (vectors.view(np.uint32) + 0x8000 >> 16).astype(np.uint16)
    return halves.reshape(-1, 2, WIDTH // 2).swapaxes(1, 2).reshape(vectors.shape)


@intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, array: Any) -> Any:
    """The WIDTH adjacent values of an array, as a vector. They are float32, int8, or from `halved`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, array, values[0])
        if array.dtype == types.uint16:
            pairs = builder.load(builder.bitcast(pointer, _PAIRS.as_pointer()), align=1)
            low, high = (
                builder.shl(pairs, _PAIRS([16] * _PAIRS.count)),
                builder.and_(pairs, _PAIRS([-65536] * _PAIRS.count)),
            )
            return builder.bitcast(builder.shuffle_vector(low, high, _lanes(range(WIDTH))), _FLOATS)
        lanes = builder.load(pointer, align=1)
        return lanes if array.dtype == types.float32 else builder.sitofp(lanes, _FLOATS)

    return _vector(array), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, array: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[1], _pointer(context, builder, array, values[0]), align=1)
        return context.get_dummy_value()

    return types.none(array, vector), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to fetch `array[index]`, so that the waits for many overlap. Of a row, it takes the first cache line."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole, number = context.make_array(array)(context, builder, values[0]), ir.IntType(32)
        at, stride = context.cast(builder, values[1], index, types.intp), builder.extract_value(whole.strides, 0)
        line = builder.gep(builder.bitcast(whole.data, cgutils.voidptr_t), [builder.mul(at, stride)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
        for_reading, into_every_cache, as_data = number(0), number(3), number(1)
        hint = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        for offset in range(0, getattr(array.dtype, "size", 1), CACHE_LINE):
            builder.call(hint, [builder.gep(line, [number(offset)]), for_reading, into_every_cache, as_data])
        return context.get_dummy_value()

    return types.none(array, index), generate


@intrinsic  # type: ignore[untyped-decorator]
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(typing: Any, word: Any) -> Any:
    """The index of a word's lowest set bit."""
    never_zero = ir.IntType(1)(1)
    return types.uint64(types.uint64), lambda context, builder, signature, values: builder.cttz(values[0], never_zero)


@intrinsic  # type: ignore[untyped-decorator]
def nonzero_lanes(typing: Any, vector: Any) -> Any:
    """A word with one bit set for each lane that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered("!=", values[0], _ZEROS), ir.IntType(WIDTH))

    return types.uint64(vector), generate
