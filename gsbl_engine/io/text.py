"""Delimited or aligned text to a grid. pandas does the splitting, a chunk of rows at a time."""

from __future__ import annotations

import re
from collections import Counter
from io import BytesIO

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from gsbl_engine.core.value import Array
from gsbl_engine.io import cells, limits
from gsbl_engine.io.dialect import COMMENT, DELIMITERS, find_decimal, find_delimiter, split
from gsbl_engine.io.grid import Grid
from gsbl_engine.io.reading import SHOWN_ROWS, Reading

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_SAMPLED_LINES = 40
_SAMPLED_BYTES = 2000
_COUNTED_LINES = 4096
_END_ROWS = 100
_CHUNK_CELLS = 400_000
_NAME = re.compile(r'"[^"]*"|[^\s,]+(?: ?[(\[][^)\]]*[)\]](?= +[^\s(\[]|\s*$))?')


def as_utf8(data: bytes, reading: Reading) -> bytes:
    # A table has too few words to judge by language, and any UTF-8 also passes for Windows text.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=np.inf)
    match = max(matches, key=lambda one: one.multi_byte_usage, default=None)
    if match is None or str(match)[:_SAMPLED_BYTES].rstrip("\0").count("\0") > 1:
        raise reading.refusal("it is not text, nor a format that can be read. Export it as CSV.")
    return data if match.encoding == "utf_8" and not match.bom else str(match).encode()


def read_text(utf8: bytes, reading: Reading) -> Grid:
    data, ends = _lines(utf8.replace(b"\0", b""))
    head = data[: ends[:SHOWN_ROWS][-1]].decode().replace("\r", "").split("\n")
    reading.keep_raw("", head)
    reading.check_limit(len(ends), limits.MAX_ROWS, "rows")

    sample = _sample(data, ends)
    delimiter = reading.options.delimiter or find_delimiter(sample)
    reading.chose("delimiter", delimiter)
    rows = [split(line, delimiter) for line in sample]
    decimal = find_decimal(rows, delimiter, reading)
    if delimiter == "space":
        aligned = "\n".join(_align_names(head, rows)).encode()
        data, ends = _lines(aligned + data[ends[len(head) - 1] :])
    widths = _widths(data, ends, delimiter)
    reading.check_size(len(widths), widths.max())
    grid = Grid.empty("", len(widths), max(widths.max(), 1))
    grid.widths, grid.spaced = widths, delimiter == "space"
    try:
        _fill(grid, data, delimiter, decimal, _ends(rows, widths.max()), reading)
    except pd.errors.ParserError as error:
        row = re.search(r"starting at row (\d+)", str(error))
        place = f"row {int(row[1]) + 1}" if row else ""
        raise reading.refusal("a quotation mark is opened but never closed.", place) from error
    return grid


def _lines(data: bytes) -> tuple[bytes, Array]:
    """The text with a line feed at the end of every line, and the places of those."""
    data += b"" if data.endswith(b"\n") else b"\n"
    letters = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(letters == ord("\n"))
    if b"\r" in data and data.count(b"\r") > np.count_nonzero(letters[ends - 1] == ord("\r")):
        return _lines(re.sub(rb"\r+\n|\r", b"\n", data))
    return data, ends


def _sample(data: bytes, ends: Array) -> list[str]:
    """The first lines, and others from all over the text."""
    spread = np.linspace(0, len(ends) - 1, 2 * _SAMPLED_LINES).astype(int)
    rows = np.union1d(np.arange(min(len(ends), _SAMPLED_LINES)), spread)
    starts = np.where(rows, ends[rows - 1] + 1, 0)
    stops = np.minimum(ends[rows], starts + _SAMPLED_BYTES)
    spans = zip(starts.tolist(), stops.tolist(), strict=True)
    return [data[start:stop].decode(errors="ignore") for start, stop in spans]


