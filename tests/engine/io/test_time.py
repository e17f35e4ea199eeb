import numpy as np
import pytest

from gsbl_engine.core.notices import InputError


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        ("0:00:22;0:04:22;25:00:00.5", [22, 262, 90000.5]),
        ("23:59:00;23:59:30;00:00:00", [86340, 86370, 86400]),
        ("11:59 AM;12:00 PM;1:00 PM", [43140, 43200, 46800]),
        ("59:58;59:59;1:00:00", [3598, 3599, 3600]),
        ("00:01.5;00:02.0;01:00.0", [1.5, 2, 60]),
        ("2024-03-01 23:00:00;2024-03-02;2024-03-02T01:00:00.5", [0, 3600, 7200.5]),
        ("2024-03-31T01:00+01:00;2024-03-31T03:00+02:00", [0, 3600]),
        ("12/01/2024 10:00;13/01/2024 10:00;14/01/2024", [0, 86400, 136800]),
        ("01/12/2024 1:00 PM;01/13/2024 1:00 AM", [0, 43200]),
        ("01.02.2024;02.02.2024", [0, 86400]),
        (
            "01/02/2024 23:00;02/02/2024 00:00;02/02/2024 01:00;02/02/2024 02:00",
            [0, 3600, 7200, 10800],
        ),
        ("0 days 00:01:00;1 days 00:00:00", [60, 86400]),
        ("0 h 30 min;1h 0min 5s", [1800, 3605]),
        ("5 Mar 2024;6 Mar 2024", [0, 86400]),
        ("20240131;20240201", [0, 86400]),
        ("1700000000000;1700000000500", [0, 0.5]),
        ("45360.5;45361.0", [0, 43200]),
    ],
)
def test_clock_times_and_dates_become_seconds(read, content, times, seconds):
    rows = [f"{time},{k}.5" for k, time in enumerate(times.split(";"))]
    (dataset,) = read(" | ".join(["Timestamp,x", *rows]))
    assert (content(dataset)["t"], dataset.time_unit) == (seconds, "s")


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,x | 2024-01-31,23:00:00,1 | 2024-02-01,01:00:00,3",
        "Date Time x | 2024-01-31 23:00:00 1 | 2024-02-01 01:00:00 3",
        "Timestamp x | 2024-01-31 23:00:00 1 | 2024-02-01 01:00:00 3",
        "Day,Time,x | 1,23:00:00,1 | 2,01:00:00,3",
        "day,hour,x | 1,23,1 | 2,1,3",
        "year,month,day,hour,x | 2024,1,31,23,1 | 2024,2,1,1,3",
    ],
)
def test_a_time_spread_over_columns_is_joined(read, content, text):
    assert content(read(text)[0]) == {"t": [0, 7200], "x": [1, 3]}


def test_ambiguous_dates_and_clocks_are_not_guessed_silently(read, kinds):
    dates = "date,x | 01/02/2024,1 | 01/03/2024,2 | 01/04/2024,4"
    with pytest.raises(InputError, match="Set Date order"):
        read(dates)
    assert read(dates, dates="month-first")[0].time[1] == 86400
    assert read(dates, dates="day-first")[0].time[1] == 29 * 86400
    clock = "time,x | 0:00,1 | 0:30,2"
    assert kinds(read(clock)[0]) == {"clock"}
    assert read(clock, clock="mm:ss")[0].time[1] == 30


@pytest.mark.parametrize("header", ["", "index", "No.", "RECORD", "#"])
def test_a_row_number_is_neither_time_nor_state(read, content, header):
    rows = "1,0.5,7 | 2,1.5,5 | 3,2.5,6 | 4,4.5,9"
    assert list(content(read(f"{header},t,x | {rows}")[0])) == ["t", "x"]
    with pytest.raises(InputError, match=r"only counts the rows.*Time step"):
        read(f"{header},y,x | {rows}")


def test_names_stay_over_their_columns_without_one_for_the_row_numbers(read, content):
    expected = {"t": [0, 5, 9], "x": [7, 5, 6]}
    for mark in "\t ":
        text = '"t"~"x" | "1"~0~7 | "2"~5~5 | "3"~9~6'.replace("~", mark)
        assert content(read(text)[0]) == expected


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("X,CH1,Start,Increment | Sequence,Volt,-1,0.5 | 0,7 | 1,5 | 2,6", [-1, -0.5, 0]),
        ("Sample rate: 2 kHz | sample,CH1 | 1,7 | 2,5 | 3,6", [0, 0.0005, 0.001]),
        ("Interval (ms),20 |  | CH1 | 7 | 5 | 6", [0, 0.02, 0.04]),
        ("CH1,Ts | 7,4 | 5, | 6,", [0, 4, 8]),
        (
            "X0\t1,0 | Delta_X\t0,5 | ***End*** | X_Value\tCH1\tComment | \t7 | \t5 | \t6",
            [1, 1.5, 2],
        ),
    ],
)
def test_a_stated_step_gives_the_time(read, content, kinds, text, time):
    (dataset,) = read(text)
    assert content(dataset) == {"t": time, "CH1": [7, 5, 6]}
    assert "time-step" in kinds(dataset)


