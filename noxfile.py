"""Plain `nox` runs what CI runs, in the current environment, which needs the `dev` extra."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

import nox

ROOT = Path(__file__).parent
CPU_BACKENDS = ["numpy", "torch", "torch-portable", "strict"]
GPU_BACKENDS = ["cupy", "torch-cuda"]
PYTEST = ["-m", "pytest", "-q", "-n", "2", "--dist", "loadgroup"]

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


@nox.session
def lint(session):
    run(session, "-m", "ruff", "check", ".")
    run(session, "-m", "ruff", "format", "--check", ".")


@nox.session
def types(session):
    run(session, "-m", "mypy")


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
    if (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("g++"):
        session.skip("hostcuda needs g++ and x86-64 Linux")
    launcher = str(ROOT / "tests" / "hostcuda" / "run")
    chosen = "--backends", "cupy", "-m", "per_backend", *session.posargs
    session.run(launcher, sys.executable, *PYTEST, *chosen, env={"PYTHON": sys.executable})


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