def _widths(data: bytes, ends: Array, delimiter: str) -> Array:
    """The number of cells in each line, counting quoted delimiters too."""
    counts, start = [], 0
    for first in range(0, len(ends), _COUNTED_LINES):  # few enough at a time to stay in the cache
        own = ends[first : first + _COUNTED_LINES] - start
        letters = np.frombuffer(data, np.uint8, own[-1] + 1, start)
        if delimiter == "space":
            blank = letters <= ord(" ")
            marks = np.append(~blank[:-1] & blank[1:], False)
        else:
            marks = letters == ord(DELIMITERS[delimiter])
        counts.append(np.add.reduceat(marks, np.append(0, own[:-1] + 1), dtype=np.int32))
        start += len(letters)
    return np.concatenate(counts) + (delimiter != "space")


def _align_names(head: list[str], rows: list[list[str]]) -> list[str]:
    """Quote the names above columns that spaces delimit, since names hold spaces themselves."""

    def is_data(row: list[str]) -> bool:
        return bool(row) and 2 * sum(map(cells.is_value, row)) > len(row) - (row[0][:1].isdigit())

    for width, _ in Counter(len(row) for row in rows if is_data(row)).most_common(1):
        for number, line in enumerate(head):
            row = split(line, "space")
            if len(row) == width and is_data(row) and not COMMENT.match(line):
                top = max(number - 4, 0)
                names = [_quote_names(above, width) for above in head[top:number]]
                return [*head[:top], *names, *head[number:]]
    return head


def _quote_names(line: str, width: int) -> str:
    bare = COMMENT.sub("", line, 1).strip() if COMMENT.match(line) else line.strip()
    ways = (re.split(r"\s{2,}|\t", bare), _NAME.findall(bare), bare.split(), bare.split(","))
    names = next((way for way in ways if len(way) == width), None)
    few = [name.strip('"') for name in ways[1]]
    if names is None and max(width / 2, 2) <= len(few) < width and all(map(str.isidentifier, few)):
        names = [""] * (width - len(few)) + few  # the columns without a name come first
    return " ".join('"' + name.replace('"', "") + '"' for name in names or [bare])


def _ends(rows: list[list[str]], width: int) -> tuple[int, int]:
    """How many rows at the top and at the bottom get a chunk of their own, judged by the sample.

    A column of a chunk that holds any text is parsed cell by cell, so the names, the preamble and
    the footer are kept apart from the numbers.
    """

    def is_full(row: list[str]) -> bool:
        return sum(map(cells.is_value, row)) == width

    first = next((at for at, row in enumerate(rows) if any(map(cells.is_value, row))), 0)
    top = first if first < _SAMPLED_LINES and is_full(rows[first]) else _END_ROWS
    return top, 0 if is_full(rows[-1]) else _END_ROWS


def _fill(
    grid: Grid, data: bytes, delimiter: str, decimal: str, ends: tuple[int, int], reading: Reading
) -> None:
    (height, width), (top, bottom) = grid.kinds.shape, ends
    with pd.read_csv(
        BytesIO(data),
        sep=r"\s+" if delimiter == "space" else DELIMITERS[delimiter],
        header=None,
        names=range(width),
        decimal="," if decimal == "comma" and delimiter != "comma" else ".",
        dtype=object if decimal == delimiter else None,
        na_values=["", *cells.GAPS],
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        iterator=True,
    ) as reader:
        done = 0
        while done < height:
            inner = min(_CHUNK_CELLS // width, height - done - bottom)
            try:
                chunk = reader.get_chunk(top if done < top else max(inner, _END_ROWS))
            except StopIteration:  # a quoted cell may span lines
                return
            _put_chunk(grid, slice(done, done + len(chunk)), chunk, decimal, reading)
            done += len(chunk)
            reading.reporter.update(done, height, reading.name)


def _put_chunk(
    grid: Grid, rows: slice, chunk: pd.DataFrame, decimal: str, reading: Reading
) -> None:
    for column, (_, values) in enumerate(chunk.items()):
        if values.dtype.kind in "fiu":
            grid.put_numbers(rows, column, values.to_numpy(float))
        else:
            grid.put_texts(rows, column, np.asarray(values, object), decimal, reading.options)
