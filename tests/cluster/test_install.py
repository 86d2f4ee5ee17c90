"""Installed away from the checkout, the product still has all its files. Run by `make install-test`."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demos_run(source, long, program, tmp_path):
    if not long:
        pytest.skip("takes minutes: run `make install-test`")

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    uv, requirement = program("uv"), f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(uv, "build", "--wheel", "--out-dir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    run(uv, "venv", "--python", sys.executable, "venv")
    run(uv, "pip", "install", "--python", "venv/bin/python", requirement)
    for options in ([], ["--kafka"]):
        assert "Simulated" in run("venv/bin/tickerfeed", "demo", *options)
