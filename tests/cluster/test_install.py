"""Installed away from the checkout, the product still has all its files. Run by `make install-test`."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYTHONS = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(20)))
PLATFORMS = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin")


@pytest.fixture
def run(long, program, tmp_path):
    if not long:
        pytest.skip("takes minutes: run `make install-test`")
    program("uv")
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "NUMBA_CACHE_DIR")}

    def run(*command, **more):
        options = {"cwd": tmp_path, "env": env | more, "stdout": subprocess.PIPE, "text": True}
        return subprocess.run(command, check=True, **options).stdout

    return run


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demos_run(source, run, tmp_path):
    """From the wheel on the newest Python and libraries, and from git on the oldest of both."""
    requirement, python = f"git+{ROOT.as_uri()}", PYTHONS[0]
    if source == "wheel":
        run("uv", "build", "--wheel", "--out-dir", tmp_path, ROOT)
        (requirement,), python = tmp_path.glob("*.whl"), PYTHONS[-1]
    run("uv", "venv", "--python", python, "venv")
    install = ("uv", "pip", "install", "--python", "venv/bin/python")
    if source == "git":
        run(*install, "--resolution=lowest-direct", "--only-binary=:all:", "-r", ROOT / "pyproject.toml")
    run(*install, requirement)
    for command in (["--help"], ["train", "--help"]):
        assert "Usage" in run("venv/bin/tickerfeed", *command)
    for options in ([], ["--kafka"]):
        assert "Simulated" in run("venv/bin/tickerfeed", "demo", *options)
    # Every module, since the demos do not use every library.
    run("venv/bin/python", "-c", IMPORT_EVERYTHING)


IMPORT_EVERYTHING = """
import importlib, pkgutil
for name in ("models", "streams", "batch", "tickerfeed"):
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
"""


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("python", PYTHONS)
def test_no_dependency_needs_a_compiler(python, platform, run):
    options = [
        "--quiet",
        "--only-binary=:all:",
        f"--python-version={python}",
        f"--python-platform={platform}",
    ]
    if platform.startswith("aarch64-manylinux"):
        options.append("--no-binary=faust-streaming")  # It has no wheel there, and its C is optional.
    resolved = run("uv", "pip", "compile", *options, ROOT / "pyproject.toml", MACOSX_DEPLOYMENT_TARGET="14")
    assert "gensim==" in resolved


def test_make_passes_over_a_python_that_is_too_new(program, tmp_path):
    """`python3` is this Python, but says that it is 3.99. So does the environment that is already there."""
    tools, venv = tmp_path / "tools", tmp_path / "venv"
    liar = "import sys; sys.version_info = (3, 99, 0); sys.argv = sys.argv[2:]; exec(sys.argv[0])"
    for path in (tools / "python3", venv / "bin" / "python"):
        path.parent.mkdir(parents=True)
        path.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{liar}" "$@"\n')
        path.chmod(0o755)
    (venv / "pyvenv.cfg").touch()
    (tools / f"python3.{sys.version_info.minor}").symlink_to(sys.executable)
    (tools / "uv").symlink_to(program("uv"))
    script, env = ROOT / ".ci" / "make-venv", {"PATH": f"{tools}:{os.defpath}"}
    refused = subprocess.run(["sh", script, venv, "python3"], env=env, capture_output=True, text=True)
    assert refused.returncode == 1 and " ".join(reversed(PYTHONS)) in refused.stderr
    subprocess.run(["sh", script, venv], env=env, check=True)
    version = subprocess.check_output(
        [venv / "bin" / "python", "-c", "import sys; print(sys.version_info[1])"]
    )
    assert f"3.{int(version)}" in PYTHONS
