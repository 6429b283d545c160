"""How hyopt uses Numba: cached kernels, inlined helpers, and methods on named tuples."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, overload_method, register_jitable

from hyopt.core.arrays import Array
from hyopt.core.jit.cache import KernelCache
from hyopt.core.jit.pipeline import HelperCompiler, KernelCompiler, SimdCompiler
from hyopt.core.jit.references import Reference

# Without reference counts, passing tuples of arrays around costs nothing. Such code cannot allocate.
_LEAN = {"_nrt": False, "error_model": "numpy", "forceinline": False, "pipeline_class": HelperCompiler}
_INLINED = {**_LEAN, "forceinline": True}


def kernel[Function: Callable[..., Any]](
    *,
    allocates: bool = False,
    by_address: bool = False,
    cached: bool = True,
    simd: bool = False,
    fastmath: Any = False,
) -> Callable[[Function], Function]:
    """Compile a function that Python calls, on first use. It releases the GIL.

    It may create arrays only if it `allocates`, and become a `Routine` only if it is called `by_address`.
    With `simd`, its long loops use `hyopt.core.jit.simd`, and it compiles sooner. `fastmath` is a set of LLVM's flags.
    """
    options = {
        **_LEAN,
        "pipeline_class": SimdCompiler if simd else KernelCompiler,
        "_nrt": allocates,
        "no_cfunc_wrapper": not by_address,
        "fastmath": fastmath,
    }

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, **options)(function)
        if cached:
            dispatcher._cache = KernelCache(function)
        return dispatcher

    return compile_lazily


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call a small function at no cost. From Python it stays a plain function."""
    return register_jitable(**_INLINED)(function)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call a large or rarely used function, without compiling a copy for each call.

    If it takes a reference into a `local_copy`, that copy can no longer be kept in registers.
    """
    return register_jitable(**_LEAN)(function)


def allocating[Function: Callable[..., Any]](function: Function) -> Function:
    """A subroutine that creates arrays, for kernels that allocate."""
    return register_jitable(**_LEAN | {"_nrt": True})(function)


def interface[Class: type](protocol: Class) -> Class:
    """Let kernels call a protocol's methods on any named tuple that defines them.

    Numba compiles and caches a kernel once for each class of tuple, with the methods inlined.
    """
    # On a bare tuple, a method would hide any field of its name. Pinned classes are only ever references.
    owners = (Reference,) if hasattr(protocol, "_fields") else (types.BaseNamedTuple, Reference)
    for name, declaration in vars(protocol).items():
        if callable(declaration) and not name.startswith("_"):
            _declare_method(name, declaration, owners)
    return protocol


def copy_into(target: Array, source: Array) -> None:
    """Copy a vector. A slice assignment would need a temporary."""
    for index in range(len(source)):
        target[index] = source[index]


@overload(copy_into, jit_options=_INLINED, strict=False)
def _copy_into(target: Any, source: Any) -> Callable[..., None]:
    """LLVM would vectorise the loop again wherever it is inlined."""
    if target.dtype == source.dtype and target.layout == source.layout == "C":
        return lambda target, source: _move_bytes(target, source)
    return copy_into


@intrinsic
def _move_bytes(typing_context: Any, target: Any, source: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        into, out_of = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip((target, source), values, strict=True)
        )
        size = context.get_abi_sizeof(context.get_data_type(source.dtype))
        cgutils.raw_memmove(builder, into.data, out_of.data, out_of.nitems, size)

    return types.none(target, source), generate


def _declare_method(name: str, declaration: Callable[..., Any], owners: tuple[type, ...]) -> None:
    def finder() -> Callable[..., Any]:
        # Numba reads the signature, and wants a function of its own for each kind of owner.
        return wraps(declaration)(lambda self, *arguments: getattr(self.instance_class, name, None))

    for owner in owners:
        overload_method(owner, name, strict=False, jit_options=_INLINED)(finder())
