"""Measures of raw measurements, which follow from each row's distance to its nearest rival."""