@pytest.mark.parametrize(
    ("statement", "decimal", "step"),
    [
        ("Sample rate: 44,100 Hz", "point", 1 / 44100),
        ("Sample rate: 44,100 Hz", "comma", 1 / 44.1),
        ("Sample rate: 1,000.5 Hz", "comma", 1 / 1000.5),
        ("Sample rate: 10 000 Hz", "point", 1e-4),
        ("Sample rate (Hz)\t500\t500", "point", 0.002),
        ("Sample rate: 100 mHz", "point", 10),
        ("Sample rate: 2 MS/s", "point", 5e-7),
        ("Sample rate: 6 per minute", "point", 10),
        ("Sample rate: 6/min", "point", 10),
        ("Sample rate (samples/h): 2", "point", 1800),
        ("Sampling rate: 10 ms", "point", 0.01),
        ("Scan rate: 50 mV/s | Sample rate: 4 Hz | Scan rate: 50 mV/s", "point", 0.25),
        ("dt\t1,125", "comma", 1.125),
        ("dt: 0,125", "point", 0.125),
    ],
)
def test_a_stated_rate_is_read_with_its_unit(read, statement, decimal, step):
    text = f"{statement} |  | a\tb | 7\t1 | 5\t3 | 6\t2"
    (dataset,) = read(text, delimiter="tab", decimal=decimal)
    assert dataset.time == pytest.approx([0, step, 2 * step])


def test_a_time_can_stand_for_a_missing_one(read, content):
    (dataset,) = read("t,x | 0:00:01,1 | 0:00:00,5 | 0:00:03,2", missing=("0:00:00",))
    assert content(dataset) == {"t": [1, 3], "x": [1, 2]}


def test_a_given_step_counts_empty_rows_and_restarts_in_each_run(read, content):
    assert content(read("x | 4 | NaN | 2 | 1", time_step=2)[0]) == {"t": [0, 4, 6], "x": [4, 2, 1]}
    (dataset,) = read("run,x | 1,4 | 1,2 | 2,8 | 2,4", time_step=2)
    assert (content(dataset)["t"], dataset.run_starts) == ([0, 2, 0, 2], (0, 2))


def test_a_growing_state_is_not_taken_for_the_time(read, content):
    with pytest.raises(InputError, match="no time was found among 'N' and 'P'"):
        read("N,P | 1.5,9 | 2,7 | 4,8 | 8,3 | 16,5")
    assert list(content(read("T,time | 20.5,0 | 21.5,1 | 22.6,3")[0])) == ["t", "T"]


def test_an_unnamed_time_earns_a_notice(read, content, kinds):
    (dataset,) = read("Length,3,,0.0,7 | Source,CH1,,0.5,5 | ,,,1.0,6 | ,,,1.5,2 | ,,,2.0,1")
    assert content(dataset) == {"t": [0, 0.5, 1, 1.5, 2], "x": [7, 5, 6, 2, 1]}
    assert kinds(dataset) == {"time-guessed"}


def test_a_second_time_column_is_not_a_state(read, content):
    (dataset,) = read("time_s,time_min,x | 0,0,7 | 60,1,5 | 180,3,6")
    assert (list(content(dataset)), dataset.time_unit) == (["t", "x"], "s")


def test_equal_times_are_an_error_that_names_the_column(read):
    with pytest.raises(InputError, match="every time in the column 'Time' is the same"):
        read("Time,x | 5,1 | 5,2 | 5,3")


def test_repeated_times_stay_as_replicates(read, content):
    (dataset,) = read("t,x | 0,1 | 0,1.1 | 1,2 | 1,2.1 | 2,3")
    assert content(dataset)["t"] == [0, 0, 1, 1, 2]
    assert (dataset.run_starts, dataset.notices) == ((0,), ())


@pytest.mark.parametrize(
    "order",
    [
        *(np.random.default_rng(seed).permutation(40) for seed in range(10)),
        np.arange(40)[::-1],
        np.r_[0:10, 11, 10, 12:40],
        np.r_[0:3, 4:20, 3, 20:40],
        np.r_[1:20, 0, 20:40],
        np.r_[20:40, 0:20],
    ],
)
def test_rows_out_of_order_are_sorted(read, kinds, order):
    (dataset,) = read(" | ".join(["t,x", *(f"{k},{k * k}" for k in order)]))
    np.testing.assert_array_equal(dataset.columns[0].values, np.arange(40) ** 2)
    assert (dataset.run_starts, kinds(dataset)) == ((0,), {"rows-sorted"})


def test_time_that_restarts_gives_runs(read, kinds):
    rows = [f"{t},{start * np.exp(-t / 2)}" for start in range(1, 6) for t in np.arange(20) / 4]
    text = " | ".join(["t,x", *rows])
    (dataset,) = read(text)
    assert (dataset.run_starts, kinds(dataset)) == ((0, 20, 40, 60, 80), {"time-restarts"})
    assert [one.name for one in read(text, restarts="datasets")][-1] == "lab run 5"
    assert read(text, restarts="sort")[0].run_starts == (0,)
