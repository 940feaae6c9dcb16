"""Measures on which rows dominate which, and their kernels."""
