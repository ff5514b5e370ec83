"""Minimisers of a smooth function. They know nothing of kernels, solvers or models."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from tprd_cli.core.arrays import Array

NEWTON_STEPS = 200  # at most


class Point(NamedTuple):
    """`derivatives` gives the gradient and an estimated Hessian, for the latest point only.

    `details` is whatever else the objective wants to know of the optimum.
    """

    theta: Array
    value: float
    derivatives: Callable[[], tuple[Array, Array]]
    details: Any = None

    @classmethod
    def infeasible(cls, theta: Array) -> "Point":
        return cls(theta, math.inf, lambda: (np.zeros_like(theta), np.eye(len(theta))))


Objective = Callable[[Array], Point]


class Optimum(NamedTuple):
    point: Point
    steps: int
    converged: bool
    curvature: Array | None = None  # the objective's own estimate of the Hessian there


def descend(objective: Objective, start: Array, *, max_steps: int = 5000) -> Optimum:
    """Gradient descent as in Tang et al. 2016, section 4.2, until no derivative reaches 1e-8.

    The paper gives the first step length only. Here it halves until a step is accepted, then grows.
    """
    point, length = objective(start), 1e-3
    gradient, _ = point.derivatives()
    for steps in range(max_steps):
        if np.abs(gradient).max() < 1e-8:
            return Optimum(point, steps, True)
        while True:
            theta = point.theta - length * gradient
            if np.array_equal(theta, point.theta):
                return Optimum(point, steps, False)
            # Near the optimum the values differ by rounding only, so the slope decides.
            trial = objective(theta.clip(-50, 50))
            if trial.value <= point.value + 1e-12 * abs(point.value):
                new_gradient, _ = trial.derivatives()
                if new_gradient @ gradient > -0.99 * gradient @ gradient:
                    break
            length /= 2
        point, gradient, length = trial, new_gradient, 1.1 * length
    return Optimum(point, max_steps, False)


def newton(
    objective: Objective,
    start: Array,
    bounds: Array,
    *,
    tolerance: float,
    negligible: float = 0.0,
    stop: Callable[[Array, Array], bool] = lambda theta, curvature: False,
) -> Optimum:
    """Trust-region Newton steps in a box, until one promises less than `tolerance`.

    That last step is still taken, unless its promise is `negligible`.
    Secant updates add what the objective's estimate of the Hessian lacks (Dennis et al. 1981).
    """
    lower, upper = bounds.T
    # So that each parameter may move about as far, however many there are.
    radius, longest = 0.7 * math.sqrt(len(start)), 1.3 * math.sqrt(len(start))
    point = objective(start.clip(lower, upper))
    gradient, estimate = point.derivatives()
    correction = np.zeros_like(estimate)
    steps = 0
    while steps < NEWTON_STEPS:
        free = np.where(gradient > 0, point.theta > lower, point.theta < upper)
        hessian = estimate + correction
        step = np.zeros_like(gradient)
        step[free] = _trust_region_step(gradient[free], hessian[free][:, free], radius)
        promised = -float(step @ (gradient + hessian @ step / 2))
        if abs(promised) < negligible:
            return Optimum(point, steps, math.isfinite(point.value), estimate)
        trial = objective((point.theta + step).clip(lower, upper))
        gained, length = point.value - trial.value, math.sqrt(step @ step)
        # A gain well above the promise shows a plateau, which may lead far.
        if promised < tolerance and not gained > min(
            tolerance, max(1.7 * promised, tolerance / 20)
        ):
            best = trial if gained > 0 else point
            return Optimum(best, steps + 1, math.isfinite(best.value), estimate)
        if not gained > 0.25 * abs(promised):
            radius = length / 2
        elif gained > 0.6 * promised:
            radius = min(max(radius, 2 * length), longest)
        if not gained > 0:
            correction *= 0
            continue
        step = trial.theta - point.theta
        new_gradient, new_estimate = trial.derivatives()
        # A secant measures the curvature midway; the estimate's change carries it to the end.
        change = new_gradient - gradient + (new_estimate - estimate) @ step / 2
        correction = _secant(correction, new_estimate, step, change)
        point, gradient, estimate = trial, new_gradient, new_estimate
        steps += 1
        if stop(point.theta, estimate):
            break
    return Optimum(point, steps, False, estimate)


def _secant(correction: Array, estimate: Array, step: Array, change: Array) -> Array:
    """The BFGS update of estimate + correction, less the estimate."""
    hessian = estimate + correction
    expected = hessian @ step
    along, found = step @ expected, step @ change
    if along <= 0:
        return 0 * correction
    if found < 0.2 * along:  # On a plateau, steps must grow (Powell 1978).
        change = change + (expected - change) * (0.2 * along - found) / (along - found)
    update = np.outer(change, change) / (step @ change)
    update -= np.outer(expected, expected) / (step @ expected)
    return correction + update


def _trust_region_step(gradient: Array, hessian: Array, radius: float) -> Array:
    """Minimises the quadratic model within `radius` (Nocedal and Wright 2006, section 4.3)."""
    if len(gradient):  # The whole Newton step often serves, and is much cheaper to find.
        whole: Array
        _, whole, is_indefinite = lapack.dposv(hessian, -gradient)
        if not is_indefinite and np.abs(whole).max() <= radius and whole @ whole <= radius**2:
            return whole
    curvatures, axes = np.linalg.eigh(hessian)
    slopes, curvatures = gradient @ axes, np.abs(curvatures) + 1e-9
    damping = 0.0
    for _ in range(20):
        damped = curvatures + damping
        step = slopes / damped
        length = math.sqrt(step @ step)
        if length <= 1.05 * radius:
            break
        damping += (length / radius - 1) * length**2 / (step @ (step / damped))
    best: Array = -axes @ step
    return best
