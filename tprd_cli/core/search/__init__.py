"""The search for hyperparameters: starts, a prior and a table of stages."""
