"""Measures on blocks of rows that agree, and their kernels."""
