"""Sixteen floats as one value inside a kernel.

These are LLVM's portable vector operations, which it lowers to whatever the CPU has: AVX-512, AVX2,
NEON or plain scalars. Matrices are C-contiguous float32, and nothing is bounds-checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
VECTOR = ir.VectorType(ir.FloatType(), LANES)
INT = ir.IntType(32)


class Lanes(types.Type):
    pass


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, VECTOR)


lanes = Lanes("lanes")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of `matrix[row, column]`, which are an operation's first three arguments."""
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    item = cgutils.get_item_pointer(context, builder, signature.args[0], matrix, arguments[1:3])
    return builder.bitcast(item, VECTOR.as_pointer())


@intrinsic
def zeros(_: Any) -> Any:
    return lanes(), lambda *_: ir.Constant(VECTOR, None)


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + LANES]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return lanes(matrix, types.intp, types.intp), emit


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    """matrix[row, column : column + LANES] = values"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=4)

    return types.void(matrix, types.intp, types.intp, lanes), emit


@intrinsic
def add_scaled(_: Any, total: Any, factor: Any, values: Any) -> Any:
    """total + factor * values, fused where the CPU can."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, factor, values = arguments
        first = builder.insert_element(ir.Constant(VECTOR, None), factor, INT(0))
        factors = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(INT, LANES), None))
        return builder.fadd(total, builder.fmul(factors, values, flags=["contract"]), flags=["contract"])

    return lanes(lanes, types.float32, lanes), emit


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to fetch matrix[row, column : column + LANES] from memory, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, INT, INT, INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, INT(0), INT(2), INT(1)])  # To read; into the L2 cache; data.

    return types.void(matrix, types.intp, types.intp), emit
