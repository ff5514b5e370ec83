import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process import kernels as reference

from tprd_cli.core.kernels import KERNELS, make_kernel
from tprd_cli.errors import SettingError

NAMES = [
    *KERNELS,
    *(f"{name}-ard" for name in KERNELS),
    "dse+nn",
    "linear-ard+periodic+matern32",
    "se(1)*dse*linear(2)+nn(2)",
]
A, B = np.random.default_rng(0).normal(size=(2, 9, 3))
ELL = np.array([0.7, 1.9, 3.1])


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("dse-ard", reference.RBF(ELL)),
        ("matern12-ard", reference.Matern(ELL, nu=0.5)),
        ("matern32-ard", reference.Matern(ELL, nu=1.5)),
        ("matern52-ard", reference.Matern(ELL, nu=2.5)),
    ],
)
def test_radial_kernels_match_scikit_learn(name, oracle):
    theta = np.log([*ELL, 1.5])
    K = make_kernel(name, np.arange(3)).matrix(theta, A, B)
    np.testing.assert_allclose(K, 1.5**2 * oracle(A, B), atol=1e-12)


def test_the_papers_other_kernels_match_their_formulas():
    se = make_kernel("se", np.arange(3)).matrix(np.log([2.0]), A, B)
    np.testing.assert_allclose(se, reference.RBF(2.0)(A, B), atol=1e-12)
    linear = make_kernel("linear-ard", np.arange(3)).matrix(np.log(ELL), A, B)
    np.testing.assert_allclose(linear, A @ np.diag(ELL**-2) @ B.T, atol=1e-12)


def test_periodic_is_a_product_of_scikit_learns_one_dimensional_kernel():
    periods = [1.3, 2.0, 5.0]
    K = make_kernel("periodic-ard", np.arange(3)).matrix(np.log([*ELL, *periods, 1.0]), A, B)
    factors = [reference.ExpSineSquared(ELL[j], periods[j])(A[:, [j]], B[:, [j]]) for j in range(3)]
    np.testing.assert_allclose(K, np.prod(factors, axis=0), atol=1e-12)


def test_nn_matches_the_posters_formula():
    a3, a4 = 1.4, 0.8
    K = make_kernel("nn", np.arange(3)).matrix(np.log([a4, a3]), A, B)
    for i, j in np.ndindex(K.shape):
        u, v = np.r_[1, A[i]], np.r_[1, B[j]]
        expected = a3**2 * np.arcsin(u @ v / np.sqrt((a4**2 + u @ u) * (a4**2 + v @ v)))
        assert K[i, j] == pytest.approx(expected)


@pytest.mark.parametrize("name", NAMES)
@given(seed=st.integers(0, 1000))
def test_every_kernel_is_a_covariance_on_a_grid(name, seed):
    grid = np.array(list(np.ndindex(4, 4)), dtype=float) - 1.5
    kernel = make_kernel(name, np.arange(2))
    theta = np.random.default_rng(seed).normal(size=len(kernel.names))
    K = kernel.matrix(theta, grid, grid)
    eigenvalues = np.linalg.eigvalsh(K)
    assert eigenvalues[0] >= -1e-10 * eigenvalues[-1]
    np.testing.assert_allclose(K.diagonal(), kernel.diagonal(theta, grid), rtol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_the_beta_property_is_declared_truly(name):
    kernel = make_kernel(name, np.arange(3))
    theta = np.linspace(-0.3, 0.4, len(kernel.names))
    assert (kernel.scale_direction is None) == (name in ("se", "se-ard"))
    if kernel.scale_direction is not None:
        scaled = kernel.matrix(theta + np.log(3) * kernel.scale_direction, A, B)
        np.testing.assert_allclose(scaled, 9 * kernel.matrix(theta, A, B), atol=1e-12)


def test_columns_of_one_input_share_a_length_scale():
    grouped = make_kernel("dse-ard", np.array([0, 1, 1]))
    K = grouped.matrix(np.log([0.7, 1.9, 1.0]), A, B)
    np.testing.assert_allclose(K, reference.RBF([0.7, 1.9, 1.9])(A, B), atol=1e-12)


def test_products_and_chosen_columns_match_scikit_learn():
    kernel = make_kernel("dse(1) * matern32-ard(2,3) + linear(3)", np.arange(3))
    K = kernel.matrix(np.log([0.7, 1.5, 1.9, 3.1, 1.0, 2.0]), A, B)
    first, others = reference.RBF(0.7), reference.Matern([1.9, 3.1], nu=1.5)
    product = 1.5**2 * first(A[:, :1], B[:, :1]) * others(A[:, 1:], B[:, 1:])
    np.testing.assert_allclose(K, product + np.outer(A[:, 2], B[:, 2]) / 4, atol=1e-12)


def test_hyperparameters_are_named():
    described = make_kernel("dse-ard+nn", np.arange(1)).describe(np.arange(4.0))
    assert described == {"ln_ell": [0], "ln_sigma_f": 1, "ln_ell_2": 2, "ln_sigma_f_2": 3}


@pytest.mark.parametrize("name", ["rbf", "dse+", "dse*", "dse(1", "", "dse-ard-ard"])
def test_a_bad_name_is_refused(name):
    with pytest.raises(SettingError, match="kernel"):
        make_kernel(name, np.arange(2))


def test_far_from_its_origin_nn_takes_rows_of_one_direction_for_neighbours():
    kernel, theta = make_kernel("nn", np.arange(2)), np.log([0.01, 1.0])
    X = np.array([[10.0, 10.0], [30.0, 30.0], [10.0, 5.0]])  # The last is nearer to the first.
    K, Z = kernel.matrix(theta, X, X), kernel.coordinates(theta, X)
    assert K[0, 1] > K[0, 2]
    assert np.linalg.norm(Z[0] - Z[1]) < np.linalg.norm(Z[0] - Z[2])
