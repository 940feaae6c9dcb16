"""Encoding any input as a `Table`, and grouping its rows into blocks that agree.

A table is encoded once, as small integers, and every method works on those. The modules of this
package share these words:

level
    One of a column's distinct values. Levels are sorted, or follow an order that was declared.
rank
    The index of a level among the levels of its column, from 0.
gap
    A missing value. It is not a level.
code
    The integer that is stored for a cell: its rank, or for a gap the number of levels. Once a
    column is cut into bins, the bins take the place of the levels.
position
    The index of a column in the input, counting all columns. A decision that is passed separately
    comes last. Variables called `at` usually hold positions.
attribute
    A column that methods may choose: not the decision, not ignored and not an identifier. Inside
    the library it is given by its index among the attributes. Users see positions and names.
measurement
    An attribute of numbers or times that is cut into bins for the nominal methods, which only ask
    whether two values are equal.
label
    The class of a row, as the rank of its decision.
weight
    How much a row counts for, which is 1 in a plain table. `cases.py` has the details.

A parameter called `on` is the backend to compute with. The *host* is NumPy in main memory, as
opposed to a device such as a GPU.

To follow an input on its way, start at `encode` in `encoded.py`.
"""
