"""All Dask code. `routing` is the one place that asks whether there is a cluster."""
