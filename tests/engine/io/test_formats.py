import datetime
import json
import pickle
import struct
import zipfile

import h5py
import numpy as np
import openpyxl
import pytest
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from gsbl_engine.core.notices import InputError
from gsbl_engine.core.progress import Cancelled, Reporter
from gsbl_engine.io import formats, limits
from gsbl_engine.io.describe import describe
from gsbl_engine.io.load import load, load_text
from gsbl_engine.io.preview import preview

T = np.array([0, 0.5, 1, 1.5, 2])
X = np.array([9.0, 5, 3, 4, 1])
Y = np.array([-1.0, 2, 7, 6, 8])
XY = np.column_stack([X, Y])


def values(dataset):
    return [dataset.time.tolist(), *(column.values.tolist() for column in dataset.columns)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_sheets_with_the_same_columns_are_datasets_whatever_the_suffix(tmp_path, content):
    hot = [["Cooling"], [], [None, "t", "x"], [None, 0, "1,5"], [None, 1, 2]]
    path = workbook(
        tmp_path / "cups.xls",
        notes=[["Operator", "Ann"], ["Mass", 3]],
        hot=hot,
        cold=[["t", "x"], [0, 3], [1, 4]],
    )
    assert {one.name: content(one)["x"] for one in load(path)} == {
        "cups hot": [1.5, 2],
        "cups cold": [3, 4],
    }
    assert [one.name for one in load(path, table="cold")] == ["cups"]


def test_spreadsheet_times_pass_a_day(tmp_path):
    rows = [["Time", "x"], [datetime.time(23), 1], [datetime.timedelta(hours=25), 2]]
    assert load(workbook(tmp_path / "a.xlsx", a=rows))[0].time.tolist() == [82800, 90000]


def test_opendocument(tmp_path, content):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string" office:string-value="{value}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    table = [("t", "x"), (0, 1.5), (1, 3)]
    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in table)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert content(load(tmp_path / "a.ods")[0]) == {"t": [0, 1], "x": [1.5, 3]}


def test_a_failed_formula_earns_a_notice(tmp_path):
    (dataset,) = load(workbook(tmp_path / "a.xlsx", a=[["t", "x"], [0, 1], [1, "#DIV/0!"], [2, 3]]))
    assert "'#DIV/0!' in row 3" in str(dataset.notices[0])


def test_an_error_names_the_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", one=[["t", "x"], [0, 1], [1, "oops"], [2, 3]])
    with pytest.raises(InputError, match=r"a.xlsx, sheet 'one', row 3: 'oops' in column 'x'"):
        load(path)


def test_text_passes_for_a_workbook_and_within_one(tmp_path, content):
    (tmp_path / "a.xls").write_text("t\tx\n0\t1\n1\t3\n")
    pasted = workbook(tmp_path / "b.xlsx", a=[["t;x"], ["0;1"], ["1;3"]])
    assert [content(one) for one in load(tmp_path / "a.xls", pasted)] == [
        {"t": [0, 1], "x": [1, 3]}
    ] * 2


@pytest.mark.parametrize(
    "stored",
    [
        {"t": T, "x": X, "y": Y, "gain": 3, "note": "text"},
        {"t": T, "x": XY.T},
        {"dt": 0.5, "x": X, "y": Y},
        {"data": np.column_stack([T, XY])},
        {"log": {"time": T, "signals": {"values": XY, "label": "a"}}},
    ],
)
def test_matlab_layouts(tmp_path, stored):
    savemat(tmp_path / "a.mat", stored)
    assert [values(one) for one in load(tmp_path / "a.mat")] == [[list(T), list(X), list(Y)]]


def test_matlab_cells_and_struct_arrays_hold_one_experiment_each(tmp_path):
    def cells(*items):
        return np.fromiter(items, object)

    stored = {"t_a": cells(T, T[:4]), "y_a": cells(X, Y[:4]), "t_b": T + 1, "y_b": Y}
    savemat(tmp_path / "a.mat", stored)
    savemat(tmp_path / "b.mat", {"s": np.array([(T, X), (T, Y)], [("t", object), ("y", object)])})
    datasets = load(tmp_path / "a.mat", tmp_path / "b.mat")
    assert [values(one) for one in datasets] == [
        [list(t), list(y)] for t, y in [(T, X), (T[:4], Y[:4]), (T + 1, Y), (T, X), (T, Y)]
    ]
    assert {one.columns[0].symbol for one in datasets} == {"y"}


