"""Columns become arrays, and models become files."""
