"""Solvers: from a kernel, noise and data to q = y'Σ⁻¹y, ln|Σ| and predictions."""
