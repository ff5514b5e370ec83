import numpy as np
import pytest
from scipy import stats

from tprd_cli.core.search.optimizers import descend
from tprd_cli.core.settings import Settings
from tprd_cli.datasets.loading import load_arrays
from tprd_cli.evaluation.intervals import geometric_interval, mean_interval
from tprd_cli.evaluation.splits import Holdout
from tprd_cli.replication.paper.direct import by_newton, fit_directly
from tprd_cli.replication.robustness.protocol import fit_and_score

SAMPLE = np.random.default_rng(0).normal(1, 2, 12)


def test_the_paired_interval_is_scipys():
    expected = stats.ttest_1samp(SAMPLE, 0).confidence_interval()
    assert mean_interval(SAMPLE)[1:] == pytest.approx(tuple(expected))
    assert geometric_interval(np.exp(SAMPLE))[1:] == pytest.approx(np.exp(expected))


def test_overlapping_splits_widen_it_as_nadeau_and_bengio_say():
    plain, wide = mean_interval(SAMPLE), mean_interval(SAMPLE, overlap=0.25)
    assert wide.high - wide.low == pytest.approx((plain.high - plain.low) * np.sqrt(1 + 12 / 4))


@pytest.mark.parametrize("model", ["gpr", "tprd", "tprk"])
def test_the_usual_fit_and_both_direct_ones_end_at_one_optimum(model):
    split, settings = (
        Holdout().standard_split(*load_arrays("servo"), 0),
        Settings(model, kernel="dse"),
    )
    fitted, scores = fit_and_score(split, settings)
    for optimiser in (descend, by_newton):
        record = fit_directly(split, settings, optimiser=optimiser).record
        assert record["nll"] == pytest.approx(fitted.leader.nll, abs=0.05)
        assert record["mse"] == pytest.approx(scores["mse"], rel=0.02)
