"""Plain `nox` runs what CI runs, in the current environment, which needs the `dev` extra."""

import platform
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import nox

ROOT = Path(__file__).parent
CPU_BACKENDS = ["numpy", "numba", "torch", "torch-portable", "strict"]
GPU_BACKENDS = ["cupy", "torch-cuda"]
PYTEST = ["-m", "pytest", "-q", "-n", "2", "--dist", "loadgroup", "--all-packages"]
HOSTCUDA = ROOT / "tests" / "hostcuda"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]

nox.options.default_venv_backend = "none"


def has_gpu():
    query = shutil.which("nvidia-smi")
    return bool(query) and subprocess.run([query, "-L"], capture_output=True).returncode == 0


def run(session, *command, **options):
    session.run(sys.executable, *command, **options)


def environment(session, name, *requirements):
    """A fresh virtual environment's folder of programs."""
    folder = ROOT / ".nox" / name
    run(session, "-m", "venv", "--clear", str(folder))
    programs = folder / ("Scripts" if sys.platform == "win32" else "bin")
    session.run(str(programs / "pip"), "install", "-q", *requirements)
    return programs


def on_hostcuda(session, python, *command, **variables):
    if (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("g++"):
        session.skip("hostcuda needs g++ and x86-64 Linux")
    variables["PYTHON"] = str(python)
    session.run(str(HOSTCUDA / "run"), str(python), *command, env=variables)


@nox.session
def lint(session):
    run(session, "-m", "ruff", "check", ".")
    run(session, "-m", "ruff", "format", "--check", ".")


@nox.session
def types(session):
    run(session, "-m", "mypy")


@nox.session
def docs(session):
    """The site, in build/docs. Any warning fails it, such as one for a broken link."""
    site = ROOT / "build" / "docs"
    shutil.rmtree(site, ignore_errors=True)
    options = "--quiet", "--fail-on-warning", "--conf-dir", str(ROOT / "docs")
    run(session, "-m", "sphinx", *options, str(ROOT), str(site), *session.posargs)


@nox.session
@nox.parametrize("backend", [nox.param(name, id=name) for name in CPU_BACKENDS + GPU_BACKENDS])
def tests(session, backend):
    """One backend's tests; NumPy's session also has those that take no backend."""
    if backend in GPU_BACKENDS and not has_gpu():
        if any(backend in argument for argument in sys.argv):
            session.error(f"{backend} was asked for, but there is no GPU")
        session.skip("no GPU")
    chosen = "not identical" if backend == "numpy" else "per_backend and not identical"
    run(session, *PYTEST, "--backends", backend, "-m", chosen, *session.posargs)


@nox.session
def identical(session):
    """Every public result, on every backend that can run here."""
    run(session, *PYTEST, "-m", "identical", *session.posargs)


@nox.session
def hostcuda(session):
    """CuPy's tests and its comparison with NumPy, with its kernels compiled for the CPU."""
    chosen = "--backends", "cupy", "-m", "per_backend", *session.posargs
    on_hostcuda(session, sys.executable, *PYTEST, *chosen)


@nox.session
def rehearsal(session):
    """The GPU command as a borrowed machine runs it: one device, pytest, and nothing optional.

    Arguments after -- replace the usual ones, which keep it short.
    """
    python = environment(session, "rehearsal", *PROJECT["dependencies"], "pytest") / "python"
    results = ROOT / ".nox" / "gpu-results"
    shutil.rmtree(results, ignore_errors=True)
    some_tests = "-k 'anywhere or test_encoder or everything-generated-None'"
    arguments = session.posargs or ["--scale", "0.0001", "--pytest", some_tests]
    command = "-m", "benchmarks.gpu", "--out", str(results), *arguments
    on_hostcuda(session, python, *command, HOSTCUDA_DEVICES="1")
    session.run(str(python), "-m", "benchmarks.gpu.page", str(results))


@nox.session(default=False)
def nvrtc(session):
    """Every CuPy kernel of ours that the tests use, compiled by the real NVRTC for an H100."""
    sources = ROOT / ".nox" / "kernels"
    shutil.rmtree(sources, ignore_errors=True)
    tests = *PYTEST, "--backends", "cupy", "-m", "per_backend"
    on_hostcuda(session, sys.executable, *tests, HOSTCUDA_SOURCES=str(sources))
    toolkit = "cupy-cuda13x==14.3.0", "cuda-toolkit[nvrtc,cudart,cccl]==13.0.*"
    python = environment(session, "nvrtc", *toolkit) / "python"
    session.run(str(python), str(HOSTCUDA / "nvrtc.py"), str(sources), *session.posargs)


@nox.session(default=False)
def lowest(session):
    """The tests on the lowest declared version of each dependency. Torch stays as pinned."""
    extras = PROJECT["optional-dependencies"]
    declared = [*PROJECT["dependencies"], *(it for name in extras for it in extras[name])]
    floors = [re.sub(r"\[.*\]", "", it).replace(">=", "==") for it in declared if ">=" in it]
    constraints = ROOT / ".nox" / "lowest.txt"
    constraints.parent.mkdir(exist_ok=True)
    constraints.write_text("\n".join(it for it in floors if not it.startswith("torch")))
    python = environment(session, "lowest", "-c", str(constraints), ".[test]") / "python"
    # Without this, scikit-learn 1.6 cannot import its own estimator checks.
    variables = {"SCIPY_ARRAY_API": "1"}
    tests = *PYTEST, "--backends", "numpy,numba,torch,strict", *session.posargs
    session.run(str(python), *tests, env=variables)


@nox.session
def package(session):
    """The demo outside the checkout, from a wheel and from a git URL, without any extra."""
    wheels = ROOT / ".nox" / "wheels"
    shutil.rmtree(wheels, ignore_errors=True)
    run(session, "-m", "build", "--outdir", str(wheels), silent=True)
    sources = [str(next(wheels.glob("*.whl")))]
    sources += [f"git+{ROOT.as_uri()}"] if (ROOT / ".git").exists() else []
    for source in sources:
        programs = environment(session, "package", source)
        with session.chdir(programs):
            session.run(str(programs / "reducts"), "demo", silent=True)


@nox.session(default=False)
def benchmarks(session):
    """Time the library beside its peers. Arguments after -- go to `python -m benchmarks`."""
    programs = environment(session, "scikit-rough", "scikit-rough", "scikit-learn<1.7")
    fuzzy = environment(session, "frlearn", "fuzzy-rough-learn")
    peers = "--scikit-rough", str(programs / "python"), "--frlearn", str(fuzzy / "python")
    run(session, "-m", "compileall", "-q", "src")
    run(session, "-m", "benchmarks", *peers, *session.posargs)
