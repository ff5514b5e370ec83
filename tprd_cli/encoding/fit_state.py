"""A fit as the plain values and arrays that a model file holds."""

from dataclasses import replace
from typing import Any

import numpy as np

from tprd_cli.core.arrays import Array
from tprd_cli.core.candidate import Candidate
from tprd_cli.core.covariance import Covariance
from tprd_cli.core.fit import Fit, Mixture
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.problem import Problem, choose_solver
from tprd_cli.core.task import Task
from tprd_cli.core.uncertainty import Uncertainty
from tprd_cli.encoding.parts import pack, unpack

State = tuple[dict[str, Any], dict[str, Any]]


def fit_state(fit: Fit) -> State:
    task, mixture = fit.task, fit.mixture
    arrays: dict[str, Any] = {"X": task.X, "y": task.y, "input_of": task.input_of}
    arrays |= {"places": fit.places, "gaps": fit.gaps, **vars(task.uncertainty)}
    if mixture.outlier_probability is not None:
        arrays["outlier_probability"] = mixture.outlier_probability
    for place, candidate in enumerate(mixture.candidates):
        arrays[f"{place}.theta"], arrays[f"{place}.kept"] = candidate.theta, candidate.kept
        arrays[f"{place}.relative_noise"] = candidate.problem.rows.relative_noise
    values = {
        "settings": pack(fit.settings),
        "timeline": pack(fit.timeline),
        "is_grouped": task.is_grouped,
        "iterations": mixture.iterations,
        "converged": mixture.converged,
        "bounds": pack(mixture.bounds),
        "optimism": mixture.optimism,
        "weights": list(mixture.weights),
        "candidates": [_values(candidate) for candidate in mixture.candidates],
    }
    return values, arrays


def fit_from_state(values: dict[str, Any], arrays: dict[str, Any]) -> Fit:
    X, y, input_of, places = (arrays[name] for name in ("X", "y", "input_of", "places"))
    probability: Array | None = arrays.get("outlier_probability")
    uncertainty = Uncertainty(arrays["relative"], arrays["error"])
    if (
        X.shape != (len(y), len(input_of))
        or (arrays["gaps"].shape, arrays["gaps"].dtype) != (X.shape, bool)
        or not uncertainty.relative.shape == uncertainty.error.shape == y.shape
        or input_of.max() >= len(input_of)
        or y[places].ndim != 1
        or len(values["weights"]) != len(values["candidates"])
        or (probability is not None and probability.shape != y.shape)
    ):
        raise ValueError("The arrays do not belong together.")
    settings, timeline = unpack(values["settings"]), unpack(values["timeline"])
    task = Task(X, y, uncertainty, input_of, len(y), settings, timeline, bool(values["is_grouped"]))
    candidates = [
        _candidate(task, own, place, arrays) for place, own in enumerate(values["candidates"])
    ]
    history = values["iterations"], values["converged"]
    weights, (low, high) = tuple(values["weights"]), unpack(values["bounds"])
    mixture = Mixture(
        candidates, weights, *history, probability, (low, high), float(values["optimism"])
    )
    return Fit(task, places, arrays["gaps"], mixture)


def _values(candidate: Candidate) -> dict[str, Any]:
    return {
        "kernel": candidate.kernel,
        "noise": pack(candidate.problem.covariance.noise),
        "solver": candidate.problem.solver,
        "predictor": pack(candidate.problem.predictor),
        "inputs": pack(candidate.inputs),
        "target": pack(candidate.target),
        "errors": pack(candidate.errors),
        "nll": candidate.nll,
    }


def _candidate(task: Task, values: dict[str, Any], place: int, arrays: dict[str, Any]) -> Candidate:
    theta, kept, noise = (arrays[f"{place}.{name}"] for name in ("theta", "kept", "relative_noise"))
    parts = "inputs", "target", "errors", "predictor"
    inputs, target, errors, predictor = (unpack(values[name]) for name in parts)
    kernel = make_kernel(values["kernel"], task.input_of)
    covariance = Covariance(kernel, unpack(values["noise"]))
    if theta.shape != (covariance.size,) or noise.shape != (np.count_nonzero(kept),):
        raise ValueError("The arrays are not this candidate's.")
    rows = task.uncertainty[kept].rows(inputs.forward(task.X[kept]), task.y[kept], target)
    problem = Problem(covariance, replace(rows, relative_noise=noise), values["solver"], predictor)
    choose_solver(kernel, len(problem.distinct), problem.solver)  # Refuses what is too large.
    return Candidate(values["kernel"], inputs, target, kept, problem, theta, errors, values["nll"])
