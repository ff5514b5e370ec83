import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tprd_cli.errors import InputError, SettingError
from tprd_cli.evaluation.splits import CASES, Holdout, Outliers
from tprd_cli.replication.paper.published import published_rows


def table(rows):
    rng = np.random.default_rng(1)
    return rng.normal(5, 3, (rows, 3)), rng.normal(-2, 7, rows)


@given(st.integers(10, 900), st.integers(0, 2**32))
def test_a_split_is_standardised_by_its_training_rows_alone(rows, seed):
    X, y = table(rows)
    split = Holdout().standard_split(X, y, seed)
    train, test = Holdout().split(y, seed).rows, split.test_rows
    assert len({*train, *test}) == len(split.y) + len(split.y_test)
    assert len(split.y) + len(split.y_test) == min(rows, 400)
    assert len(split.y_test) == round(min(rows, 400) / 5)
    assert np.allclose(split.X_test, (X[test] - X[train].mean(0)) / X[train].std(0))
    assert np.allclose(split.y_test, (y[test] - y[train].mean()) / y[train].std())


@pytest.mark.parametrize(
    ("case", "count", "smallest", "largest"),
    [
        ("5% at ±3σ", 16, 3, 3),
        ("15% one-sided", 48, 3, 3),
        ("10% replaced", 32, 0, 8),
        ("10% at 2σ to 10σ", 32, 2, 10),
        ("one at 1000σ", 1, 1000, 1000),
    ],
)
def test_outliers_change_the_marked_rows_of_the_same_split(case, count, smallest, largest):
    clean, split = (
        Holdout(outliers=CASES[c]).standard_split(*table(500), 3) for c in ("clean", case)
    )
    assert np.array_equal(clean.X, split.X) and np.array_equal(clean.y_test, split.y_test)
    assert np.array_equal(split.y != clean.y, split.corrupted)
    sizes = np.abs(split.y - clean.y)[split.corrupted].round(9)
    assert len(sizes) == count and smallest <= sizes.min() <= sizes.max() <= largest
    assert np.array_equal(split.without_outliers().y, clean.y[~split.corrupted])


@pytest.mark.parametrize("share", [-0.1, 1.0, float("nan")])
def test_shares_out_of_range_are_refused(share):
    with pytest.raises(SettingError, match="--outliers"):
        Outliers(share)
    with pytest.raises(SettingError, match="--test-fraction"):
        Holdout(test_fraction=share)


def test_too_few_rows_are_refused():
    with pytest.raises(InputError, match="fewer than 2"):
        Holdout().standard_split(*table(2), 0)


def test_published_rows_are_found_by_their_setting():
    assert list(published_rows("servo", "tprd", 10.0, "dse")) == [2, 6]
    assert published_rows("stock", "gpr", 10.0, "se", 0.05) == {7: {"mse": 0.7833}}
    assert not published_rows("servo", "tprd", "auto", "dse")
    assert not published_rows("servo", "tprd", 10.0, "dse", 0.05)
