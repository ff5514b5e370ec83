import numpy as np
import pandas as pd
import pytest

from tprd_cli.encoding.remarks import Remarks
from tprd_cli.encoding.training import Roles, prepare
from tprd_cli.errors import InputError
from tprd_cli.reading.frames import as_table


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
    assert training.encoding.groups.tolist() == [0, 1, 1, 1, 2, 2, 2, 3]
    assert training.X[-1, [0, 7]].tolist() == [19727, 8]
    assert [note.split('"')[1] for note in heard] == ["sample", "comment", "fixed"]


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
