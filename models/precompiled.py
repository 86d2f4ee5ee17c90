"""Kernels that were compiled when the package was installed, for whole families of CPUs.

numba keys its cache by the CPU's name and features, so a cache that is made for one machine is of no use on
the next. These are made for a level of the architecture, and a process that uses them names that level.
"""

import os
import platform
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

PRECOMPILED = Path(__file__).with_name("compiled")  # A folder for each target.

_V2 = {"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"}
_V3 = _V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
_V4 = _V3 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
# LLVM's name for each target, and the features that it needs. The widest vectors come first.
_TARGETS: dict[str, dict[str, set[str]]] = {
    "x86_64": {"x86-64-v4": _V4, "x86-64-v3": _V3},
    "aarch64": {"generic": set()},  # NEON is part of the architecture.
}


def runnable_targets() -> list[str]:
    """Those that this CPU can run, fastest first."""
    from llvmlite.binding import get_host_cpu_features

    targets = _TARGETS.get(platform.machine(), {})
    return [name for name, needs in targets.items() if all(map(get_host_cpu_features().get, needs))]


def numba_environment(target: str, cache: Path) -> dict[str, str]:
    return {"NUMBA_CPU_NAME": target, "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(cache)}


def use_precompiled() -> None:
    """To be called before numba is imported. It does nothing if no target suits, or the user chose a CPU.

    The kernels are copied, because numba writes to its cache whenever it compiles one that is not there.
    """
    if not PRECOMPILED.is_dir() or {"NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES"} & os.environ.keys():
        return
    if target := next((name for name in runnable_targets() if (PRECOMPILED / name).is_dir()), None):
        cache = Path(os.environ.get("NUMBA_CACHE_DIR") or Path.home() / ".cache" / "numba", target)
        cache.mkdir(parents=True, exist_ok=True)
        for folder in (PRECOMPILED / target).iterdir():
            if not (cache / folder.name).exists():
                _copy(folder, cache / folder.name)
        os.environ.update(numba_environment(target, cache))


def _copy(source: Path, target: Path) -> None:
    """Whole or not at all, and writable."""
    with TemporaryDirectory(dir=target.parent) as scratch:
        (draft := Path(scratch, target.name)).mkdir()
        for file in source.iterdir():
            shutil.copyfile(file, draft / file.name)
        with suppress(OSError):  # Another worker was first.
            draft.rename(target)
