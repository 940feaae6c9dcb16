"""The layers, and what importing costs."""

import ast
import graphlib
import inspect
import pickle
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from typing import get_args

import pytest

import reducts
from reducts._methods.catalogue import CATALOGUE, METHOD_OPTIONS, MethodName
from reducts._methods.measures import MEASURE_OPTIONS, MEASURES, MeasureName

ROOT = Path(reducts.__file__).parent
LAYERS = [
    {"_backend"},
    {"_table"},
    {"_files", "_search"},
    {"_nominal", "_ordered", "_similarity"},
    {"_selection"},
    {"_models"},
    {"_methods", "_cluster"},
    {"_report", "_sklearn"},
    {"_studies", "_cli", "_interfaces"},
]
"""From the bottom up. A folder imports only itself and the layers below its own."""
CALLS_UPWARD = {
    "_table/placement.py": {"_cluster"},
    "_files/formats.py": {"_cluster"},
    "_table/shown.py": {"_report"},
    "_table/table.py": {"_files", "_selection"},
    "_search/result.py": {"_report"},
}
"""The exceptions. Each is imported inside the function that needs it."""
KERNELS = [
    *("_table/partition.py", "_table/runs.py", "_table/cuts/histograms.py", "_search/pairs.py"),
    *("_nominal/counting.py", "_nominal/conflicts.py", "_nominal/discernibility.py"),
    *("_ordered/dominance.py", "_ordered/bitsets.py", "_ordered/witnesses.py"),
    *("_similarity/sweep.py", "_similarity/pairs.py", "_similarity/lines.py"),
]
"""These run wholly on the device. Elsewhere NumPy is used openly, for small results on the host."""
MODULES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in ROOT.rglob("*.py")}


def imports(path, *, on_loading=False):
    """Libraries by name and our modules by path: anywhere in the file, or only at its top level."""
    for node in MODULES[path].body if on_loading else ast.walk(MODULES[path]):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                places = base / f"{alias.name}.py", base.with_suffix(".py"), base / "__init__.py"
                yield next(place for place in places if place in MODULES)


def folders(imported):
    return {it if isinstance(it, str) else it.relative_to(ROOT).parts[0] for it in imported}


def test_every_folder_is_in_a_layer():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set().union(*LAYERS)


@pytest.mark.parametrize("folder", sorted(set().union(*LAYERS)))
def test_imports_point_down(folder):
    height = next(height for height, layer in enumerate(LAYERS) if folder in layer)
    forbidden = {"reducts", "__init__.py"}.union(*LAYERS[height:]) - {folder}
    for path in (ROOT / folder).rglob("*.py"):
        excepted = CALLS_UPWARD.get(path.relative_to(ROOT).as_posix(), set())
        assert forbidden & folders(imports(path)) == excepted, path
        assert not forbidden & folders(imports(path, on_loading=True)), path


def test_only_the_backend_names_torch_cupy_or_numba():
    for path in MODULES:
        if "_backend" not in path.parts:
            assert not {"torch", "cupy", "numba", "array_api_compat"} & folders(imports(path)), path


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels_use_only_the_array_api(kernel):
    assert "numpy" not in imports(ROOT / kernel)


def test_no_import_cycle():
    graph = {path: set(imports(path, on_loading=True)) for path in MODULES}
    assert set(graphlib.TopologicalSorter(graph).static_order()) >= set(MODULES)


def test_each_methods_record_lists_what_its_function_takes():
    for name, method in CATALOGUE.items():
        parameters = inspect.signature(method.run).parameters.values()
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters):
            taken = {parameter.name for parameter in parameters} - {"X", "y", "backend", "device"}
            assert {option.name for option in method.options} == taken, name


def test_every_option_reaches_the_selector_and_a_measures_its_result():
    parameters = reducts.ReductSelector().get_params()
    assert {option.name for option in METHOD_OPTIONS} - parameters.keys() == {"client"}
    assert {it.name for it in MEASURE_OPTIONS} <= {it.name for it in fields(reducts.Reduct)}


def test_no_code_compares_a_measures_name():
    for path, module in MODULES.items():
        for node in ast.walk(module):
            if isinstance(node, ast.Compare) and path.name != "commands.py":
                words = {part.value for part in ast.walk(node) if isinstance(part, ast.Constant)}
                assert not words & set(MEASURES), f"{path}:{node.lineno}"


def test_the_literal_names_are_the_real_ones():
    assert get_args(MeasureName) == tuple(MEASURES) == tuple(m.name for m in MEASURES.values())
    assert get_args(MethodName) == reducts.METHODS


def test_pickles_name_public_paths_only():
    X, y = reducts.datasets.make_ordered(30, 3, noise=0.3)
    results = [
        reducts.ReductSelector("drsa").fit(X, y),
        reducts.verify(X, y),
        reducts.conflict_report(X, y),
        reducts.approximations(X, y),
        reducts.discernibility_hash(X, y),
    ]
    stored = pickle.dumps(results)
    assert b"reducts._" not in stored
    assert pickle.loads(stored)[1:3] == results[1:3]


def test_the_source_of_every_public_class_can_be_found():
    for public in (getattr(reducts, name) for name in dir(reducts)):
        if isinstance(public, type):
            assert f"class {public.__name__}" in inspect.getsource(public)


def test_importing_and_reducing_load_nothing_heavy():
    heavy = {
        "torch",
        "cupy",
        "pandas",
        "polars",
        "sklearn",
        "scipy",
        "narwhals",
        "dask",
        "tqdm",
        "numba",
    }
    script = (
        "import sys, reducts; reducts.fsdh([[0], [1]], [0, 1]); "
        f"print(sorted({heavy} & set(sys.modules)))"
    )
    output = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert output.stdout.strip() == "[]"


def test_only_the_backend_layer_opens_a_device_without_going_there():
    for path in ROOT.rglob("*.py"):
        if not {"_backend", "_cluster", "placement.py"} & set(path.parts):
            assert not re.search(r"\bchoose\(", path.read_text(encoding="utf-8")), path
