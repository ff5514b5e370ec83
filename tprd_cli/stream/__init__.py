"""Regression on data that arrive in batches."""
