import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import models
from models import precompiled

PROGRAM = """
from models.precompiled import use_precompiled
use_precompiled()
from models.user import double
for number in {numbers}:
    double(number)
print(len(double.stats.cache_hits), len(double.stats.cache_misses))
"""


def test_precompiled_kernels_are_used_and_never_written_to(tmp_path):
    if not (targets := precompiled.runnable_targets()):
        pytest.skip("nothing is precompiled for this CPU")
    (package := tmp_path / "models").mkdir()
    for name in ("__init__.py", "arrays.py", "kernel_cache.py", "precompiled.py"):
        shutil.copy(Path(models.__file__).with_name(name), package)
    (package / "user.py").write_text(
        "from models.arrays import kernel\n@kernel\ndef double(x): return 2 * x\n"
    )

    def hits_and_misses(numbers, env):
        command = [sys.executable, "-B", "-c", PROGRAM.format(numbers=numbers)]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True).split()

    built = package / "compiled" / targets[-1]
    assert hits_and_misses([1], precompiled.numba_environment(targets[-1], built)) == ["0", "1"]
    files = set(built.rglob("*"))
    assert hits_and_misses([1, 1.5], {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}) == ["1", "1"]
    assert set(built.rglob("*")) == files


@pytest.mark.parametrize(
    ("runnable", "chosen"), [(["wide", "narrow"], "wide"), (["widest", "narrow"], "narrow"), ([], None)]
)
def test_the_fastest_target_that_was_built_and_can_run_is_chosen(tmp_path, monkeypatch, runnable, chosen):
    for target in ("wide", "narrow"):
        (tmp_path / "built" / target).mkdir(parents=True)
    monkeypatch.setattr(precompiled, "PRECOMPILED", tmp_path / "built")
    monkeypatch.setattr(precompiled, "runnable_targets", lambda: runnable)
    monkeypatch.setattr(os, "environ", environment := {"NUMBA_CACHE_DIR": str(tmp_path / "cache")})
    precompiled.use_precompiled()
    assert environment.get("NUMBA_CPU_NAME") == chosen
