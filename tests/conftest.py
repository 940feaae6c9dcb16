"""Backends are chosen with ``--backends``; one that is asked for and absent is an error."""

import gzip
import importlib
import json
import os
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import array_api_compat
import numpy as np
import pytest
from optional import absent_package, pd

import reducts
from reducts._backend import choice
from reducts._backend.base import to_host

# "numba" is NumPy with the compiled loops at every size, and "numpy" is always without them.
# "torch-portable" keeps CPU tensors off the NumPy routes, so it runs the code that CUDA runs.
CPU_BACKENDS = ["numpy", "numba", "torch", "torch-portable", "strict"]
GPU_BACKENDS = ["cupy", "torch-cuda"]
DATA = Path(os.environ.get("REDUCTS_DATA", Path(__file__).parents[2] / "shared" / "data"))
# Numba checks no index unless told to, and its cache would not tell such loops from the real ones.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(
    Path(__file__).parents[1]
    / ".pytest_cache"
    / "numba"
    / os.environ.get("PYTEST_XDIST_WORKER", "main")
)


def pytest_addoption(parser):
    known = ",".join(CPU_BACKENDS + GPU_BACKENDS)
    parser.addoption("--backends", help=f"some of {known}; by default all that can run here")
    parser.addoption(
        "--all-packages", action="store_true", help="an absent optional package is a failure"
    )


def skip_if_a_package_is_absent(config, error):
    if (package := absent_package(error)) and not config.getoption("--all-packages"):
        pytest.skip(f"needs {package}", allow_module_level=True)


class ModuleThatMaySkip(pytest.Module):
    def collect(self):
        try:
            return super().collect()
        except self.CollectError as error:
            skip_if_a_package_is_absent(self.config, error)
            raise


def pytest_pycollect_makemodule(module_path, parent):
    return ModuleThatMaySkip.from_parent(parent, path=module_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        return (yield)
    except ImportError as error:
        skip_if_a_package_is_absent(item.config, error)
        raise


pytest_runtest_setup = pytest_runtest_call


def pytest_generate_tests(metafunc):
    if "on" in metafunc.fixturenames:
        asked = metafunc.config.getoption("--backends")
        names = asked.split(",") if asked else CPU_BACKENDS + GPU_BACKENDS
        backends = [pytest.param(name, marks=pytest.mark.per_backend) for name in names]
        metafunc.parametrize("on", backends, indirect=True)


@dataclass(frozen=True)
class Target:
    name: str
    options: dict

    @property
    def backend(self):
        return choice.choose(self.options["backend"], self.options.get("device"))

    @property
    def is_emulated(self):
        return self.name == "torch-portable" or (self.name == "cupy" and "hostcuda" in sys.modules)

    def array(self, values):
        return self.backend.adopt(np.asarray(values))

    def host(self, array, dtype=None):
        """The values of a result, which must not have left the backend or the device."""
        assert choice.choose(None, near=array).place == self.backend.place
        assert array_api_compat.array_namespace(array).isdtype(
            array.dtype, getattr(self.backend.xp, dtype or "int64")
        )
        return to_host(array)

    def skip_if_slow(self):
        if self.name == "strict":
            pytest.skip("too large for array-api-strict")


@cache
def open_backend(name):
    if name == "strict":
        strict = importlib.import_module("array_api_strict")
        return Target(name, {"backend": strict, "device": strict.Device("device1")})
    if name == "numba":
        importlib.import_module("numba")
        return Target(name, {"backend": "numpy", "device": None})
    library = name.partition("-")[0]
    device = "cuda" if name == "torch-cuda" else None
    try:
        choice.choose(library, device)
    except (ImportError, ValueError) as error:
        return error
    if library == "cupy":
        # The last device, which is not the current one, shows whatever forgets to go there.
        device = f"cuda:{importlib.import_module('cupy').cuda.runtime.getDeviceCount() - 1}"
    if library == "torch":
        importlib.import_module("torch").set_num_threads(1)
    return Target(name, {"backend": library, "device": device})


@pytest.fixture
def on(request):
    target = open_backend(request.param)
    if isinstance(target, Exception):
        if request.config.getoption("--backends"):
            pytest.fail(f"{request.param} was asked for, but cannot run: {target}")
        if request.param in GPU_BACKENDS:
            pytest.skip(f"no GPU for {request.param}")
        raise target
    with (
        choice.torch_as_on_cuda() if request.param == "torch-portable" else nullcontext(),
        reducts.settings(numba=request.param == "numba"),
    ):
        yield target


@pytest.fixture(autouse=True, scope="session")
def without_numba():
    with reducts.settings(numba=False):
        yield


@pytest.fixture
def cupy(request):
    """CuPy itself, with one device or more."""
    if "cupy" not in (request.config.getoption("--backends") or "cupy"):
        pytest.skip("cupy was not asked for")
    if isinstance(open_backend("cupy"), Exception):
        pytest.skip("no GPU for cupy")
    return importlib.import_module("cupy")


@pytest.fixture
def here(on):
    """The backend, for tests that call below the public functions."""
    with choice.computing(on.backend) as backend:
        yield backend


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("the public tables are absent: point REDUCTS_DATA at their folder")
    return DATA


@pytest.fixture
def expected(data):
    return json.loads((data.parent / "expected.json").read_text())


@pytest.fixture
def public(data):
    """Opens a public table through pandas, to test the reducers apart from the readers."""

    def load(name, **options):
        (path,) = data.glob(f"{name}.csv*")
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            frame = pd.read_csv(file, keep_default_na=False, na_values=[""])
        if (order := data / f"{name}.order.json").exists():
            options["order"] = json.loads(order.read_text())
        return reducts.Table(frame, target=frame.columns[-1], **options)

    return load
