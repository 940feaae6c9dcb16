"""The layers, and what importing costs."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import reducts

ROOT = Path(reducts.__file__).parent
LAYERS = [
    "_backend",
    "_encoding",
    "_kernels",
    "_measures",
    "_table",
    "_search",
    "_methods",
    "_interfaces",
]
ARRAY_LIBRARIES = {"numpy", "torch", "cupy", "array_api_compat"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.parents[node.level - 1] if node.level else ROOT
            inside = package.relative_to(ROOT).parts
            yield inside[0] if inside else (node.module or "reducts").partition(".")[0]


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_point_down(layer):
    forbidden = {"reducts", *LAYERS[LAYERS.index(layer) + 1 :]}
    forbidden |= set() if layer == "_backend" else ARRAY_LIBRARIES
    for path in (ROOT / layer).rglob("*.py"):
        assert not forbidden.intersection(imports(path)), path


def test_importing_and_reducing_load_nothing_heavy():
    heavy = {"torch", "cupy", "pandas", "polars", "sklearn", "scipy", "narwhals", "dask", "tqdm"}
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
        if "_backend" not in path.parts and path.name != "views.py":
            assert not re.search(r"\bchoose\(", path.read_text(encoding="utf-8")), path
