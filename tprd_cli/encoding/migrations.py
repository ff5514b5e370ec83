"""Rewrites the header and the arrays of an older model file as those of the next format."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.covariance import Covariance
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.solvers.approximate import FEW_POINTS, Predictor, is_spanned
from tprd_cli.core.solvers.base import Rows
from tprd_cli.core.solvers.repeats import Repeats
from tprd_cli.encoding.parts import pack

Values = dict[str, Any]


def _from_format_1(header: Values, arrays: Values) -> None:
    """Its encoding standardised the inputs; from format 2 on, arrays are in the user's units."""
    encoding = header["encoding"]
    encoding["missing"], encoding["error"] = [], None
    for name in [name for name in arrays if name.endswith("groups")]:
        arrays[name.replace("groups", "input_of")] = arrays.pop(name)
    scales = zip(encoding["inputs"], encoding.pop("centre"), encoding.pop("spread"), strict=True)
    by_column = [
        [(0.0, 1.0)] * (len(column["levels"]) + 1) if column["kind"] == "category" else [scale]
        for column, *scale in scales
    ]
    centre, spread = np.concatenate(by_column).T
    if not (spread > 0).all():
        raise ValueError("A spread is not positive.")
    if header["kind"] == "fit":
        header["predictor"] = _fit_from_format_1(header["predictor"], arrays, centre, spread)
    else:
        _stream_from_format_1(header["predictor"], arrays, centre, spread)


def _stream_from_format_1(old: Values, arrays: Values, centre: Array, spread: Array) -> None:
    """It knew only its latest source, and had no change detector and no calibration."""
    bookmark = old.pop("bookmark")
    # Its mark stopped one row before the end of a short last batch, unless that was the only row.
    is_short = "before_tail" in old and bookmark["opening"][0] > 1
    old["bookmarks"] = [bookmark | {"rows": bookmark["read"][0] + is_short}] * bool(
        bookmark["read"][0]
    )
    for role in {"learner", "before_tail"} & set(old):
        own = {k.partition(".")[2]: v for k, v in arrays.items() if k.startswith(f"{role}.")}
        rows, tally = len(own["y"]), old[role]["tally"]
        new = {name: centre + spread * own[name] for name in ("X", "extent", "centre")} | {
            "spread": spread * own["spread"],
            "extrapolated": own["beyond"],
            "errors": own["recent"],
            "discounted": np.zeros(rows, dtype=bool),
            "unscored": np.full((rows, 2), np.nan),
        }
        arrays |= {f"{role}.{name}": array for name, array in new.items()}
        old[role]["widening"] = 1.0
        del tally["surprises"]
        tally["outliers"] *= old[role]["settings"]["gate"]  # Without the gate, they were learned.
        # The loss to expect if the curve is known: ln σ + ½.
        loss = own["thetas"][:, -1].mean() + np.log(old[role]["target"]["spread"]) + 0.5
        old[role]["detector"] = {"usual_loss": loss, "usual_rows": 100 * (rows >= 100)}


def _fit_from_format_1(old: Values, arrays: Values, centre: Array, spread: Array) -> Values:
    """It had one candidate, which kept every row and gave outliers more noise."""
    settings, target, nu = old["settings"], old["target"], old["nu"]
    predictor = _predictor_of_format_1(old, arrays)
    arrays["X"] = centre + spread * arrays["X"]
    arrays["y"] = target["centre"] + target["spread"] * arrays["y"]
    for was, name in {"source": "places", "theta": "0.theta", "noise": "0.relative_noise"}.items():
        arrays[name] = arrays.pop(was)
    arrays["0.kept"] = np.ones(len(arrays["y"]), dtype=bool)
    arrays["gaps"] = np.zeros(arrays["X"].shape, dtype=bool)
    arrays["relative"], arrays["error"] = np.ones_like(arrays["y"]), arrays["y"] * np.nan
    arrays["lines"] = np.arange(len(arrays["places"]))

    errors: Values = {"part": "Gaussian"}
    if old["inlier_factor"]:
        coefficients = {"array": [np.log(old["inlier_factor"]), 0.0, 0.0]}
        errors = {"part": "Calibration", "errors": {"part": "Student", "dof": nu}}
        errors["coefficients"] = coefficients
    elif nu:
        errors = {"part": "StudentT", "nu": nu, "offset": 2 * (settings["model"] == "tprk")}
    scales = {"centre": {"array": centre.tolist()}, "spread": {"array": spread.tolist()}}
    candidate = {
        "kernel": settings["kernel"],
        "noise": {"part": "EqualNoise"},
        "solver": old["solver"],
        "predictor": pack(predictor),
        "inputs": {"part": "InputUnits", "standardiser": {"part": "Standardiser", **scales}},
        "target": {"part": "TargetUnits", **target},
        "errors": errors,
        "nll": old["nll"],
    }
    return {
        "settings": {"part": "Settings", **settings},
        "timeline": None,
        "is_grouped": False,
        "iterations": old["iterations"],
        "converged": old["converged"],
        "bounds": [{"float": "-inf"}, {"float": "inf"}],
        "optimism": 1.0,
        "weights": [1.0],
        "candidates": [candidate],
    }


def _predictor_of_format_1(old: Values, arrays: Values) -> Predictor:
    """It was not stored: inducing points if they span the curve, and otherwise neighbours."""
    if old["solver"] == "exact":
        return Predictor()
    covariance = Covariance(make_kernel(old["settings"]["kernel"], arrays["input_of"]))
    rows = Repeats(Rows(arrays["X"], arrays["y"], arrays["noise"])).merged
    spanned = is_spanned(covariance.at(arrays["theta"]), rows)
    return Predictor(FEW_POINTS, is_local=False) if spanned else Predictor()


MIGRATIONS: dict[int, Callable[[Values, Values], None]] = {1: _from_format_1}
