"""The tables in a grid whose time runs down a column."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gsbl_engine.core.value import Array
from gsbl_engine.io import names
from gsbl_engine.io.blocks import Block, find_blocks
from gsbl_engine.io.cells import EMPTY, FAULT, NUMBER, QUANTITY, STAMP, TEXT, is_value, unit_of
from gsbl_engine.io.grid import Grid
from gsbl_engine.io.headers import Header, find_header
from gsbl_engine.io.reading import Reading
from gsbl_engine.io.stated import stated_clock
from gsbl_engine.io.table import Field, Table, is_whole

_REMARKS = re.compile(r"(?:comment|note|remark|event|annotation|marker|status|flag|label)s?")
_MOST_COLUMNS_OF_A_BLANK_LINE = 4  # in a wider table, only a line of delimiters is an empty sample
_SETTINGS_ROWS = 200
_SETTINGS_COLUMNS = 12


def tables_down(grid: Grid, reading: Reading) -> list[Table]:
    header_row = reading.options.header_row
    tables, top = [], 0
    for block in find_blocks(grid, header_row or 0):
        reading.reporter.check()
        header = find_header(grid, block, top, None if top and header_row else header_row)
        table = make_table(grid, block, header)
        if not any(field.time_rank > 1 for field in table.fields):
            clock = stated_clock(_statements(grid, block, header), reading.chosen["decimal"])
            table = replace(table, clock=clock)
        if reading.chosen.get("delimiter") == "comma" and not table.misfit:
            table = replace(table, misfit=_long_row(grid, block, header))
        tables.append(table)
        if block.stop - block.start > 1:  # a lone row may be the next table's names
            top = block.stop
    return [table for table in tables if table.fields]


def make_table(grid: Grid, block: Block, header: Header) -> Table:
    rows = block.rows
    blank = (grid.kinds[block.start : block.stop].max(axis=1) == EMPTY)[rows - block.start]
    if blank.mean() > 1 / 3:  # double-spaced; rarer empty rows are samples without values
        rows = rows[~blank]
    elif grid.widths is not None and len(block.dense) > _MOST_COLUMNS_OF_A_BLANK_LINE:
        rows = rows[~blank | (grid.widths[rows] > 1)]
    # A slice takes views of the grid, where a list of rows would copy it.
    taken = slice(block.start, block.stop) if len(rows) == block.stop - block.start else rows
    fields = [_field(grid, taken, rows, column, header) for column in range(len(header.names))]
    return Table(
        name=header.title,
        fields=tuple(filter(None, fields)),
        rows=rows + 1,
        sheet=grid.sheet,
        lines=np.concatenate([np.array(header.rows, int), rows]) + 1,
        header_row=header.rows[0] + 1 if header.rows else 0,
        remarks=tuple(_remarks(grid, block, header)),
        misfit=_short_row(grid, rows),
        padded=None in (fields[0], fields[-1]) or len(grid.kinds) > len(rows) + len(header.rows),
        unfilled=tuple(
            name
            for name, field in zip(header.names, fields, strict=True)
            if name and not field and not _REMARKS.fullmatch(names.words(name))
        ),
    )


def _field(
    grid: Grid, taken: slice | Array, rows: Array, column: int, header: Header
) -> Field | None:
    kinds = grid.kinds[taken, column]
    counts = np.array([np.count_nonzero(kinds == kind) for kind in range(STAMP + 1)])
    filled, written = counts[TEXT:].sum(), header.names[column]
    is_note_like = not written or is_value(written)
    is_side_note = is_note_like and filled < len(rows) / 2 and (counts[TEXT] or filled <= 2)
    if not filled or is_side_note:
        return None
    field = Field.named(written, grid.numbers[taken, column], header.units[column])
    field = replace(field, header=written or f"Column {column + 1}")
    field = replace(field, heading=header.headings[column], column=column)
    kind = _main_kind(counts, field)
    if kind == TEXT:
        return replace(field, kind="label", values=_labels(grid, taken, rows, column))
    texts = grid.texts[taken, column]
    strays = (kinds >= TEXT) & (kinds != kind)
    if kind == STAMP:
        field = replace(field, kind="stamp", values=np.where(kinds == STAMP, texts, ""))
    elif kind == QUANTITY:
        units = np.array([unit_of(text or "") for text in texts])
        field = replace(field, unit=str(units[kinds == QUANTITY][0]))
        strays = (kinds == TEXT) | ((kinds == QUANTITY) & (units != field.unit))
    if not strays.any():
        return field
    row = rows[strays.argmax()]
    return replace(field, flaw=(int(row) + 1, grid.text(row, column)))


def _main_kind(counts: Array, field: Field) -> int:
    name = field.name
    is_label = names.is_group(name) or names.is_run(name)
    if (is_label and counts[TEXT] + counts[QUANTITY]) or (
        counts[TEXT] and _REMARKS.fullmatch(names.words(name))
    ):
        return TEXT
    kind = max((NUMBER, STAMP, QUANTITY, TEXT), key=counts.__getitem__)
    has_measurements = kind == TEXT and name and counts[NUMBER] > 1 and not is_whole(field.values)
    return NUMBER if has_measurements else kind


def _labels(grid: Grid, taken: slice | Array, rows: Array, column: int) -> Array:
    kinds, labels = grid.kinds[taken, column], grid.texts[taken, column].copy()
    gaps = np.flatnonzero(kinds == EMPTY)
    labels[gaps] = [text or "" for text in labels[gaps]]  # among words, '-' is a word too
    labels[kinds == NUMBER] = [grid.text(row, column) for row in rows[kinds == NUMBER]]
    return labels


def _short_row(grid: Grid, rows: Array) -> tuple[int, str] | None:
    """Between spaces an empty cell cannot be seen, and the cells after it would slide left."""
    if grid.widths is None or not grid.spaced:
        return None
    widths = grid.widths[rows]
    valued = np.flatnonzero((grid.kinds[rows[0] : rows[-1] + 1] >= NUMBER).mean(axis=0) > 0.2)
    short = (widths > 1) & (widths <= valued.max(initial=0))
    if not short.any():
        return None
    return int(rows[short.argmax()]) + 1, (
        "a cell is missing, and between spaces one cannot tell which. Write NaN in empty cells."
    )


def _long_row(grid: Grid, block: Block, header: Header) -> tuple[int, str] | None:
    """A decimal comma between commas cuts its number in two, and pushes the next cells right."""
    beyond = max((at + 1 for at, name in enumerate(header.names) if name), default=0)
    if not 0 < beyond < len(header.names):
        return None
    extra = grid.numbers[block.start : block.stop, beyond]
    filled = ~np.isnan(extra)
    if not filled.any() or (filled.mean() > 0.5 and not is_whole(extra)):
        return None
    return block.start + int(filled.argmax()) + 1, (
        "it has more cells than there are names. Write decimals with a point, or name every column."
    )


def _remarks(grid: Grid, block: Block, header: Header) -> Iterator[tuple[str, str]]:
    under_names = range(header.rows[-1] + 1, block.start) if header.rows else ()
    unread = [row for row in under_names if (grid.kinds[row, block.dense] == NUMBER).any()]
    if left_out := unread + block.footer:
        first = next(filter(None, grid.row(left_out[0])))[:40]
        more = f" and {len(left_out) - 1} more are" if left_out[1:] else " is"
        yield "rows-left-out", f"row {left_out[0] + 1} ('{first}'){more} left out of the table."
    faults = grid.kinds[block.start : block.stop] == FAULT
    if faults.any():
        row, column = np.argwhere(faults)[0] + (block.start, 0)
        example = f"'{grid.text(row, column)}' in row {row + 1}"
        yield "failed-cells", f"{faults.sum()} failed value(s), such as {example}, are left empty."


def _statements(grid: Grid, block: Block, header: Header) -> list[str]:
    """What stands above the table and beside it, as lines: settings by row, then by column."""
    top = max(block.start - _SETTINGS_ROWS, 0)
    columns = range(min(grid.kinds.shape[1], _SETTINGS_COLUMNS))
    beside = [column for column in columns if column not in block.dense]
    lines = [[grid.text(row, at) for at in columns] for row in range(block.start - 1, top - 1, -1)]
    first_rows = range(block.start, min(block.stop, block.start + _SETTINGS_ROWS))
    lines += [[grid.text(row, at) for at in beside] for row in first_rows if beside]
    for row in header.rows[:1]:
        paired = [at for at in beside if grid.kinds[row + 1, at] != EMPTY]
        lines += [[grid.text(row, at), grid.text(row + 1, at)] for at in paired]
    return [" ".join(filter(None, cells)) for cells in lines]
