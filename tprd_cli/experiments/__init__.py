"""Protocols, grids of fits, published values and claims."""
