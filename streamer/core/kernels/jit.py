"""How kernels are compiled, and how the records that they work on are laid out."""

import struct
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

from streamer.core.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]
Record = Any  # One element of a structured array, whose fields Numba reads as attributes.

signed = cast(Callable[[Any], int], np.int64)  # Numba makes a float of a signed and an unsigned integer.

CACHE_LINE = 64

# Kernels allocate nothing, so Numba's reference counting is turned off.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that other kernels call."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code on disk. Other threads run meanwhile."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def record(**fields: DTypeLike) -> np.dtype[np.void]:
    """A structured type that fills whole cache lines. List its vectors first, so that each starts on one."""
    packed = np.dtype(list(fields.items()), align=True)
    size = -(-packed.itemsize // CACHE_LINE) * CACHE_LINE
    return np.dtype({"names": list(fields), "formats": list(fields.values()), "itemsize": size}, align=True)


def layout(**fields: str) -> tuple[np.dtype[np.void], struct.Struct]:
    """One record as kernels see it, and as Python packs and unpacks it, which is quicker than through NumPy."""
    return np.dtype(list(fields.items()), align=True), struct.Struct("".join(fields.values()) + "0q")


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = np.zeros(size + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


@kernel
def copy_to(buffer: Array, at: int, array: Array) -> int:
    """Write a contiguous array's bytes into a buffer, and return where they end."""
    _copy(buffer[at:], array, array.nbytes)
    return at + array.nbytes


@kernel
def copy_from(buffer: Array, at: int, array: Array) -> int:
    """Fill a contiguous array from a buffer's bytes, and return where they end."""
    _copy(array, buffer[at:], array.nbytes)
    return at + array.nbytes


@intrinsic  # type: ignore[untyped-decorator]
def _copy(typing: Any, target: Any, source: Any, size: Any) -> Any:
    """Numba's assignment to a slice allocates, and needs both arrays to be of one type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = (context.make_array(signature.args[at])(context, builder, values[at]) for at in range(2))
        cgutils.raw_memcpy(builder, *(array.data for array in arrays), values[2], 1)
        return context.get_dummy_value()

    return numba.types.none(target, source, size), generate
