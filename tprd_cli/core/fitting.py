"""From data and settings to a fitted model."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from tprd_cli.core.arrays import Array, Indices
from tprd_cli.core.fitted import Fit
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.learning import Learner
from tprd_cli.core.problem import MAX_EXACT_ROWS, choose_solver
from tprd_cli.core.robust.screening import Screening
from tprd_cli.core.scaling import Scale
from tprd_cli.core.settings import Settings
from tprd_cli.core.solvers.repeats import distinct_rows
from tprd_cli.errors import InputError


def fit(
    X: Array,
    y: Array,
    settings: Settings,
    *,
    groups: Indices | None = None,
    target: Scale | None = None,
    on_step: Callable[[], object] | None = None,
) -> Fit:
    """Learns the hyperparameters by maximum marginal likelihood.

    Args:
        X: (rows, columns), standardised.
        y: (rows,), in its own units.
        groups: (columns,), the input that each column belongs to; by default, one each.
        target: how to standardise y; by default, by its mean and standard deviation.
            The robust model always takes those of its inliers.
        on_step: called once for each evaluation of the likelihood.
    """
    if len(y) < 2:
        raise InputError(f"A fit needs at least two rows, and there is {len(y)}.")
    groups = np.arange(X.shape[1]) if groups is None else groups
    kernel = make_kernel(settings.kernel, groups)
    firsts, same_as = distinct_rows(X)
    solver = choose_solver(kernel, len(firsts), settings.solver)
    learner = Learner(settings, kernel, groups, solver, on_step)
    target = target or Scale.of(y)
    kept, source = _without_copies(y, firsts, same_as)
    X, y = X[kept], y[kept]

    if settings.model == "robust":
        fitted = Screening(X, y, learner.learn).run()
    else:
        fitted = learner.learn(X, y, target=target)
    fitted = replace(fitted, source=source)
    return replace(fitted, notes=tuple(_notes(fitted)))


def _without_copies(y: Array, firsts: Indices, same_as: Indices) -> tuple[Indices, Indices]:
    """The rows to keep, and the place among them of each original row.

    Measurements repeated at one input scatter. If nearly none do, they are copies, and the
    likelihood would take them for proof that there is no noise: it grows without bound as σ → 0.
    A few, under 1% of the rows, cannot draw the search there.
    """
    rows = np.arange(len(y))
    repeats = firsts[same_as] != rows
    copies = repeats & (y == y[firsts[same_as]])
    if not max(0.9 * repeats.sum(), 0.01 * len(y)) <= copies.sum() <= len(y) - 2:
        return rows, rows
    return rows[~copies], (np.cumsum(~copies) - 1)[np.where(copies, firsts[same_as], rows)]


def _notes(fitted: Fit) -> Iterator[str]:
    rows, settings = fitted.problem.rows, fitted.settings
    if copies := len(fitted.original_rows) - len(rows):
        are = (
            "row is an exact copy of another" if copies == 1 else "rows are exact copies of others"
        )
        yield f"{copies:,} {are}; copies count once, as they say nothing of the noise."
    if fitted.solver == "approximate":
        can_be_exact = settings.solver == "auto" and len(rows) <= MAX_EXACT_ROWS
        override = "; --solver exact overrides it" * can_be_exact
        yield f"Used the approximate solver on {len(rows):,} rows{override}."
    if settings.has_nu and settings.nu == "auto" and np.isinf(fitted.nu):
        yield "The likeliest nu is infinite, as always with a free amplitude: the model is GPR."
    if not fitted.inliers.any():
        yield f"The target is constant, so every prediction is {fitted.target.centre:g}."
    elif not fitted.has_signal:
        yield "No signal: the inputs explain the target no better than chance would."
