import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

from tprd_cli.core.search.optimizers import Point, descend, newton

WIDE = np.array([[-10.0, 10.0]] * 2)


def rosenbrock(theta):
    """With Gauss and Newton's Hessian, which lacks a term as the average information does."""
    jacobian = np.array([[-20 * theta[0], 10], [-1, 0]])
    return Point(theta, rosen(theta), lambda: (rosen_der(theta), 2 * jacobian.T @ jacobian))


def bowl(theta):
    return Point(theta, (theta - 3) @ (theta - 3) / 2, lambda: (theta - 3, np.eye(2)))


def test_newton_follows_a_curved_valley():
    optimum = newton(rosenbrock, np.array([-1.2, 1.0]), WIDE, tolerance=1e-12)
    assert optimum.converged
    assert optimum.point.theta == pytest.approx([1, 1], abs=1e-5)


def test_newton_stops_at_a_bound():
    optimum = newton(bowl, np.zeros(2), np.array([[-1.0, 1.0], [-9.0, 9.0]]), tolerance=1e-12)
    assert optimum.point.theta == pytest.approx([1, 3])


def test_newton_steps_back_from_where_the_objective_fails():
    def walled(theta):
        return bowl(theta) if theta[0] < 2 else Point.infeasible(theta)

    assert 1.9 < newton(walled, np.zeros(2), WIDE, tolerance=1e-6).point.theta[0] < 2


def test_newton_keeps_the_curvature():
    assert newton(bowl, np.zeros(2), WIDE, tolerance=1e-12).curvature == pytest.approx(np.eye(2))


def test_descent_says_whether_it_reached_its_gradient():
    assert descend(bowl, np.zeros(2)).point.theta == pytest.approx([3, 3], abs=1e-8)
    assert descend(bowl, np.zeros(2), max_steps=5)[1:3] == (5, False)


def test_a_step_of_negligible_promise_is_not_tried():
    tried = []

    def bowl(theta):
        tried.append(theta)
        return Point(theta, theta @ theta / 2, lambda: (theta.copy(), np.eye(1)))

    start, bounds = np.array([0.5]), np.array([[-9.0, 9.0]])  # The step promises 0.125.
    assert newton(bowl, start, bounds, tolerance=1, negligible=0.2).point.theta == start
    assert len(tried) == 1
    assert newton(bowl, start, bounds, tolerance=1, negligible=0.1).point.theta == 0
