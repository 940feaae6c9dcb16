"""The code that runs on a Dask cluster. The rest of the library uses `plug_in.py` for a table,
`folders.py` to read one, and `scoring.py` to apply a model.

Work is spread in one of two ways. The nominal measures and `select` cut the table into *shards*,
runs of rows that stay on the workers. The other measures copy the table to each worker and spread
their *tiles*, the independent pieces into which they cut a computation.
"""
