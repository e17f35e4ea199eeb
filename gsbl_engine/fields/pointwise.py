"""Fields as rows of values and derivatives, which is what the published method regresses on."""

from __future__ import annotations

import math

import numpy as np
from scipy.sparse import csr_array

from gsbl_engine.core.expression import SPACE, TIME
from gsbl_engine.core.field import Field
from gsbl_engine.core.study import Variables
from gsbl_engine.core.value import Array
from gsbl_engine.fields.lattice import Lattice
from gsbl_engine.fields.stencils import differences
from gsbl_engine.fields.weak import jets_of

_MARGIN = 0.05  # of each axis: derivatives are poor near its ends
_SMOOTH_POINTS = 7


def field_points(source: Lattice | Field, variables: Variables, most: int) -> Array:
    """About `most` rows over `Variables.symbols`, with neighbours in time next to each other.

    A lattice gives the derivatives of its smooth field. A field gives the shortest central
    differences of its raw samples, which are NaN beside an empty cell.
    """
    time, space = source.time, source.space
    values, inputs, least = source.smooth, source.inputs, _SMOOTH_POINTS
    if isinstance(source, Field):
        values, inputs, least = np.moveaxis(source.values, 2, 0), np.moveaxis(inputs, 2, 0), 1
    stride = math.sqrt(max(len(time) * len(space) / most, 1))
    rows, columns = _inner(len(time), stride), _inner(len(space), stride)
    named = {name: inputs[k][np.ix_(rows, columns)] for k, name in enumerate(variables.inputs)}
    named[TIME], named[SPACE] = np.meshgrid(time[rows], space[columns], indexing="ij")

    def stencil(axis: Array, order: int) -> csr_array:
        return differences(axis, order, max((order + 1) // 2 * 2 + 1, least))

    for name, jet in jets_of(variables).items():
        in_time = stencil(time, jet.along)[rows] @ values[jet.state]
        named[name] = in_time @ stencil(space, jet.across)[columns].T
    return np.column_stack([named[name].T.ravel() for name in variables.symbols])


def _inner(count: int, stride: float) -> Array:
    margin = max(round(_MARGIN * count), 2)
    kept = max(round((count - 2 * margin) / stride), min(count - 2 * margin, 8))
    return np.linspace(margin, count - 1 - margin, kept).round().astype(int)
