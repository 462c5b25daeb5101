"""Two operations that numba does not emit by itself, and that the graph's inner loops wait on."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as untyped_intrinsic

LANES = 4  # score matrices have a multiple of this many columns
intrinsic = cast(Callable[[Any], Callable[..., None]], untyped_intrinsic)


def _row_address(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    parts = context.make_array(kind)(context, builder, array)
    stride = builder.extract_value(parts.strides, 0)
    return builder.gep(builder.bitcast(parts.data, cgutils.voidptr_t), [builder.mul(row, stride)])


@intrinsic
def prefetch(_: Any, array: Any, row: Any, offset: Any) -> Any:
    """Start loading the memory `offset` bytes into `array[row]`, so that waits overlap."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        start = _row_address(context, builder, array, values[0], values[1])
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        call = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(call, [builder.gep(start, [values[2]]), flag(0), flag(3), flag(1)])

    return types.void(array, types.intp, types.intp), emit


@intrinsic
def add_row(_: Any, total: Any, weight: Any, matrix: Any, row: Any) -> Any:
    """total += weight * matrix[row], LANES at a time. LLVM leaves such short loops scalar."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        lanes = ir.VectorType(context.get_value_type(matrix.dtype), LANES)
        factor = lanes(None)
        for lane in range(LANES):
            factor = builder.insert_element(factor, values[1], ir.IntType(32)(lane))
        sums = context.make_array(total)(context, builder, values[0])
        source = _row_address(context, builder, matrix, values[2], values[3])
        ends = [builder.bitcast(data, lanes.as_pointer()) for data in (sums.data, source)]
        with cgutils.for_range(builder, builder.udiv(sums.nitems, sums.nitems.type(LANES))) as loop:
            into, added = (builder.gep(end, [loop.index]) for end in ends)
            product = builder.fmul(factor, builder.load(added, align=4))
            builder.store(builder.fadd(builder.load(into, align=4), product), into, align=4)

    return types.void(total, matrix.dtype, matrix, types.intp), emit
