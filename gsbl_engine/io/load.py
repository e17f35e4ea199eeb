"""Files and pasted text to datasets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike, fsencode
from pathlib import Path
from typing import Any

import numpy as np

from gsbl_engine.core.dataset import Column, Dataset
from gsbl_engine.core.progress import Reporter
from gsbl_engine.core.reading import ReadOptions
from gsbl_engine.io import limits
from gsbl_engine.io.assemble import assemble
from gsbl_engine.io.choose import choose_tables
from gsbl_engine.io.reading import Reading
from gsbl_engine.io.sources import read_tables
from gsbl_engine.io.table import Table

FileName = str | PathLike[str]


def load(
    *paths: FileName | Iterable[FileName],
    options: ReadOptions | None = None,
    reporter: Reporter | None = None,
    **option_values: Any,
) -> list[Dataset]:
    """The datasets in these files. Keywords such as ``time="age"`` set fields of `options`."""
    options = replace(options or ReadOptions(), **option_values)
    reporter = reporter or Reporter()
    lists = ([one] if isinstance(one, str | PathLike) else one for one in paths)
    files = [Path(path) for names in lists for path in names]
    read: list[tuple[Dataset, set[str]]] = []
    with reporter.stage("read"):
        for done, path in enumerate(files):
            name = fsencode(path.name).decode(errors="replace")  # on Linux it may be any bytes
            reporter.update(done, len(files), name)
            reading = Reading(name, options, reporter)
            found = _read(path, Path(name).stem, reading)
            read += [(replace(one, source=str(path)), reading.unfilled) for one in found]
    fullest = max((dataset.columns for dataset, _ in read), key=len, default=())
    return [_with_empty_columns(dataset, unfilled, fullest) for dataset, unfilled in read]


def _with_empty_columns(dataset: Dataset, unfilled: set[str], like: Sequence[Column]) -> Dataset:
    """An empty column is kept after all where another file has values in it."""
    own = {column.name: column for column in dataset.columns}
    if not own.keys() < {column.name for column in like} <= own.keys() | unfilled:
        return dataset
    empty = np.full(dataset.columns[0].values.shape, np.nan)
    columns = tuple(own.get(one.name) or replace(one, values=empty) for one in like)
    return replace(dataset, columns=columns)


def load_text(
    text: str, name: str, options: ReadOptions | None = None, reporter: Reporter | None = None
) -> list[Dataset]:
    """The datasets in pasted text."""
    reporter = reporter or Reporter()
    with reporter.stage("read"):
        return _read(text, name, Reading(name, options or ReadOptions(), reporter))


def _read(source: Path | str, stem: str, reading: Reading) -> list[Dataset]:
    return make_datasets(choose_tables(read_tables(source, reading), reading), stem, reading)


def make_datasets(tables: list[Table], stem: str, reading: Reading) -> list[Dataset]:
    """Each dataset is named for the file and its place there, and carries the file's notices."""
    named: list[tuple[str, Dataset]] = []
    for table in tables:
        label = table.name if len(tables) > 1 else ""
        reading.part = f"sheet '{table.sheet}'" if table.sheet else label
        for dataset in assemble(table, reading):
            named.append((" ".join(filter(None, (stem, label, dataset.name))), dataset))
        reading.check_limit(len(named), limits.MAX_DATASETS, "datasets")
    if not named:
        raise reading.refusal("no row has both a time and a value.")
    notices = tuple(reading.notices)
    return [
        replace(dataset, name=name, options=reading.options, notices=notices)
        for name, dataset in named
    ]
