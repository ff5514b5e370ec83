import numpy as np
import pandas as pd
import pytest

from tprd_cli.encoding.remarks import Remarks
from tprd_cli.encoding.roles import Roles
from tprd_cli.encoding.suspicions import far_rows
from tprd_cli.encoding.training import prepare
from tprd_cli.errors import InputError
from tprd_cli.reading.frames import as_table
from tprd_cli.reading.reader import read_table


def prepared(table):
    return prepare(table, Roles())


def table(**columns):
    return as_table(pd.DataFrame(columns))


def test_kinds_of_column(heard):
    training = prepared(
        table(
            sample=["s1", "s2", "s3", "s4"],
            day=["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-05"],
            sign=["+", "-", "+", "-"],
            batch=pd.Categorical([3, 7, 7, 3]),
            fixed=[5, 5, 5, 5],
            comment=["", "spilled", "", ""],
            x=["1", "2", "4", "8"],
            y=[1.0, 2, 3, 4],
        )
    )
    kinds = {column.name: column.kind for column in training.encoding.inputs}
    assert kinds == {"day": "date", "sign": "category", "batch": "category", "x": "number"}
    assert training.encoding.input_of.tolist() == [0, 1, 1, 1, 2, 2, 2, 3]
    assert training.X[-1, [0, 7]].tolist() == [19727, 8]
    assert [note.split('"')[1] for note in heard] == ["sample", "comment", "fixed"]


def test_typed_columns_keep_their_values():
    training = prepared(
        table(
            zoned=pd.to_datetime(["1970-01-02 01:00", "1970-01-03 13:00", None]).tz_localize("CET"),
            lasted=pd.to_timedelta([1.5, 90, None], "s"),
            counted=pd.array([3, 4, None], "Int64"),
            listed=[[1], [2], [3]],
            y=[True, False, True],
        )
    )
    assert (training.X.tolist(), training.y.tolist()) == ([[1, 1.5, 3], [2.5, 90, 4]], [1, 0])


def test_labels_match_in_any_case_spacing_or_unicode_form():
    site = ["Zürich", " zu\N{COMBINING DIAERESIS}rich ", "New  York", "NEW YORK"]
    assert prepared(table(site=site, y=range(4))).X.tolist() == [[0, 1, 0]] * 2 + [[1, 0, 0]] * 2


def test_a_lone_label_is_queried(heard):
    prepared(table(site=["north", "south"] * 6 + ["nroth"], y=range(13)))
    assert 'row 12, column "site": "nroth"' in heard[0]


def test_a_level_of_incomplete_rows_only_counts_as_unseen():
    encoding = prepared(table(site=list("cabab"), y=[np.nan, 1, 2, 3, 4])).encoding
    remarks = Remarks()
    X, _ = encoding.encode(table(site=["b", "c"]), remarks)
    assert X.tolist() == [[0, 1, 0], [0, 0, 1]]
    assert 'row 1 ("c")' in remarks.sentences("")[0]


def test_new_levels_come_last_in_their_block():
    encoding = prepared(table(site=list("abab"), y=range(4))).encoding
    more = table(site=["c", "a"], y=[5, 6])
    X, y, _ = encoding.extended(more).encode_with_target(more, Remarks())
    assert (X.tolist(), y.tolist()) == ([[0, 0, 1, 0], [1, 0, 0, 0]], [5, 6])


def test_a_stray_word_never_makes_a_category():
    with pytest.raises(InputError, match='row 2, column "x": "high" is not a number'):
        prepared(table(x=["1", "1", "high", "2", "2"], y=range(5)))


def test_too_many_categories():
    with pytest.raises(InputError, match=r"201 categories .* limit of 200 .* memory"):
        prepared(table(site=[f"s{i}" for i in range(201)] * 3, y=range(603)))


def test_categories_count_towards_the_limit_on_columns():
    labels = [f"s{i}" for i in range(200)] * 3
    with pytest.raises(InputError, match=r"limit of 1,000 columns.*600 rows of 1,005 columns"):
        prepared(table(**dict.fromkeys("abcde", labels), y=range(600)))


@pytest.mark.parametrize(
    ("labels", "missing", "rows"), [("EU APAC", [], 6), ("EU APAC", ["NA"], 4), ("a b", [], 4)]
)
def test_na_is_a_label_among_codes(heard, labels, missing, rows):
    regions = table(region=[*labels.split(), "NA"] * 2, y=range(6))
    training = prepare(regions, Roles(missing=missing))
    assert len(training.y) == training.encoding.encode(regions, Remarks())[1].sum() == rows
    assert ("counts as a label" if rows == 6 else "Left out 2 rows") in heard[0]


@pytest.mark.parametrize("factor", [1, -1.8])
def test_a_copy_of_the_target_is_named(heard, factor):
    x, y = np.random.default_rng(0).normal(size=(2, 20))
    prepared(table(x=x, close=y + x / 100, again=factor * y + 32, y=y))
    assert heard == ['Column "again" copies the target; leave it out with --drop again.']


@pytest.mark.parametrize("far", [999999999, -1e308])
def test_an_absurd_cell_counts_as_missing(heard, far):
    x = np.r_[np.linspace(0, 500, 30), far]
    assert prepared(table(x=x, y=np.cos(np.arange(31)))).lines.tolist() == list(range(30))
    assert heard[0].startswith('X, row 30, column "x"')


def test_decades_heavy_tails_and_rare_events_are_not_absurd():
    rng = np.random.default_rng(0)
    columns = [*rng.standard_cauchy((300, 50)), *rng.lognormal(0, 5, (300, 50))]
    columns += [10.0 ** np.arange(-10, 2), 1e4 ** np.arange(12), np.eye(50)[0]]
    assert sum(len(far_rows(column)) for column in columns) == 0


def test_an_unnamed_first_column_stays_if_it_is_asked_for_or_is_no_counter(tmp_path, heard):
    def inputs(first, **roles):
        pd.DataFrame({"x": [1, 5, 2], "y": [3, 4, 9]}, first).to_csv(tmp_path / "t.csv")
        return prepare(read_table(tmp_path / "t.csv"), Roles(**roles)).encoding.names

    assert inputs([7, 0, 7]) == ["x"]
    assert "seems to number the rows" in heard[0]
    assert inputs([7, 0, 7], inputs=["column 1"]) == ["column 1"]
    assert inputs(pd.date_range("2024", periods=3)) == inputs([0.5, 1, 2]) == ["column 1", "x"]


def test_a_month_with_two_digits_is_noted(heard):
    assert prepared(table(month=["Jan-70", "Feb-70"], y=[1, 2])).X.tolist() == [[0], [31]]
    assert heard == ['X, row 0, column "month": "Jan-70" is read as a month and a year.']


@pytest.mark.parametrize(
    ("first", "last", "step"),
    [(20240131, 20240201, 1), (20240131, 20240241, 110), (202312, 202401, 31), (202312, 202313, 1)],
)
def test_digits_are_dates_if_all_of_them_are(tmp_path, first, last, step):
    (tmp_path / "t.csv").write_text(f"day,y\n{first},1\n,2\n{last},4\n")
    assert np.diff(prepared(read_table(tmp_path / "t.csv")).values[:, 0]) == step
