"""Each library behind one interface: (X, y, kernel) ↦ (predict, nll).

All get a zero mean, the same ARD kernel with a free amplitude, learned noise, and their own default
optimiser. Peers start where tprd does: ℓ = √inputs, unit amplitude, a noise variance of 0.1.
`predict` gives a mean and a new observation's sd. `nll` is called after the clock has stopped.
"""

import numpy as np

SMOOTHNESS = {"dse-ard": np.inf, "matern32-ard": 1.5, "matern52-ard": 2.5}
NOISE = 0.1


def start_ell(X):
    return np.full(X.shape[1], np.sqrt(X.shape[1]))


def sklearn_model(kernel, ell, variance=1.0, noise=NOISE, **options):
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    nu = SMOOTHNESS[kernel]
    shape = kernels.RBF(ell) if np.isinf(nu) else kernels.Matern(ell, nu=nu)
    covariance = kernels.ConstantKernel(variance) * shape + kernels.WhiteKernel(noise)
    return GaussianProcessRegressor(covariance, **options)


def tprd(X, y, kernel, **options):
    import tprd_cli

    fitted = tprd_cli.fit(X, y, kernel=kernel, **options)

    def nll():
        """Scored by scikit-learn on all rows, copies too, as the peers are."""
        found = {name: np.exp(value) for name, value in fitted.hyperparameters.items()}
        variances = found["ln_sigma_f"] ** 2, found["ln_sigma"] ** 2
        scorer = sklearn_model(kernel, found["ln_ell"], *variances, optimizer=None)
        return -scorer.fit(X, y).log_marginal_likelihood_value_

    return fitted.predict, nll


def auto(X, y, kernel):
    import tprd_cli

    return tprd_cli.fit(X, y).predict, None


def scikit_learn(X, y, kernel):
    model = sklearn_model(kernel, start_ell(X)).fit(X, y)
    return lambda new: model.predict(new, return_std=True), lambda: -model.log_marginal_likelihood()


def gpy(X, y, kernel):
    import GPy

    kind = {np.inf: GPy.kern.RBF, 1.5: GPy.kern.Matern32, 2.5: GPy.kern.Matern52}
    covariance = kind[SMOOTHNESS[kernel]](X.shape[1], lengthscale=start_ell(X), ARD=True)
    model = GPy.models.GPRegression(X, y[:, None], covariance, noise_var=NOISE)
    model.optimize()

    def predict(new):
        mean, variance = model.predict(new)
        return mean[:, 0], np.sqrt(variance[:, 0])

    return predict, lambda: -model.log_likelihood()


def torch_covariance(X, kernel):
    import torch
    from gpytorch import kernels

    nu, inputs = SMOOTHNESS[kernel], {"ard_num_dims": X.shape[1]}
    shape = kernels.RBFKernel(**inputs) if np.isinf(nu) else kernels.MaternKernel(nu, **inputs)
    covariance = kernels.ScaleKernel(shape).double()
    covariance.outputscale, shape.lengthscale = 1.0, torch.tensor(start_ell(X))
    return covariance


def gpytorch(X, y, kernel):
    """Cholesky in double precision. It has no default optimiser; this is BoTorch's L-BFGS-B."""
    import gpytorch as gp
    import torch
    from botorch.optim.fit import fit_gpytorch_mll_scipy

    class Model(gp.models.ExactGP):
        def forward(self, x):
            return gp.distributions.MultivariateNormal(x.new_zeros(len(x)), self.covariance(x))

        def transform_inputs(self, X):  # BoTorch's optimiser asks for it.
            return X

    noise = gp.likelihoods.GaussianLikelihood(noise_constraint=gp.constraints.GreaterThan(1e-6))
    model = Model(torch.tensor(X), torch.tensor(y), noise).double()
    model.covariance, noise.noise = torch_covariance(X, kernel), NOISE
    with gp.settings.max_cholesky_size(10**9):
        found = fit_gpytorch_mll_scipy(gp.mlls.ExactMarginalLogLikelihood(noise, model))

    def predict(new):
        with gp.settings.max_cholesky_size(10**9), torch.no_grad():
            prediction = noise(model.eval()(torch.tensor(new)))
            return prediction.mean.numpy(), prediction.stddev.numpy()

    return predict, lambda: found.fval * len(y)


def botorch(X, y, kernel):
    """Relevance pursuit, shortened to four outlier shares and 100 steps for each."""
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models.robust_relevance_pursuit_model import RobustRelevancePursuitSingleTaskGP
    from gpytorch.mlls import ExactMarginalLogLikelihood

    model = RobustRelevancePursuitSingleTaskGP(
        torch.tensor(X), torch.tensor(y[:, None]), covar_module=torch_covariance(X, kernel)
    )
    fit_gpytorch_mll(
        ExactMarginalLogLikelihood(model.likelihood, model),
        fractions_of_outliers=[0.0, 0.05, 0.1, 0.2],
        optimizer_kwargs={"options": {"maxiter": 100}},
    )

    def predict(new):
        with torch.no_grad():
            posterior = model.posterior(torch.tensor(new), observation_noise=True)
            return posterior.mean[:, 0].numpy(), posterior.variance[:, 0].sqrt().numpy()

    return predict, None


def gpboost(X, y, kernel):
    """Vecchia's approximation with 20 neighbours. It misreads strided arrays, hence the copies."""
    from gpboost import GPModel

    shape = {"cov_function": "matern_ard", "cov_fct_shape": SMOOTHNESS[kernel]}
    model = GPModel(gp_coords=X.copy(), gp_approx="vecchia", num_neighbors=20, **shape)
    model.fit(y.copy())

    def predict(new):
        found = model.predict(gp_coords_pred=new.copy(), predict_var=True, predict_response=True)
        return found["mu"], np.sqrt(found["var"])

    return predict, None


LIBRARIES = {
    "tprd": tprd,
    "auto": auto,
    "scikit-learn": scikit_learn,
    "GPy": gpy,
    "GPyTorch": gpytorch,
    "BoTorch": botorch,
    "GPBoost": gpboost,
}
