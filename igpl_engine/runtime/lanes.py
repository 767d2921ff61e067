"""Short float32 vectors that stay in registers. LLVM lowers them to whatever SIMD the processor has.

numba's own vectoriser writes every partial sum back to memory, which makes neighbour sums
several times slower. Offsets count floats in a C-contiguous array and are not checked.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_FAST = ("fast",)


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes({width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.width))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), context.get_value_type(lanes).as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, offset: Any, width: Any) -> Any:
    lanes = Lanes(width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, lanes)
        return builder.load(address, align=4, typ=context.get_value_type(lanes))

    return lanes(array, offset, width), generate


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments, lanes), align=4)
        return context.get_dummy_value()

    return types.none(array, offset, lanes), generate


@intrinsic(prefer_literal=True)
def repeat(typing: Any, value: Any, width: Any) -> Any:
    lanes = Lanes(width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
        first = builder.insert_element(empty, arguments[0], cgutils.int32_t(0))
        everywhere = ir.Constant(ir.VectorType(cgutils.int32_t, lanes.width), None)
        return builder.shuffle_vector(first, empty, everywhere)

    return lanes(types.float32, width), generate


@intrinsic
def fold(typing: Any, lanes: Any) -> Any:
    """The first half of the lanes plus the second."""
    half = lanes.width // 2

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        masks = (ir.VectorType(cgutils.int32_t, half)(list(range(at, at + half))) for at in (0, half))
        return builder.fadd(
            *(builder.shuffle_vector(*arguments, *arguments, mask) for mask in masks), flags=_FAST
        )

    return Lanes(half)(lanes), generate


@intrinsic
def where_above(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then` where left > right and `otherwise` elsewhere."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return then(left, right, then, otherwise), generate


def _define(python_operator: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=_FAST)

        return left(left, right), generate

    @overload(python_operator)
    def dispatch(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Lanes) and left == right else None


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
