import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gsbl_engine.core.notices import InputError
from gsbl_engine.core.reading import ReadOptions
from gsbl_engine.io.load import load, load_text

PLAIN = {"t": [0, 1, 2], "x": [1.5, 2.5, -3.5]}


@pytest.mark.parametrize(
    "text",
    [
        "t,x | 0,1.5 | 1,2.5 | 2,-3.5",
        "t, x, | 0, 1.5, | 1, 2.5, | 2, -3.5,",
        '"t","x" | "0","1,5" | "1","2,5" | "2","-3,5"',
        "sep=; | t;x | 0;1,5 | 1;2,5 | 2;−3,5",
        "t;x | 0.0;1,5 | 1.0;2,5 | 2.0;-3,5",
        "# made on 3 May, at 5 | # t x | 0 1.5 | 1 2.5 | 2 -3.5",
        "#\tt\tx | 0\t1.5 | 1\t2.5 | 2\t-3.5",
        "# t, x | 0 1.5 | 1 2.5 | 2 -3.5",
        "  Time (s)   x (m) | ---------  ----- |   0   1.5 |   1   2.5 |   2  -3.5",
        "time [s] x [m] | 0.0D0 0.15D1 | 1.0D0 0.25D1 | 2.0D0 -.35D1",
        "|t|x| | |--|--| | |0|1.5| | |1|2.5| | |2|-3.5|",
        "Gain,5 | Date,2024-03-01 | Time,12:30:00 |  | t,x | s,mm | 0,1.5 | 1,2.5 | 2,-3.5",
        "t,x |  | 0,1.5 |  | 1,2.5 |  | 2,-3.5 |  | End of data",
        "t,x | 0,1.5 | # 0.5,9 | 1,2.5 | paused | 2,-3.5 # last",
        "t,x | 0,1.5 | t,x | 1,2.5 | t,x | 2,-3.5",
        "t,x | 0,1.5 | 1,2.5 | t,x | 2,-3.5",
        "t,x | 0 s,1.5 kg | 1 s,2.5 kg | 2 s,(3.5 kg)",
        "t/s,x/mm | 0,15×10^-1 | 1,2.5 | 2,3.5-",
        "t,x,,, | 0,1.5,,mass,3 | 1,2.5 | 2,-3.5",
        "x,t | 1.5,0 | 2.5,1 | -3.5,2",
        ",, | ,t,x | ,0,1.5 | ,1,2.5 | ,2,-3.5 | ,,",
        "Name,Ann | day,x | 0,1.5 | 1,2.5 | 2,-3.5",
    ],
)
def test_a_table_reads_the_same_however_it_is_written(read, content, text):
    (dataset,) = read(text)
    assert content(dataset) == PLAIN
    assert dataset.notices == ()


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    dialect=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", "|.", " .", " ,"]),
    form=st.sampled_from([".4f", ".6e", "+.5E", ",.2f"]),
    preamble=st.lists(st.sampled_from(["", "Rig 4", "# gain: 2.5", "Operator~Ann", "Gain~12"])),
    footer=st.sampled_from(["", "End", "Mean~1~2"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    has_units=st.booleans(),
    rows=st.sampled_from([4, 9, 350]),
    seed=st.integers(0, 1000),
)
def test_random_dialects_are_read_back(
    dialect, form, preamble, footer, line_end, has_units, rows, seed
):
    delimiter, decimal = dialect
    rng = np.random.default_rng(seed)
    table = np.column_stack([np.arange(rows) / 4, rng.normal(size=(rows, 2)) * [1, 1e4]])
    table[rng.integers(rows), 1] = np.nan

    def cell(value):
        if np.isnan(value):
            return "NaN" if delimiter == " " else ""
        text = format(value, form).translate(str.maketrans(".,", ",.") if decimal == "," else {})
        return f'"{text}"' if delimiter in text else text

    lines = [*preamble[:6], "time~a~b", *["s~mV~kg"] * has_units]
    lines += ["~".join(map(cell, row)) for row in table]
    (dataset,) = load_text(line_end.join([*lines, footer]).replace("~", delimiter), "lab")

    found = np.column_stack([dataset.time, *(column.values for column in dataset.columns)])
    np.testing.assert_allclose(found, table, rtol=1e-5, atol=0.0051)
    assert [(one.symbol, one.unit) for one in dataset.columns] == [
        ("a", "mV" * has_units),
        ("b", "kg" * has_units),
    ]


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(
    rows=st.lists(
        st.lists(
            st.sampled_from(
                [
                    *'0123#"',
                    "",
                    "1,5",
                    "-2.5",
                    "t",
                    "x",
                    "run",
                    "id",
                    "date",
                    "A1",
                    "inf",
                    "1e999",
                    "12:30",
                    "1:02:03",
                    "2024-01-31",
                    "31/02/2024",
                    "5 mM",
                    "Total",
                    "a b",
                ]
            ),
            max_size=5,
        ),
        max_size=8,
    ),
    delimiter=st.sampled_from(",;\t "),
    options=st.sampled_from(
        [
            {},
            {},
            {"time_step": 1},
            {"time": "1"},
            {"header_row": 2},
            {"split_by": "1"},
            {"time_direction": "across"},
            {"column_layout": "replicates"},
        ]
    ),
)
@example(rows=[["0"], ["", "12:30"]], delimiter=",", options={})
@example(rows=[["0", "a b", "12:30"]], delimiter=" ", options={"time_direction": "across"})
@pytest.mark.filterwarnings("error")
def test_any_text_is_read_or_refused_by_name(rows, delimiter, options):
    text = "\n".join(map(delimiter.join, rows))
    try:
        datasets = load_text(text, "lab", ReadOptions(**options))
    except InputError as refusal:
        assert str(refusal).startswith("lab")
    else:
        assert all(dataset.columns for dataset in datasets)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    path = tmp_path / "bath.csv"
    path.write_text("t,Größe (µm),Temp (°C)\n0,1,20\n1,2,21\n", encoding)
    (dataset,) = load(path)
    assert [(one.symbol, one.unit) for one in dataset.columns] == [("Größe", "µm"), ("Temp", "°C")]
    assert (dataset.name, dataset.source) == ("bath", str(path))


@pytest.mark.parametrize(("name", "encoding"), [("ÄÖÜ", "cp1252"), ("Δp", "utf-8")])
def test_a_name_need_not_look_like_a_word(tmp_path, name, encoding):
    (tmp_path / "a.csv").write_text(f"t,{name}\n0,1\n1,2\n", encoding)
    assert load(tmp_path / "a.csv")[0].columns[0].name == name


def test_units_are_told_from_other_brackets(read):
    (dataset,) = read(
        't,V(out),x(1),log(N),x(t),U(mV),"Temp, °F",c [a.u.] | 0,1,2,3,4,5,6,7 | 1,7,6,5,4,3,2,1'
    )
    assert {one.symbol: one.unit for one in dataset.columns} == {
        "V_out": "", "x_1": "", "log_N": "", "x": "", "U": "mV", "Temp": "°F", "c": "a.u."
    }  # fmt: skip


def test_channels_may_be_named_by_numbers(read):
    (dataset,) = read("x-axis,1,2 | second,Volt,Volt | -0.1,1.5,3 | 0,2.5,1 | 0.1,0.5,2")
    assert [(one.symbol, one.unit) for one in dataset.columns] == [("c1", "Volt"), ("c2", "Volt")]


def test_awkward_names_are_ordinary_variables(read):
    (dataset,) = read(
        "t,S,E,I,N,lambda,Temp (°C),=1+1,<b>,v (x),v (y) | 0,1,2,3,4,5,6,7,8,9,1"
        " | 1,2,3,4,5,6,7,8,9,1,2"
    )
    symbols = [column.symbol for column in dataset.columns]
    assert symbols == ["S", "E", "I", "N", "lambda_", "Temp", "c1_1", "b", "v_x", "v_y"]
    assert [column.name for column in dataset.columns][5:8] == ["Temp (°C)", "=1+1", "<b>"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,x | 0,1 | 1,2.O | 2,3 | 3,4", r"lab, row 3: '2.O' in column 'x'"),
        ("t,x | 0,1 | 1,2 | 2,3 | 3,<0.1", r"row 5: '<0.1' in column 'x'"),
        ("t,x | O.0,1 | 1,2 | 2,3 | 3,4", r"row 2: 'O.0' in column 't'"),
        ("t,x | 0,1 | 1,2 | 2,3 | 3..5,4", r"row 5: '3..5' in column 't'"),
        ("t,x | 0,1 g | 1,2 g | 2,3 kg", r"row 4: '3 kg'"),
        ("t x y | 0 1 2 | 1 3 | 2 4 5", r"row 3: a cell is missing"),
        ("t,x | 0,1,5 | 1,2 | 2,3 | 3,4 | 4,5", r"row 2: .*more cells"),
        ("t\tx | 0\t1,500 | 1\t950", r"'1,500' may be for decimals or thousands"),
        ("t;x | 0;1.500 | 1;950", r"'1.500' may be for decimals or thousands"),
        ('t,x | 0,1 | 1,"2 | 2,3', r"row 3: a quotation mark"),
        ("t,x | 0,1,5 | 1,2,25", r"row 2: .*more cells"),
        ("x | 1.5 | 2.O | 3.5 | 4.5", r"row 3: '2.O'"),
        ("t,x,y | 0,1.5,1 | 1,0.5,2 | 2,low,3 | 3,low,2 | 4,low,1", r"row 4: 'low'"),
        ("t,x | 0,1.5 ± 2 | 1,3.5 ± 2", r"no column of numbers.*'x' holds '1.5 ± 2'"),
        ("t,x", "no table of numbers"),
        (" ", "it is empty"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_mistyped_cell_deep_in_a_long_table_is_found():
    lines = ["t,x", *(f"{row},{row % 7}.5" for row in range(3000))]
    lines[1777] = "1776,4..5"
    with pytest.raises(InputError, match=r"row 1778: '4\.\.5'"):
        load_text("\n".join(lines), "lab")


@pytest.mark.parametrize("shift", range(-2, 3))
def test_short_and_empty_lines_may_fall_where_chunks_meet(shift):
    lines = ["", "t,x,y", *(f"{row},{row % 7}.5,2.5" for row in range(600))]
    lines[100 + shift : 100 + shift] = ["", "# pause", ""]
    (dataset,) = load_text("\n".join(lines), "lab")
    np.testing.assert_array_equal(dataset.time, np.arange(600))
    assert np.isfinite([column.values for column in dataset.columns]).all()


def test_gaps_are_empty_and_failed_values_earn_a_notice(read, content, kinds):
    (dataset,) = read("t,x,y | 0,NA,1 | 1,#DIV/0!,2 | 2,inf,3 | 3,-999,4 | 4,5,bad",
                      missing="-999, bad")  # fmt: skip
    assert content(dataset) == {
        "t": [0, 1, 2, 3, 4],
        "x": [None] * 4 + [5],
        "y": [1, 2, 3, 4, None],
    }
    assert kinds(dataset) == {"failed-cells"}


def test_totals_are_left_out_with_a_notice(read, content):
    (dataset,) = read("t,x | 0,1.5 | 1,2.5 | 2,-3.5 | Total,0.5")
    assert content(dataset) == PLAIN
    assert [str(notice) for notice in dataset.notices] == [
        "lab: row 5 ('Total') is left out of the table."
    ]


def test_options_overrule_the_guesses(read, content):
    assert content(read("t\tx | 0\t1,500 | 1\t950", decimal="point")[0])["x"] == [1500, 950]
    assert content(read("t\tx | 0\t1,500 | 1\t950", decimal="comma")[0])["x"] == [1.5, 950]
    assert list(content(read("t,x | time,y | 0,1 | 1,2", header_row=1)[0])) == ["t", "x"]
    assert content(read("0,7 | 0,1 | 1,2 | 3,4", header_row=1, time="1")[0])["c7"] == [1, 2, 4]
    assert content(read("x | 1,5 | 2,5", time_step=2)[0]) == {"t": [0, 2], "x": [1.5, 2.5]}


@pytest.mark.parametrize("above", ["", "\n\n", "t,x\n", "\nLog\n\nt,x\n", "Gain,5\nt,x\n"])
@pytest.mark.parametrize("below", ["", "\n\n", "End of data\n"])
@pytest.mark.parametrize("count", [3, 101, 250])
def test_every_row_is_read_whatever_frames_the_table(read, above, below, count):
    rows = "".join(f"{k / 4},{k % 7 + 0.5}\n" for k in range(count))
    (dataset,) = read(above + rows + below)
    assert dataset.time.tolist() == [k / 4 for k in range(count)]
    assert dataset.columns[0].values.tolist() == [k % 7 + 0.5 for k in range(count)]
