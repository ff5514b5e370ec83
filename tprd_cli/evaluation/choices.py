"""What the automatic model chose, in the user's names and units."""

import re
from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np

from tprd_cli.core.arrays import number_columns
from tprd_cli.core.calibration import Calibration
from tprd_cli.core.fit import Fit
from tprd_cli.core.transforms import Identity, Transform

NOTABLE_RATIO = 2.0  # of the highest noise to the lowest
FEWEST_ROWS = 10  # Fewer say nothing of the errors' shape.
ROUNDING = 1e-3  # of the target's sd; less noise than this is the fit's own error
SAMPLE = 1000  # rows


def choices(fit: Fit, names: list[str], target: str) -> dict[str, Any]:
    """Empty for the paper's models, which choose nothing but their hyperparameters."""
    leader, mixture = fit.leader, fit.mixture
    if not isinstance(leader.errors, Calibration):
        return {}
    weighted = list(zip(mixture.candidates, mixture.weights, strict=True))
    by_transform: dict[str, float] = defaultdict(float)
    for candidate, weight in weighted:
        by_transform[_name(candidate.target.transform)] += weight
    shows_noise = len(fit.y) >= FEWEST_ROWS and fit.noise_sd > ROUNDING * fit.spread
    transforms = leader.inputs.transforms.items()
    return {
        "target_transform": max(by_transform, key=by_transform.__getitem__),
        "input_transforms": {names[fit.input_of[column]]: _name(t) for column, t in transforms},
        "bounds": [bound if np.isfinite(bound) else None for bound in mixture.bounds],
        "noise": _varying_noise(fit, names, target) if shows_noise else None,
        "errors": asdict(leader.errors.errors) if shows_noise else None,
        "local_features": leader.kernel.count("window"),
        "candidates": [
            {
                "weight": weight,
                "kernel": candidate.kernel,
                "target_transform": _name(candidate.target.transform),
                "discounted": int((~candidate.kept).sum()),
            }
            for candidate, weight in weighted
        ],
    }


def _name(transform: Transform) -> str:
    return type(transform).__name__.lower()


def _varying_noise(fit: Fit, names: list[str], target: str) -> dict[str, Any] | None:
    """The noise in the lowest and the highest tenth of whatever it follows most closely."""
    X = fit.X[:: len(fit.X) // SAMPLE + 1]
    prediction, tenth = fit.predict(X), len(X) // 10 + 1
    noise = prediction.noise_sd
    numbers = number_columns(fit.input_of)
    found = []
    for name, values in [
        (target, prediction.mean),
        *((names[fit.input_of[j]], X[:, j]) for j in numbers),
    ]:
        ordered = noise[np.argsort(values, kind="stable")]
        found.append({"with": name, "from": ordered[:tenth].mean(), "to": ordered[-tenth:].mean()})
    ratios = np.abs(np.log([each["to"] / each["from"] for each in found]))
    return found[ratios.argmax()] if ratios.max() > np.log(NOTABLE_RATIO) else None


def length_scales(fit: Fit, names: list[str]) -> dict[str, float]:
    """Of each number's first kernel, in its own units; under a transform, near its median.

    They are those of the best candidate that starts with a kernel of the distance.
    """
    for candidate in fit.mixture.candidates:
        if re.match("d?se|matern", candidate.kernel):
            break
    else:
        return {}
    found, process, inputs = {}, candidate.process, candidate.inputs
    for j in number_columns(fit.input_of):
        for place in np.flatnonzero(process.kernel.length_scale_directions[j])[:1]:
            median = np.median(fit.X[:, j], keepdims=True)
            ln_slope = inputs.transforms.get(j, Identity()).ln_slope(median)[0]
            spread = np.broadcast_to(inputs.standardiser.spread, fit.input_of.shape)[j]
            found[names[fit.input_of[j]]] = float(
                spread * np.exp(process.kernel_theta[place] - ln_slope)
            )
    return found
