"""Named tuples of arrays, passed between compiled functions as one pointer.

Numba would spell out each array as some seven arguments, in every call. Compiling those takes longer than all else.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import BaseNamedTuple
from numba.core.typing.templates import AttributeTemplate
from numba.extending import NativeValue, infer_getattr, lower_getattr_generic, models, register_model, unbox


class Reference(types.Type):
    def __init__(self, fields: Any) -> None:
        self.fields = fields
        super().__init__(f"&{fields.name}")

    @property
    def key(self) -> Any:
        return self.fields

    @property
    def mangling_args(self) -> Any:
        return "Reference", (self.fields,)


def referring_to(kind: Any) -> Any:
    return Reference(kind) if isinstance(kind, BaseNamedTuple) else kind


@register_model(Reference)
class _Pointer(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.fields).get_value_type().as_pointer())


@unbox(Reference)  # type: ignore[untyped-decorator]
def _unbox(kind: Reference, value: Any, context: Any) -> Any:
    fields = context.unbox(kind.fields, value)
    return NativeValue(cgutils.alloca_once_value(context.builder, fields.value), fields.is_error, fields.cleanup)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return referring_to(kind.fields[kind.fields.fields.index(name)])


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _field(context: Any, builder: Any, kind: Reference, pointer: Any, name: str) -> Any:
    at = kind.fields.fields.index(name)
    address = cgutils.gep_inbounds(builder, pointer, 0, at)
    return address if isinstance(kind.fields[at], BaseNamedTuple) else _load(builder, address)


def _load(builder: Any, address: Any) -> Any:
    """Marked as never changing, or it would be read again after each store into any array."""
    kind = address.type.pointee
    if not isinstance(kind, ir.Aggregate):
        value = builder.load(address)
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value
    value = kind(ir.Undefined)
    for at in range(len(kind)):
        value = builder.insert_value(value, _load(builder, cgutils.gep_inbounds(builder, address, 0, at)), at)
    return value
