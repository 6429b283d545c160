"""Passing large named tuples, and pinned data, by pointer.

Numba spells out every word of a tuple at every call, which for a walker is some two hundred. That makes
calls slow and compilation slower. A reference has the same attributes and methods, in one word.
"""

import hashlib
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)


class Reference(types.Type):
    def __init__(self, target: types.BaseNamedTuple) -> None:
        self.target = target
        self.instance_class = target.instance_class
        super().__init__(f"&{target}")

    @property
    def key(self) -> types.Type:
        return self.target

    def __hash__(self) -> int:
        return hash(self.name)  # That of the key would visit every field, each time.

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        """Symbols name their arguments' types, which in full would run to kilobytes."""
        return self.instance_class.__name__ + hashlib.sha256(self.name.encode()).hexdigest()[:16], ()

    def member(self, name: str) -> types.Type:
        """A field's type. Inner tuples stay references, unless they are small."""
        kind = self.target[self.target.fields.index(name)]
        large = isinstance(kind, types.BaseNamedTuple) and len(kind) > 2
        return Reference(kind) if large else kind


@intrinsic
def local_copy(typing_context: Any, target: Any) -> Any:
    """In a kernel, refer to a copy of pinned data, for as long as the kernel runs.

    No array can overlap the copy, so the compiler may keep its fields in registers.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, builder.load(values[0]))

    return target(target), generate


@intrinsic
def referenced(typing_context: Any, target: Any) -> Any:
    """Refer to a named tuple, until the calling function returns. Its arrays must be kept alive elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return Reference(target)(target), generate


@unbox(Reference)
def _address_of_pinned(kind: Reference, pinned: Any, call: Any) -> NativeValue:
    address = call.pyapi.object_getattr_string(pinned, "address")
    pointer = call.pyapi.long_as_voidptr(address)
    call.pyapi.decref(address)
    return NativeValue(call.builder.bitcast(pointer, call.context.get_value_type(kind)))


@register_model(Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@infer_getattr
class _Members(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> types.Type | None:
        return kind.member(name) if name in kind.target.fields else None


@lower_getattr_generic(Reference)
def _read_field(context: Any, builder: Any, kind: Reference, pointer: Any, name: str) -> Any:
    position = kind.target.fields.index(name)
    field = cgutils.gep_inbounds(builder, pointer, 0, position)
    return builder.load(field) if kind.member(name) == kind.target[position] else field
