"""Numba's compiler, without the work that a kernel does not need.

Numba optimises each helper with all that it calls, and generates machine code for it that is never run. It does so
again for each set of options among the helper's callers. Here that is left to the kernel that links the helper in.
Passes that find nothing to do are left out, and questions about types are answered once.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from llvmlite import binding
from numba.core import targetconfig, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompilerBase
from numba.core.types.functions import BaseFunction
from numba.core.typing.context import BaseContext

from hyopt.core.jit.lowering import LeanLowering

_NUMBAS_HELPERS = ("numba.cpython.", "numba.np.arrayobj")
"""Where Numba implements `min`, `np.empty` and the like."""
_PYTHON_WRAPPER = "_ZN7cpython"
_UNUSED_PASSES = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.NopythonRewrites,
    typed_passes.NoPythonSupportedFeatureValidation,
    typed_passes.DumpParforDiagnostics,
}
"""hyopt's own kernels have no `with`, inner functions, comprehensions or expressions of whole arrays."""
_compiled_helpers: dict[Any, Any] = {}
_call_types: dict[Any, Any] = {}
_find_call_type, _find_attribute = BaseFunction.get_call_type, BaseContext.find_matching_getattr_template
_options: dict[int, tuple[str, Any]] = {}
"""Each set of flags as text, which is quick to compare. Kept here, it never gives up its `id`."""


class _Library(JITCodeLibrary):
    interleaves = True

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
        for function in self._final_module.functions:
            if function.name.startswith(_PYTHON_WRAPPER):  # It only calls Python's API, and then the kernel.
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")
        tuning = binding.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        tuning.loop_unrolling = False  # It would add a third to LLVM's time, and make no kernel faster.
        tuning.loop_interleaving = self.interleaves
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _HelperLibrary(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _LeanCompiler(Compiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,), unused = super().define_pipelines(), set[type]()
        if self.state.func_id.modname.startswith("hyopt."):
            # Legalisation marks where variables die, which only matters to reference counts.
            unused = _UNUSED_PASSES | (set() if self.state.flags.nrt else {typed_passes.IRLegalization})
        pipeline.passes = [
            (LeanLowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
            if step not in unused
        ]
        return [pipeline]


class KernelCompiler(_LeanCompiler):
    interleaves = True

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.interleaves = self.interleaves
        self.state.library.enable_object_caching()
        with (
            _no_collection(),
            _replaced(Compiler, "compile_extra", _link_numbas_helpers),
            _replaced(BaseFunction, "get_call_type", _remembered_call_type),
            _replaced(BaseContext, "find_matching_getattr_template", cache(_find_attribute)),
        ):
            return CompilerBase.compile_extra(self, function)


class SimdCompiler(KernelCompiler):
    """Taking several vectors a turn pays only in long loops, and this kernel has written those out itself."""

    interleaves = False


class HelperCompiler(_LeanCompiler):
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
def _replaced(owner: type, name: str, method: Any) -> Iterator[None]:
    """Numba has no option for these. Its compiler lock keeps other threads from seeing the change."""
    usual = getattr(owner, name)
    setattr(owner, name, method)
    try:
        yield
    finally:
        setattr(owner, name, usual)


def _link_numbas_helpers(compiler: Compiler, function: Any) -> Any:
    is_numbas = str(function.__module__).startswith(_NUMBAS_HELPERS)
    is_helper = is_numbas and compiler.state.flags.no_cpython_wrapper
    return (_compile_for_linking if is_helper else CompilerBase.compile_extra)(compiler, function)


def _remembered_call_type(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """Numba tries every form of `+` or `len` again at each use, in each round of inference and in lowering."""
    flags = targetconfig.ConfigStack.top_or_none()
    if id(flags) not in _options:
        _options[id(flags)] = repr(flags), flags
    key = function, context, tuple(arguments), tuple(dict(keywords).items()), _options[id(flags)][0]
    if key not in _call_types:
        _call_types[key] = _find_call_type(function, context, arguments, keywords)
    return _call_types[key]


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
