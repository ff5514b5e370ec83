"""Numbers and dates, in the notations that people write."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tprd_cli.errors import InputError
from tprd_cli.reading.dates import is_date, read_dates
from tprd_cli.reading.numbers import read_numbers
from tprd_cli.reading.reader import read_batches


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("values") / "t.csv"

    def run(reader, cells, *, other="1", separator=",", size=None):
        others = [other] * len(cells) if isinstance(other, str) else other
        rows = [("x", "other"), *zip(cells, others, strict=True)]
        path.write_text("".join(f'"{a}"{separator}"{b}"\n' for a, b in rows), encoding="utf-8")
        return np.concatenate([reader(batch, 0) for batch in read_batches(path, size)])

    return run


def days(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp() / 86400


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1e3", " -.5 ", "+2."], [1000, -0.5, 2]),
        (["1.0D+03", "2.5d-1"], [1000, 0.25]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "1,234.5"], [1234, 1234.5]),
        (["1.234", "1.234,5", "1,5E-3"], [1234, 1234.5, 0.0015]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1\N{NO-BREAK SPACE}234,5", "1'000"], [1234.5, 1000]),
        (["−2.5", "1e−2"], [-2.5, 0.01]),
        (["12.5%", "50 %"], [0.125, 0.5]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["1", "", "NA", "-inf", "#DIV/0!", "-", "2"], [1, *[np.nan] * 5, 2]),
    ],
)
def test_numbers(read, cells, values):
    np.testing.assert_array_equal(read(read_numbers, cells), values)


@given(
    st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=6), st.sampled_from([",.", ".,", " ,"])
)
def test_formatted_numbers_are_read_back(read, values, marks):
    cells = [f"{value:,.2f}".translate(str.maketrans(",.", marks)) for value in values]
    assert read(read_numbers, cells).tolist() == [round(value, 2) for value in values]


@pytest.mark.parametrize("stray", ["12,5 kg", "1_000", "<0.1", "2,5", "3%", "1.2.3", "--5"])
def test_a_stray_cell_is_named(read, stray):
    with pytest.raises(InputError, match=f'line 4, column "x": "{stray}" is not a number'):
        read(read_numbers, ["1.5", "2.5", stray, "4.5"])


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ","), ("1,234", "\t"), ("1.234", ";")])
def test_an_ambiguous_number_is_refused(read, cell, separator):
    with pytest.raises(InputError, match=r"line 3.*could mean 1234 or 1\.234"):
        read(read_numbers, ["900", cell], separator=separator)


def test_other_columns_or_the_separator_settle_a_number(read):
    assert read(read_numbers, ["1,234"], other="0.5") == [1234]
    assert read(read_numbers, ["1.234"], other="0,5", separator="\t") == [1234]
    assert read(read_numbers, ["1,234"], separator=";") == [1.234]


@pytest.mark.parametrize("size", [None, 2])
@pytest.mark.parametrize(
    ("other", "separator", "factor", "notes"),
    [
        (["", "", "1,2"], ",", 1, 0),
        (["", "", "1,2"], "\t", 1, 0),
        (["see", "1,2", "none left"], "\t", 1, 0),
        (["2,4", "3,5", "2,6"], ",", 1, 1),
        (["2,4", "3", "2,6"], "\t", 1000, 1),
        (["2,4", "", "2,6"], ";", 1000, 1),
    ],
)
def test_only_a_column_of_numbers_tells_of_another(
    read, heard, other, separator, factor, notes, size
):
    cells = ["6.101", "3.161", "1.331"]
    values = read(read_numbers, cells, other=other, separator=separator, size=size)
    assert values == pytest.approx([factor * float(cell) for cell in cells])
    assert len(heard) == notes


@pytest.mark.parametrize("order", [1, -1])
def test_batches_agree_wherever_the_telling_cell_is(read, order):
    cells = ["1.234", "5.678", "0,5"][::order]
    assert read(read_numbers, cells, size=1)[::order].tolist() == [1234, 5678, 0.5]
    cells = ["01/02/2024", "01/03/2024", "01/13/2024"][::order]
    assert read(read_dates, cells, size=1)[::order].tolist() == [
        days(2024, 1, day) for day in (2, 3, 13)
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-02-13 15:00"],
        ["2024/2/1", "2024-02-13T16:00:00+01:00"],
        ["01/02/2024", "13/02/2024 15:00:00"],
        ["2/1/24", "2/13/24 3:00 PM"],
        ["1.2.2024", "13.02.2024 15:00"],
        ["1 Feb 2024", "February 13, 2024 15:00"],
        ["2024-02", "13-Feb-24 15:00"],
        ["Feb-24", "20240213T150000"],
        ["Feb 1, 2024", "Tue, 13 Feb 2024 15:00:00 GMT"],
    ],
)
def test_dates(read, cells):
    assert read(read_dates, cells) == pytest.approx(
        [days(2024, 2, 1), days(2024, 2, 13, 15)], 1e-14
    )


def test_two_digit_years_start_in_1969(read):
    cells = ["01-Jan-70", "1 Sept 68", "31/12/69"]
    assert read(read_dates, cells).tolist() == [0, days(2068, 9, 1), -1]


@pytest.mark.parametrize(
    "code", ["1.2.10", "1/2000", "10-11-12", "1999-3", "May", "T1000", "today", "3 4 2024"]
)
def test_codes_are_no_dates(code):
    assert not is_date(code)


@pytest.mark.parametrize("mark", "/.")
def test_a_date_that_could_start_with_its_year_is_spelled_out(read, heard, mark):
    read(read_dates, [f"24{mark}01{mark}0{day}" for day in (1, 2, 3)], size=1)
    assert [sentence.endswith("is read as 2001-01-24.") for sentence in heard] == [True]


def test_times_of_day(read):
    assert read(read_dates, ["6:00", "18:00:00", "12:00 pm"]).tolist() == [0.25, 0.75, 0.5]


def test_an_ambiguous_date_is_refused(read):
    with pytest.raises(InputError, match=r"line 3.*day or the month first"):
        read(read_dates, ["01/01/2024", "01/02/2024"])


@pytest.mark.parametrize("form", ["{month}/1/{year}", "01/{month:02}/{year}", "{month:02}/{year}"])
def test_the_months_of_several_years_are_not_days_of_january(read, form):
    months = [(2023, 11), (2023, 12), (2024, 1)]
    cells = [form.format(year=year, month=month) for year, month in months]
    assert read(read_dates, cells).tolist() == [days(*month, 1) for month in months]


@pytest.mark.parametrize("stray", ["02/15/2024", "30/02/2024", "today", "45300"])
def test_a_stray_date_is_named(read, stray):
    with pytest.raises(InputError, match=r"line 4.*is not a date"):
        read(read_dates, ["13/02/2024", "14/02/2024", stray])


@pytest.mark.parametrize(
    "cell", ["2024 Q2", "2024Q2", "2024-q2", "Q2 2024", "2024M04", "2024 Apr", "2024-April"]
)
def test_a_quarter_or_a_month_is_its_first_day(read, cell):
    assert read(read_dates, [cell]).tolist() == [days(2024, 4, 1)]
