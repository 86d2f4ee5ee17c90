"""Where numba keeps a compiled kernel, and when that copy is out of date.

numba notices a change in a kernel's own file only, but a kernel has the kernels and constants that it
imports compiled in. So the cache is named for all those sources, wherever the package is installed.
"""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from ((?:models|streams)[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)


class SourceLocator:
    """A cache locator, as numba's CACHE_LOCATOR_CLASSES takes them."""

    def __init__(self, function: Callable[..., Any], file: Path) -> None:
        self._line, self._digest = function.__code__.co_firstlineno, _digest(file)
        self._folder = Path(os.environ.get("NUMBA_CACHE_DIR") or _ROOT / "models" / "__pycache__")

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self | None:
        """None leaves it to numba's own locators: another package's function, or a read-only install."""
        if not function.__module__.startswith(("models.", "streams.")):
            return None
        locator = cls(function, Path(file))
        try:
            locator.ensure_cache_path()
        except OSError:
            return None
        return locator

    def get_cache_path(self) -> str:
        return str(self._folder / self._digest)

    def ensure_cache_path(self) -> None:
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return self._digest

    def get_disambiguator(self) -> str:
        return str(self._line)


@cache
def _digest(file: Path) -> str:
    sources, waiting = {file}, [file]
    while waiting:
        imported = _imports(waiting.pop()) - sources
        sources |= imported
        # A module that does not use numpy defines no kernel or dtype, so its imports do not matter.
        waiting += [path for path in imported if "numpy" in _text(path)]
    return xxh3_64_hexdigest("".join([file.name, *map(_text, sorted(sources))]).encode())


@cache
def _imports(file: Path) -> frozenset[Path]:
    modules = [
        f"{module}{suffix}".replace(".", "/")
        for module, wrapped, names in _IMPORT.findall(_text(file))
        for suffix in ("", *(f".{name}" for name in re.findall(r"\w+", wrapped or names)))
    ]
    return frozenset(path for module in modules if (path := _ROOT / f"{module}.py").is_file())


@cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")
