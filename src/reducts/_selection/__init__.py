"""Choosing the columns that predict the classes better than chance would.

`select` is the entry point. `start` merges copies and has `coarse` reduce each column to a few
values, `forward` searches, and `findings` reports. The search keeps the rows in `strata`, and in
each of its `rounds` it applies the tests in `statistics` to every column. `dependence` corrects
those for groups of rows, and `pairs` tests two columns at a time.
"""
