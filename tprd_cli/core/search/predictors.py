"""Chooses how a large table predicts, by the errors of rows that are left out."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tprd_cli.core.covariance import Process
from tprd_cli.core.search.search import Estimate, Search
from tprd_cli.core.search.stages import Stage
from tprd_cli.core.search.starts import unpruned
from tprd_cli.core.solvers.approximate import FEW_POINTS, Predictor, is_spanned
from tprd_cli.core.solvers.base import Rows
from tprd_cli.core.threads import one_thread

INDUCING = Predictor(FEW_POINTS, is_local=False)
MANY_POINTS = 1500
CONTEST_ROWS, SCORED_ROWS, PROBE_ROWS = 30_000, 2000, 1000
PROBE = Stage(1.0, 1, PROBE_ROWS, is_scattered=True)
SCATTERED = Stage(1.0, 1, 2500, is_scattered=True)
WORTHWHILE = 0.005  # A costlier predictor must take this share off the RMSE.
CLOSE = 0.05  # Kernels whose RMSEs on a few rows are this close both get more rows.
ROOM = 0.04  # of the noise's variance; without this much in the curve, the RMSE cannot fall by 2%
HALF_AS_MANY = 1.15  # times the RMSE: about what halving the rows costs a smooth curve
PROMISING = 1.3  # times the best RMSE; a predictor that does this well may gain from more effort
TREND_POINTS = 32  # beside one for each column
KEPT_FEATURES = 25_000_000  # cells: 200 MB
EXACT_ROWS, FEWEST_EXACT_ROWS = 8000, 4000  # The first take 512 MB, and about five seconds.
WORK = 3e11  # multiplications to spend on one pass over the rows: a few seconds


def light_predictor(rows: Rows) -> Predictor:
    """Neighbours, and enough inducing points for a trend and for each category's offset."""
    return Predictor(min(TREND_POINTS + rows.X.shape[1], KEPT_FEATURES // len(rows), FEW_POINTS))


class Choice(NamedTuple):
    """A predictor with its distinct rows, and the hyperparameters that suit it.

    Attributes:
        place: of its search among those that competed.
        is_scattered: whether the estimate comes from scattered rows, and not from blocks.
        is_promising: whether rows far apart inform each other, so that a costly predictor may pay.
    """

    predictor: Predictor
    rows: Rows
    process: Process
    estimate: Estimate
    place: int
    is_scattered: bool = False
    is_promising: bool = False


@one_thread()
def cheap_predictor(searches: Sequence[Search], estimates: Sequence[Estimate]) -> Choice:
    """The best that takes about as long as the search on blocks.

    The searches have the same rows, though their inputs may have other scales.
    """
    rows = searches[0].problem.distinct
    contest, light = _Contest(len(rows)), light_predictor(rows)

    def choice(predictor: Predictor, place: int, estimate: Estimate) -> Choice:
        problem, theta = searches[place].problem, searches[place].at_scale(estimate)
        return Choice(predictor, problem.distinct, problem.covariance.at(theta), estimate, place)

    def refitted(place: int, start: Estimate, stage: Stage) -> Choice:
        found = searches[place].run([stage], unpruned(searches[place].problem, start.theta))
        found = found if math.isfinite(found.logdet) else start
        return choice(Predictor(rows=PROBE_ROWS), place, found)._replace(is_scattered=True)

    ladder = [choice(light, place, found) for place, found in enumerate(estimates)]
    best = contest.winner(
        [c._replace(predictor=INDUCING) if is_spanned(c.process, c.rows) else c for c in ladder]
    )
    probe = refitted(best.place, best.estimate, PROBE)
    if contest.error(probe) > PROMISING * contest.error(best):
        return best

    # Blocks of neighbours may then have misjudged the hyperparameters.
    search = searches[best.place]
    gain = search.loss_at(PROBE, best.estimate.theta) - search.loss_at(PROBE, probe.estimate.theta)
    by_chance = len(probe.estimate.theta) + 3  # nats, at most
    if gain < by_chance and not contest.has_room(best):
        return best
    probes = [
        probe if c.place == best.place else refitted(c.place, c.estimate, PROBE) for c in ladder
    ]
    least = min(map(contest.error, probes))
    probes = [c for c in probes if contest.error(c) <= (1 + CLOSE) * least]
    probes = probes if contest.has_room(best._replace(predictor=INDUCING)) else probes[:1]
    probes = [refitted(c.place, c.estimate, SCATTERED)._replace(predictor=INDUCING) for c in probes]
    probe = min(probes, key=contest.error)
    best = contest.winner([best._replace(predictor=INDUCING), probe, best])
    if contest.has_room(best):
        both = Predictor(min(KEPT_FEATURES // len(rows), FEW_POINTS))
        best = contest.winner([best, *(c._replace(predictor=both) for c in (best, *probes))])
    return best._replace(is_promising=True)


def costly_predictor(cheap: Choice) -> Predictor:
    """Many more inducing points, or an exact posterior of as many rows as time allows."""
    rows, contest = cheap.rows, _Contest(len(cheap.rows))
    if not cheap.is_promising or not contest.has_room(cheap):
        return cheap.predictor
    if len(rows) <= EXACT_ROWS:  # If half of the rows come close, all of them will win.
        half = cheap._replace(predictor=Predictor(rows=len(rows) // 2))
        is_close = contest.error(half) <= HALF_AS_MANY * contest.error(cheap)
        return Predictor(rows=len(rows)) if is_close else cheap.predictor
    affordable = int(math.sqrt(WORK / len(rows)))
    ladder = (
        Predictor(min(affordable, MANY_POINTS), False),
        Predictor(rows=max(affordable, FEWEST_EXACT_ROWS)),
    )
    return contest.winner([cheap, *(cheap._replace(predictor=each) for each in ladder)]).predictor


class _Contest:
    """Scores a sample of the rows, each left out in turn."""

    def __init__(self, rows: int) -> None:
        self.sample = np.sort(np.random.default_rng(1).permutation(rows)[:CONTEST_ROWS])
        self.which = np.random.default_rng(2).permutation(len(self.sample))[:SCORED_ROWS]
        self.found: dict[tuple[Predictor, bytes], tuple[float, float]] = {}

    def error(self, choice: Choice) -> float:
        return self._scores(choice)[0]

    def has_room(self, choice: Choice) -> bool:
        """Whether it is unsure of the curve, by enough to show beside the noise."""
        noise = float(choice.rows[self.sample[self.which]].noise(choice.process).mean())
        return self._scores(choice)[1] > ROOM * noise

    def _scores(self, choice: Choice) -> tuple[float, float]:
        """The RMSE, and the curve's mean variance."""
        if (key := (choice.predictor, choice.process.kernel_theta.tobytes())) not in self.found:
            self.found[key] = math.inf, math.inf
            with suppress(np.linalg.LinAlgError):
                rows = choice.rows[self.sample]
                given = choice.predictor.posterior(choice.process, rows).leave_one_out(self.which)
                error = math.sqrt(np.mean((given.mean - rows.y[self.which]) ** 2))
                self.found[key] = error, float(given.variance.mean())
        return self.found[key]

    def winner(self, ladder: list[Choice]) -> Choice:
        """The first that is about as good as the best."""
        least = min(map(self.error, ladder))
        return next(each for each in ladder if self.error(each) <= (1 + WORTHWHILE) * least)
