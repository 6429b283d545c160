"""From Numba's typed code to LLVM's, in fewer instructions. Each one is built, printed, parsed and optimised.

Numba's general forms of a subscript and a `range` take dozens. The common cases need a few.
"""

from typing import Any

from numba import types
from numba.core import cgutils, ir, ir_utils
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


class _Lower(Lower):
    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if (entry := self._entry(array, index, row_too=True)) is None:
            return super().lower_getitem(result, expression, array, index, signature)
        if isinstance(signature.return_type, types.Array):
            return self.context.cast(self.builder, self._row(array, entry), signature.return_type, result)
        dtype = signature.args[0].dtype
        value = self.context.unpack_value(self.builder, dtype, entry)
        return self.context.cast(self.builder, value, dtype, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (entry := self._entry(array, index, row_too=False)) is None:
            return super().lower_setitem(array, index, value, signature)
        dtype = signature.args[0].dtype
        return self.context.pack_value(self.builder, dtype, self._cast_var(value, dtype), entry)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        if expression.op == "getiter" and self._counts_up(expression.value):
            return self._start_range(self.loadvar(expression.value.name))
        if expression.op == "iternext" and self.typeof(expression.value.name) == types.range_iter64_type:
            return self._next_in_range(self.loadvar(expression.value.name))
        return super().lower_expr(result, expression)

    def _counts_up(self, variable: Any) -> bool:
        """Whether it is a `range` that was given no step."""
        call = ir_utils.guard(ir_utils.get_definition, self.func_ir, variable)
        return (
            self.typeof(variable.name) == types.range_state64_type
            and isinstance(call, ir.Expr)
            and call.op == "call"
            and getattr(self.typeof(call.func.name), "typing_key", None) is range
            and len(self.fndesc.calltypes[call].args) < 3
        )

    def _start_range(self, bounds: Any) -> Any:
        builder = self.builder
        start, stop, step = cgutils.unpack_tuple(builder, bounds, 3)
        count = builder.select(builder.icmp_signed("<", start, stop), builder.sub(stop, start), start.type(0))
        current, left = (cgutils.alloca_once_value(builder, value) for value in (start, count))
        return cgutils.pack_struct(builder, [current, stop, step, left])

    def _next_in_range(self, iterator: Any) -> Any:
        builder = self.builder
        current, _, step, left = cgutils.unpack_tuple(builder, iterator, 4)
        value, count = builder.load(current), builder.load(left)
        builder.store(builder.add(value, step), current)
        builder.store(builder.sub(count, count.type(1), flags=["nsw"]), left)
        return cgutils.pack_struct(builder, [value, builder.icmp_signed(">", count, count.type(0))])

    def _row(self, array: Any, data: Any) -> Any:
        builder, kind = self.builder, self.typeof(array.name)
        owner, parent, _, size, _, shape, _ = cgutils.unpack_tuple(builder, self.loadvar(array.name), 7)
        length = builder.extract_value(shape, 1)
        shape, strides = (cgutils.pack_array(builder, [value]) for value in (length, size))
        row = cgutils.pack_struct(builder, [owner, parent, length, size, data, shape, strides])
        self.incref(kind.copy(ndim=1), row)
        return row

    def _entry(self, array: Any, index: Any, row_too: bool) -> Any:
        """The address of a number in a contiguous array, or of a matrix's row. None for any other subscript."""
        builder, kind, subscript = self.builder, self.typeof(array.name), self.typeof(index.name)
        axes = subscript.types if isinstance(subscript, types.BaseTuple) else (subscript,)
        if not (
            type(kind) is types.Array
            and (kind.layout, kind.aligned) == ("C", True)
            and (kind.ndim == len(axes) > 0 or (row_too and (kind.ndim, len(axes)) == (2, 1)))
            and isinstance(kind.dtype, types.Number | types.Boolean)
            and all(isinstance(axis, types.Integer) for axis in axes)
            and not self.context.enable_boundscheck
        ):
            return None
        model, whole = self.context.data_model_manager[kind], self.loadvar(array.name)
        places = self.loadvar(index.name)
        places = cgutils.unpack_tuple(builder, places) if isinstance(subscript, types.BaseTuple) else [places]
        offset = None
        for number, (axis, given) in enumerate(zip(axes, places, strict=True)):
            length = builder.extract_value(whole, [model.get_field_position("shape"), number])
            place = self.context.cast(builder, given, axis, types.intp)
            if axis.signed:
                place = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, length), place)
            offset = place if offset is None else builder.add(builder.mul(offset, length), place)
        if len(axes) < kind.ndim:
            offset = builder.mul(offset, builder.extract_value(whole, [model.get_field_position("shape"), 1]))
        return builder.gep(model.get(builder, whole, "data"), [offset])


@register_pass(mutates_CFG=True, analysis_only=False)
class LeanLowering(NativeLowering):
    _name = "lean_lowering"
    lowering_class = _Lower
