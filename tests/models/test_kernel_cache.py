import shutil
import subprocess
import sys
from pathlib import Path

import models


def test_a_kernel_is_compiled_again_when_a_constant_that_it_imports_changes(tmp_path):
    package = tmp_path / "models"
    package.mkdir()
    for name in ("__init__.py", "arrays.py", "kernel_cache.py"):
        shutil.copy(Path(models.__file__).with_name(name), package)
    (package / "user.py").write_text(
        "from models.arrays import kernel\nfrom models.limits import LIMIT\n"
        "@kernel\ndef limit():\n    return LIMIT\n"
    )
    program = "from models.user import limit; print(limit(), sum(limit.stats.cache_hits.values()))"

    def value_and_cache_hits(limit):
        (package / "limits.py").write_text(f"LIMIT = {limit}\n")
        options = {"cwd": tmp_path, "env": {}, "text": True}
        return subprocess.check_output([sys.executable, "-B", "-c", program], **options).split()

    assert [value_and_cache_hits(limit) for limit in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
