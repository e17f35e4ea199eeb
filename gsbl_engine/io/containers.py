"""MATLAB, NumPy, HDF5 and TDMS files, each opened by its own library, as a flat list of arrays."""

from __future__ import annotations

import math
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gsbl_engine.core.value import Array
from gsbl_engine.io import limits
from gsbl_engine.io.reading import Reading
from gsbl_engine.io.stated import stated_clock
from gsbl_engine.io.table import Clock

_DEEPEST = 12
_ROUNDING = 1e-4  # an imaginary part this small is left over from a Fourier transform
_UNIT_KEYS = ("unit", "units", "Unit", "Units", "yunit", "unit_string")
_OBJECTS = "MATLAB objects, such as strings, dates and tables, cannot be read and are left out."


@dataclass(frozen=True, eq=False)
class Leaf:
    """An array and the way to it: names of groups and structs, and numbers of cells from 1."""

    path: tuple[str | int, ...]
    values: Array
    unit: str = ""
    clock: Clock | None = None

    @property
    def name(self) -> str:
        return next((step for step in reversed(self.path) if isinstance(step, str)), "")

    @property
    def scope(self) -> tuple[str | int, ...]:
        """The path without the array's own name: the third cells of two arrays share a scope."""
        named = (at for at, step in enumerate(self.path) if isinstance(step, str))
        last = max(named, default=None)
        return tuple(step for at, step in enumerate(self.path) if at != last)

    @property
    def suffix(self) -> str:
        """What follows the word in a name such as Time_id or t2."""
        return re.sub(r"^[^\W\d_]+", "", self.name)

    def kinship(self, axis: Leaf) -> tuple[int, bool, int]:
        """Larger for an axis that lies nearer; it starts with -1 for one in another branch."""
        depth = len(axis.scope) if self.scope[: len(axis.scope)] == axis.scope else -1
        return depth, self.name.endswith(axis.suffix), len(axis.suffix)

    @staticmethod
    def experiments(group: list[Leaf]) -> list[list[Leaf]]:
        """Arrays that share a time are one table, unless the same names recur in several scopes."""
        if len({leaf.name for leaf in group}) == len(group):
            return [group]
        scoped = defaultdict(list)
        for leaf in group:
            scoped[leaf.scope].append(leaf)
        return list(scoped.values())


def read_numpy(path: Path, reading: Reading) -> list[Leaf]:
    with reading.opening("a NumPy file of plain arrays"):
        if not zipfile.is_zipfile(path):
            return list(_leaves((), np.load(path, mmap_mode="r", allow_pickle=False), reading))
        with np.load(path, allow_pickle=False) as archive:
            size = sum(member.file_size for member in archive.zip.infolist())
            reading.check_limit(size, limits.MAX_BYTES, "bytes when unpacked")
            return list(_leaves((), dict(archive), reading))


def read_matlab(path: Path, reading: Reading) -> list[Leaf]:
    import h5py
    from scipy.io import loadmat, whosmat

    if h5py.is_hdf5(path):
        return read_hdf5(path, reading)
    with reading.opening("a MATLAB file"), warnings.catch_warnings(action="ignore"):
        with suppress(TypeError):  # it cannot list an object, such as a string or a table
            cells = sum(math.prod(shape) for _, shape, _ in whosmat(str(path)))
            reading.check_limit(cells, limits.MAX_CELLS, "cells")
        return list(_leaves((), loadmat(str(path), simplify_cells=True), reading))


