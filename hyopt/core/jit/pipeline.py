"""Numba's compiler, without the work that a kernel does not need.

Numba optimises each helper with all that it calls, and generates machine code for it that is never run. It does so
again for each set of options among the helper's callers. Here that is left to the kernel that links the helper in.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompilerBase

_NUMBAS_HELPERS = ("numba.cpython.", "numba.np.arrayobj")
"""Where Numba implements `min`, `np.empty` and the like."""
_compiled_helpers: dict[Any, Any] = {}


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Only shrink the code. The full optimisation follows when all is linked."""
        module.data_layout = self._codegen._data_layout
        passes, builder = binding.create_new_module_pass_manager(), self._codegen._pass_builder(opt=1)
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, builder)

    def _optimize_final_module(self) -> None:
        """Numba's first round only serves to prune reference counts, which few kernels have."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _HelperLibrary(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with _no_collection(), _numbas_helpers_linked():
            return CompilerBase.compile_extra(self, function)


class HelperCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        key = function, tuple(self.state.args), self.state.flags.get_mangle_string()
        if key not in _compiled_helpers:
            _compiled_helpers[key] = _compile_for_linking(self, function)
        return _compiled_helpers[key]._replace(metadata={})  # Each dispatcher enters its own timings.


def _compile_for_linking(compiler: Compiler, function: Any) -> Any:
    compiler.state.flags.no_compile = compiler.state.flags.no_cfunc_wrapper = True
    compiler.state.library = _HelperLibrary(compiler.state.targetctx.codegen(), function.__qualname__)
    # Callers find the code by its entry point, for which any distinct built-in function will do.
    compiled = CompilerBase.compile_extra(compiler, function)._replace(entry_point=[].copy)
    compiled.target_context.insert_user_function(compiled.entry_point, compiled.fndesc, [compiled.library])
    return compiled


@contextmanager
def _numbas_helpers_linked() -> Iterator[None]:
    """They take no pipeline as an option. Numba's compiler lock keeps other threads from seeing the change."""

    def compile_extra(compiler: Compiler, function: Any) -> Any:
        is_numbas = str(function.__module__).startswith(_NUMBAS_HELPERS)
        is_helper = is_numbas and compiler.state.flags.no_cpython_wrapper
        return (_compile_for_linking if is_helper else CompilerBase.compile_extra)(compiler, function)

    usual, Compiler.compile_extra = Compiler.compile_extra, compile_extra
    try:
        yield
    finally:
        Compiler.compile_extra = usual


@contextmanager
def _no_collection() -> Iterator[None]:
    """The compiler makes millions of objects, and nearly all of them last."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