def test_a_matlab_object_does_not_cost_the_arrays_beside_it(tmp_path, kinds):
    def element(kind, data):
        return struct.pack("=II", kind, len(data)) + data + bytes(-len(data) % 8)

    def matrix(kind, *parts):
        return element(14, element(6, struct.pack("=II", kind, 0)) + b"".join(parts))

    handle = np.array([0xDD000000, 2, 1, 1, 1], np.uint32)
    shape = element(5, struct.pack("=ii", len(handle), 1))
    inner = matrix(13, shape, element(1, b""), element(6, handle.tobytes()))
    old, new = tmp_path / "v5.mat", tmp_path / "v73.mat"
    savemat(old, {"t": T, "x": X})
    words = (element(1, word) for word in (b"title", b"MCOS", b"string"))
    old.write_bytes(old.read_bytes() + matrix(17, *words, inner))
    with h5py.File(new, "w") as file:
        file.update(t=T, x=X, title=handle)
        file["title"].attrs.update(MATLAB_class="string", MATLAB_object_decode=3)
    for dataset in load(old) + load(new):
        assert [one.values.tolist() for one in dataset.columns] == [X.tolist()]
        assert kinds(dataset) == {"objects-left-out"}


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", np.vstack([T, X, Y]))
    np.save(tmp_path / "b.npy", np.rec.fromarrays([X, T, Y], names="x,time,y"))
    np.savez(tmp_path / "c.npz", t=T, x=np.stack([XY, XY]))
    assert [values(one) for one in load(sorted(tmp_path.iterdir()))] == [
        [list(T), list(X), list(Y)]
    ] * 4


def test_pickles_are_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", t=np.array([{}, {}]))
    (tmp_path / "b.npy").write_bytes(pickle.dumps(XY))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="cannot be read as a NumPy file of plain arrays"):
            load(path)


def test_hdf5_groups_share_a_time_or_state_a_step(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["time"], file["one/x"], file["two/x"] = T, X, Y
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["force"] = X
        file["force"].attrs.update(delta=0.5, start=1.0, units="N")
    one, two, stepped = load(sorted(tmp_path.iterdir()))
    assert (one.name, values(two)) == ("a one", [list(T), list(Y)])
    assert (values(stepped), stepped.columns[0].unit) == ([list(T + 1), list(X)], "N")


def test_matlab_v73_cells_are_followed(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["t"], file["#refs#/a"], file["#refs#/b"] = T[None], X[None], Y[None]
        file["x"] = np.array([[file["#refs#/a"].ref, file["#refs#/b"].ref]], h5py.ref_dtype)
    assert [values(one)[1] for one in load(tmp_path / "a.mat")] == [list(X), list(Y)]


def test_tdms_waveforms(tmp_path):
    about = {"wf_increment": 0.5, "unit_string": "V"}
    with TdmsWriter(tmp_path / "a.tdms") as writer:
        writer.write_segment(
            [ChannelObject("rig", "x", X, about), ChannelObject("rig", "y", Y, about)]
        )
    (dataset,) = load(tmp_path / "a.tdms")
    assert (values(dataset), dataset.notices) == ([list(T), list(X), list(Y)], ())


@pytest.mark.parametrize("suffix", formats.SUFFIXES)
@pytest.mark.parametrize("data", [b"", b"PK\x03\x04broken", bytes(range(256)) * 4, None])
def test_a_damaged_or_missing_file_is_refused_by_name(tmp_path, suffix, data):
    path = tmp_path / f"a{suffix}"
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(InputError, match=f"^a{suffix}: "):
        load(path)


@pytest.mark.parametrize(
    ("limit", "what"),
    [
        ("ROWS", "rows"),
        ("COLUMNS", "columns"),
        ("CELLS", "cells"),
        ("BYTES", "bytes"),
        ("DATASETS", "datasets"),
    ],
)
def test_limits_are_stated(tmp_path, monkeypatch, limit, what):
    monkeypatch.setattr(limits, f"MAX_{limit}", 1)
    (tmp_path / "a.csv").write_text("id,t,x\n1,0,1\n1,1,2\n2,0,1\n2,1,3\n")
    with pytest.raises(InputError, match=rf"a.csv: it has \d+ {what}, and the limit is 1\."):
        load(tmp_path / "a.csv")


def test_reading_can_be_cancelled():
    calls = iter([False, True])
    with pytest.raises(Cancelled):
        load_text("t,x\n0,1\n1,2", "lab", reporter=Reporter(stopped=lambda: next(calls)))


def test_the_description_is_strict_json_that_skips_empty_cells(read):
    described = describe(read("t,x (m),y | 0,,1 | 1,2,1 | 2,3,1 | 3,,1"))
    (dataset,) = json.loads(json.dumps(described, allow_nan=False))["datasets"]
    assert (dataset["rows"], dataset["time"], described["notices"]) == (4, [0, 3], [])
    expected = {"name": "x (m)", "symbol": "x", "unit": "m", "first": 2, "last": 3, "empty": 2}
    assert dataset["columns"][0] == expected


def test_a_preview_keeps_the_text_and_the_guesses_after_an_error():
    shown = preview("Rig 4\nt;x\n0;1,5\n1;oops\n2;3\n")
    assert shown.lines == ("Rig 4", "t;x", "0;1,5", "1;oops", "2;3")
    assert (shown.used, shown.error_row, shown.columns) == ({2, 3, 4, 5}, 4, ("t", "x"))
    assert shown.chosen.items() >= {"delimiter": "semicolon", "header_row": 2}.items()
