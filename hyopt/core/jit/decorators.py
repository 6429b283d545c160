"""How hyopt uses Numba: cached kernels, inlined helpers, and methods on named tuples."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numba
from numba import types
from numba.extending import overload_method, register_jitable

from hyopt.core.jit.cache import KernelCache
from hyopt.core.jit.pipeline import HelperCompiler, KernelCompiler, SimdCompiler
from hyopt.core.jit.references import Reference

# Without reference counts, passing tuples of arrays around costs nothing. Such code cannot allocate.
_LEAN = {"_nrt": False, "error_model": "numpy", "forceinline": False, "pipeline_class": HelperCompiler}
INLINED_OPTIONS = {**_LEAN, "forceinline": True}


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
    return register_jitable(**INLINED_OPTIONS)(function)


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


def _declare_method(name: str, declaration: Callable[..., Any], owners: tuple[type, ...]) -> None:
    def finder() -> Callable[..., Any]:
        # Numba reads the signature, and wants a function of its own for each kind of owner.
        return wraps(declaration)(lambda self, *arguments: getattr(self.instance_class, name, None))

    for owner in owners:
        overload_method(owner, name, strict=False, jit_options=INLINED_OPTIONS)(finder())
