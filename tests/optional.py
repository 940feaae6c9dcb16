"""Packages that the tests can do without, so that a machine with a GPU needs only pytest.

A test that reaches an absent one is skipped under that package's name; see `conftest.py`. A module
that also holds tests of the backends takes its packages from here, so that only the tests that use
them are skipped.
"""

import importlib

OPTIONAL = {
    "array_api_strict",
    "chardet",
    "dask",
    "distributed",
    "docstring_parser",
    "duckdb",
    "matplotlib",
    "numba",
    "pandas",
    "polars",
    "psutil",
    "pyarrow",
    "python_calamine",
    "scikit_posthocs",
    "scipy",
    "sklearn",
    "sqlglot",
    "torch",
    "xlsxwriter",
}


class ImportedOnUse:
    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        # pytest looks for its private markers on every global of a test module.
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(importlib.import_module(self._module), name)


def absent_package(error):
    """The optional package whose absence caused an error, or None."""
    while error is not None:
        package = (getattr(error, "name", None) or "").partition(".")[0]
        if isinstance(error, ModuleNotFoundError) and package in OPTIONAL:
            return package
        error = error.__cause__
    return None


pa = ImportedOnUse("pyarrow")
pd = ImportedOnUse("pandas")
pl = ImportedOnUse("polars")
strict = ImportedOnUse("array_api_strict")
torch = ImportedOnUse("torch")
