"""Splits, scores, and the grid that runs many fits."""
