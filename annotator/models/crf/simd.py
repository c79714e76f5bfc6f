"""Vector add and prefetch intrinsics that Numba does not emit. They halve scoring time."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16


def _get_element_pointer(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any
) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def add_lanes(typing_context: Any, total: Any, offset: Any, source: Any, start: Any) -> Any:
    """Add `LANES` floats from `source[start:]` to `total[offset:]`, with no bounds check.

    Both arrays must be flat and of type float32.
    """

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = ir.VectorType(ir.FloatType(), LANES).as_pointer()
        target, addend = (
            builder.bitcast(_get_element_pointer(context, builder, dtype, array, index), lanes)
            for dtype, array, index in ((total, *values[:2]), (source, *values[2:]))
        )
        added = builder.fadd(builder.load(target, align=4), builder.load(addend, align=4))
        builder.store(added, target, align=4)

    return types.void(total, types.intp, source, types.intp), generate_code


@intrinsic
def prefetch_element(typing_context: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the CPU cache. `array` must be flat."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        signature_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(
            builder.module, signature_type, "llvm.prefetch.p0"
        )
        address = builder.bitcast(
            _get_element_pointer(context, builder, array, *values), cgutils.voidptr_t
        )
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, L1, data

    return types.void(array, types.intp), generate_code
