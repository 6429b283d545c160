"""Passing large named tuples by pointer inside kernels.

Numba spells out every word of a tuple at every call, which for a walker is some two hundred. That makes
calls slow and compilation slower. A reference has the same attributes and methods, in one word.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model


class Reference(types.Type):
    def __init__(self, target: types.BaseNamedTuple) -> None:
        self.target = target
        self.instance_class = target.instance_class
        super().__init__(f"&{target}")

    @property
    def key(self) -> types.Type:
        return self.target

    def member(self, name: str) -> types.Type:
        """A field's type. Inner tuples stay references, unless they are small."""
        kind = self.target[self.target.fields.index(name)]
        large = isinstance(kind, types.BaseNamedTuple) and len(kind) > 2
        return Reference(kind) if large else kind


@intrinsic
def reference(typing_context: Any, target: Any) -> Any:
    """In a kernel, refer to a named tuple for as long as the kernel runs."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return Reference(target)(target), generate


@register_model(Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> types.Type | None:
        return kind.member(name) if name in kind.target.fields else None


@lower_getattr_generic(Reference)
def _read_field(context: Any, builder: Any, kind: Reference, pointer: Any, name: str) -> Any:
    field = cgutils.gep_inbounds(builder, pointer, 0, kind.target.fields.index(name))
    return field if isinstance(kind.member(name), Reference) else builder.load(field)