def read_hdf5(path: Path, reading: Reading) -> list[Leaf]:
    import h5py

    cells = 0

    def walk(at: tuple[str | int, ...], node: Any, clock: Clock | None) -> Iterator[Leaf]:
        nonlocal cells
        attributes = {key: _scalar(value) for key, value in node.attrs.items()}
        clock = stated_clock([f"{key} {value}" for key, value in attributes.items()]) or clock
        if len(at) > _DEEPEST or attributes.get("MATLAB_class") == "char":
            return
        if "MATLAB_object_decode" in attributes:
            reading.note("objects-left-out", _OBJECTS)
            return
        if isinstance(node, h5py.Group):
            for name in node:
                # Links and external storage lead to other files, which the user did not open.
                if name[0] != "#" and isinstance(node.get(name, getlink=True), h5py.HardLink):
                    yield from walk((*at, name), node[name], clock)
        elif (
            isinstance(node, h5py.Dataset) and node.size and not (node.external or node.is_virtual)
        ):
            cells += node.size
            reading.check_limit(cells, limits.MAX_CELLS, "or more cells")
            if h5py.check_ref_dtype(node.dtype):
                for number, reference in enumerate(node[()].ravel(), 1):
                    yield from walk((*at, number), node.file[reference], clock)
            else:
                unit = next((str(attributes[key]) for key in _UNIT_KEYS if key in attributes), "")
                values = node.asstr()[()] if h5py.check_string_dtype(node.dtype) else node[()]
                if "MATLAB_class" in attributes:
                    values = np.transpose(values)  # MATLAB writes its columns as rows
                for leaf in _leaves(at, values, reading):
                    yield replace(leaf, unit=unit, clock=clock)

    with reading.opening("an HDF5 file"), h5py.File(path, "r") as file:
        return list(walk((), file, None))


def read_tdms(path: Path, reading: Reading) -> list[Leaf]:
    from nptdms import TdmsFile

    leaves = []
    with reading.opening("a TDMS file"), TdmsFile.open(path) as file:
        channels = [channel for group in file.groups() for channel in group.channels()]
        reading.check_limit(sum(map(len, channels)), limits.MAX_CELLS, "cells")
        for channel in channels:
            about = channel.properties
            step = about.get("wf_increment")
            clock = Clock(step, about.get("wf_start_offset", 0.0), "s") if step else None
            for leaf in _leaves((channel.group_name, channel.name), channel[:], reading):
                leaves.append(replace(leaf, unit=about.get("unit_string", ""), clock=clock))
    return leaves


def _scalar(value: Any) -> Any:
    first = np.ravel(value)[0] if np.size(value) == 1 else ""
    return first.decode(errors="replace") if isinstance(first, bytes) else first


def _leaves(at: tuple[str | int, ...], value: Any, reading: Reading) -> Iterator[Leaf]:
    """The plain arrays within structs, cell arrays and records."""
    if len(at) > _DEEPEST:
        return
    if type(value).__name__ == "MatlabOpaque":  # named, so that only MATLAB files load SciPy
        reading.note("objects-left-out", _OBJECTS)
        return
    if isinstance(value, Mapping):
        for name, inner in value.items():
            if not name.startswith("__"):
                yield from _leaves((*at, name), inner, reading)
        return
    array = np.fromiter(value, object) if isinstance(value, list) else np.asarray(value)
    reading.check_limit(array.size, limits.MAX_CELLS, "cells")
    if array.dtype.names == ("real", "imag"):
        array = array["real"] + 1j * array["imag"]
    if array.dtype.names:
        yield from _leaves(at, {name: array[name] for name in array.dtype.names}, reading)
    elif array.dtype == object and array.ndim:
        if all(isinstance(item, str | int | float) for item in array.flat):
            yield from _leaves(at, np.array(array.tolist()), reading)
        else:
            for number, inner in enumerate(array.flat, 1):
                yield from _leaves((*at, number), inner, reading)
    elif (plain := _plain(array.squeeze())) is not None:
        yield Leaf(at, plain)
    elif array.dtype.kind == "c" and array.squeeze().ndim == 2:
        *scope, own = at or ("u",)
        reading.note("complex", f"'{own}' is complex, and is read as '{own}_re' and '{own}_im'.")
        parts = {f"{own}_re": array.real, f"{own}_im": array.imag}
        yield from _leaves(tuple(scope), parts, reading)
    elif array.dtype.kind == "c":
        name = "/".join(map(str, at))
        reading.note("columns-left-out", f"the complex numbers in '{name}' are left out.")


def _plain(array: Array) -> Array | None:
    """Floats, strings or dates; None for what is none of these, such as complex numbers."""
    if array.dtype.kind == "c":
        finite = array[np.isfinite(array)]
        if np.linalg.norm(finite.imag) <= _ROUNDING * np.linalg.norm(finite):
            array = array.real
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "s")
    if array.dtype.kind in "biuf":
        return np.where(np.isfinite(array), array, np.nan).astype(float, copy=False)
    return array if array.dtype.kind in "UM" and array.ndim == 1 else None
