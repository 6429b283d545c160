"""A Numba pipeline for functions that kernels inline.

Numba optimises each helper, with all that it calls, and generates machine code that is never run. Leaving
both to the kernel that links the helper in halves the time to compile. This rests on Numba's internals,
which is why its version is pinned.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkOnlyLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class LinkOnly(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = True
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), function.__qualname__)
        compiled = super().compile_extra(function)
        # Callers find the code by its entry point, for which any distinct built-in function will do.
        compiled = compiled._replace(entry_point=[].copy)
        compiled.target_context.insert_user_function(
            compiled.entry_point, compiled.fndesc, [compiled.library]
        )
        return compiled
