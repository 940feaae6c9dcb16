"""The layer that hides which array library and which device a computation uses.

It is the only layer that names CuPy, Torch or Numba. NumPy is imported openly elsewhere, for work
on the host. These words are used throughout:

backend
    An array library with a device, held in a `Backend`. Functions take it as `on`.
host
    The CPU and its memory, as opposed to a GPU.
tile
    A piece of work that is small enough for its temporary arrays to fit a fixed budget. As a
    number, ``on.tile`` is that budget, in elements.
primitive
    An array operation that the array API standard lacks or makes slow, written for each library.
"""
