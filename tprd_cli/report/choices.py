"""The automatic model's choices in plain words, each with why it matters."""

import math
from collections.abc import Iterator
from typing import Any

from tprd_cli.core.timeline import CALENDAR
from tprd_cli.wording import counted, listed, quoted

_TARGET_SCALES = {
    "squareroot": "on a square-root scale, so intervals reach further up than down",
    "log": "on a log scale, so effects multiply and errors are relative",
    "logit": "as a share, on a log-odds scale, so intervals narrow towards its ends",
}
_INPUT_SCALES = {
    "log": "Taken on a log scale, as ratios matter more than differences",
    "ranks": "Taken by rank, as the order matters more than the distances",
}
HEAVY_TAILS, SKEWED = 6.0, 0.25  # ν below and skew above these are worth a sentence


def choice_sentences(record: dict[str, Any]) -> Iterator[str]:
    choices, target = record["choices"], quoted(record["target"])
    for season in record["seasons"]:
        length = _duration(season["period"]) if season["is_date"] else f"{season['period']:.4g}"
        yield f"A pattern repeats every {length} in {quoted(season['input'])}."
    if not choices:
        return
    # A transform is worth a sentence only if the target as it is has dropped out of the mixture.
    transforms = {candidate["target_transform"] for candidate in choices["candidates"]}
    if "identity" not in transforms:
        name = choices["target_transform"]
        yield f"{target} is modelled {_TARGET_SCALES.get(name, f'on a {name} scale')}."
    low, high = choices["bounds"]
    if high is not None:
        yield f"Predictions stay {'below' if low is None else 'between 0 and'} {high:g}."
    elif low is not None and (len(transforms) == 1 or "identity" not in transforms):
        yield "Predictions are never negative."
    for kind, reason in _INPUT_SCALES.items():
        if names := [quoted(n) for n, own in choices["input_transforms"].items() if own == kind]:
            yield f"{reason}: {listed(names, 8)}."
    if noise := choices["noise"]:
        verb = "grows" if noise["to"] > noise["from"] else "shrinks"
        yield (
            f"Noise {verb} from {noise['from']:.3g} to {noise['to']:.3g} with "
            f"{quoted(noise['with'])}, and intervals follow it."
        )
    errors = choices["errors"]
    if errors and abs(errors["skew"]) > SKEWED:
        side = "above" if errors["skew"] > 0 else "below"
        yield f"Errors are skewed: large ones lie {side} the curve, and intervals lean that way."
    elif errors and errors["dof"] < HEAVY_TAILS:
        yield f"Errors have heavy tails (ν = {errors['dof']:.1f}), so a large one is no surprise."
    if features := choices["local_features"]:
        yield f"Kept {counted(features, 'sharp feature')} of the curve, such as a spike or a step."


def _duration(days: float) -> str:
    for name, length in CALENDAR.items():
        if math.isclose(days, length, rel_tol=1e-3):
            return name
    if days < 2:
        return f"{24 * days:.4g} hours" if days > 1 / 12 else f"{1440 * days:.4g} minutes"
    return (
        f"{days:.4g} days"
        if days < 2 * CALENDAR["year"]
        else f"{days / CALENDAR['year']:.4g} years"
    )
