"""Sixteen floats as one value inside a kernel, with `+ - * /` and the functions below.

These are LLVM's portable vector operations, which it lowers to whatever the CPU has: AVX-512, AVX2,
NEON or plain scalars. Matrices are C-contiguous float32, and nothing is bounds-checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
_VECTOR, _INT = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
_PICKS = ir.VectorType(_INT, LANES)
_FUSE = ["contract"]  # Lets a multiplication and an addition fuse.

# A kernel calls an intrinsic without its first argument, which numba's own annotations do not say.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


class Lanes(types.Type):
    pass


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


_lanes = Lanes("lanes")


def _address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kind)(context, builder, matrix)
    item = cgutils.get_item_pointer(context, builder, kind, array, [row, column])
    return builder.bitcast(item, _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + LANES]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature.args[0], *arguments[:3]), align=4)

    return _lanes(matrix, types.intp, types.intp), emit


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, values: Any) -> Any:
    """matrix[row, column : column + LANES] = values"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature.args[0], *arguments[:3]), align=4)

    return types.void(matrix, types.intp, types.intp, _lanes), emit


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to fetch what `load` would read, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(
            _address(context, builder, signature.args[0], *arguments[:3]), cgutils.voidptr_t
        )
        # Data to read, into L2.
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(2), _INT(1))

    return types.void(matrix, types.intp, types.intp), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), arguments[0], _INT(0))
        return builder.shuffle_vector(first, first, ir.Constant(_PICKS, None))

    return _lanes(types.float32), emit


@intrinsic
def total(_: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()(0)
        return _call(builder, name, zero.type, zero, *arguments, fastmath=["reassoc", "nsz"])

    return types.float32(_lanes), emit


@intrinsic
def transpose(_: Any, source: Any, column: Any, target: Any) -> Any:
    """target[column : column + LANES, :LANES] = source[:LANES, column : column + LANES].T"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, column, target = arguments
        kind, zero = signature.args[0], column.type(0)
        places = [_address(context, builder, kind, source, column.type(row), column) for row in range(LANES)]
        rows = [builder.load(place, align=4) for place in places]
        for bit in (8, 4, 2, 1):  # Exchange one bit of the row number with that of the lane number.
            picks = [lane + (LANES - bit) * bool(lane & bit) for lane in range(LANES)]
            low, high = (ir.Constant(_PICKS, [pick + shift for pick in picks]) for shift in (0, bit))
            rows = [
                builder.shuffle_vector(rows[row & ~bit], rows[row | bit], high if row & bit else low)
                for row in range(LANES)
            ]
        for offset, values in enumerate(rows):
            row = builder.add(column, column.type(offset))
            builder.store(values, _address(context, builder, kind, target, row, zero), align=4)

    return types.void(source, types.intp, target), emit


def least(a: Any, b: Any) -> Any:
    return min(a, b)


def greatest(a: Any, b: Any) -> Any:
    return max(a, b)


def _define(function: Any, instruction: Any) -> None:
    """Make a Python function of two numbers work lane by lane."""
    type_callable(function)(lambda _: lambda a, b: _lanes if a == b == _lanes else None)
    lower_builtin(function, Lanes, Lanes)(
        lambda context, builder, signature, pair: instruction(builder, *pair)
    )


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_define(operator.iadd, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FUSE))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(least, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(greatest, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
