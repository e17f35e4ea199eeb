"""Expressions evaluated on arrays, with NumPy alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from gsbl_engine.core.expression import Call, Expression, Number, Symbol
from gsbl_engine.core.value import Array

_SMALL_POWERS = range(3, 9)
_SPELT_DIFFERENTLY: dict[str, Callable[..., Array]] = {
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "neg": np.negative,
    "cot": lambda angle: 1 / np.tan(angle),
}


def evaluate(expression: Expression, values: Mapping[str, Array]) -> Array:
    """The expression at each point of `values`; NaN or infinite where it is undefined."""
    shape = np.broadcast_shapes(*(np.shape(array) for array in values.values()))
    with np.errstate(all="ignore"):
        return np.broadcast_to(_value(expression, values), shape)


def _value(expression: Expression, values: Mapping[str, Array]) -> Array:
    if isinstance(expression, Number):
        return np.asarray(expression.value, dtype=float)
    if isinstance(expression, Symbol):
        return values[expression.name]
    match expression:
        case Call("pow", (base, Number(power))) if power in _SMALL_POWERS:
            # NumPy's power of a negative base takes a hundred times as long as a product.
            return reduce(np.multiply, [_value(base, values)] * int(power))
    function = _SPELT_DIFFERENTLY.get(expression.function) or getattr(np, expression.function)
    return function(*(_value(argument, values) for argument in expression.arguments))
