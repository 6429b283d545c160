"""How hyopt uses Numba: cached kernels, inlined helpers, and methods on named tuples."""

import atexit
import hashlib
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba import types
from numba.extending import overload_method, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counts, passing tuples of arrays around costs nothing. Such code cannot allocate.
_LEAN = {"_nrt": False, "error_model": "numpy"}


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function that Python calls, on first use. It is cached on disk and releases the GIL.

    Options go to `numba.njit`; `_nrt=True` allows the function to allocate arrays.
    """

    def compile_lazily(function: Function) -> Function:
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = _cache_folder()
        try:
            return numba.njit(**{**_LEAN, "cache": True, "nogil": True, "no_cfunc_wrapper": True, **options})(
                function
            )
        finally:
            numba.config.CACHE_DIR = usual

    return compile_lazily


def inlined(function: Function) -> Function:
    """Let kernels call a small function at no cost. From Python it stays a plain function."""
    return register_jitable(forceinline=True, **_LEAN)(function)


def subroutine(function: Function) -> Function:
    """Let kernels call a large or rarely used function, without compiling a copy for each call."""
    return register_jitable(**_LEAN)(function)


def interface(protocol: type) -> type:
    """Let kernels call a protocol's methods on any named tuple that defines them.

    Numba compiles and caches a kernel once for each class of tuple, with the methods inlined.
    """
    for name, declaration in vars(protocol).items():
        if callable(declaration) and not name.startswith("_"):
            _declare_method(name)
    return protocol


def _declare_method(name: str) -> None:
    @overload_method(types.BaseNamedTuple, name, strict=False, jit_options={"forceinline": True, **_LEAN})
    def find(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name, None)


@cache
def _cache_folder() -> str:
    """Numba overlooks changes to a callee in another file, so each version of the code has its own folder."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    version = hashlib.sha256(b"".join(text for text in sources if b"hyopt.core.compiled" in text))
    folder = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("hyopt"), version.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # With a read-only home, each process compiles for itself.
        folder = Path(tempfile.mkdtemp(prefix="hyopt-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return str(folder)
