"""Gaussian and Student-t process regression for tables."""

__version__ = "0.1.0"
