"""What every benchmark measures, and the table it prints.

A benchmark is a module of this package with a function `run(data: Path, quick: bool) -> None`. The
first line of its docstring is its title.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


class Cost(NamedTuple):
    wall: float  # Seconds.
    cpu: float  # Seconds, over all threads and the child processes that have ended.
    peak_mb: float  # The most that the process has held since it started.


def measure(work: Callable[[], Result]) -> tuple[Result, Cost]:
    wall, cpu = time.perf_counter(), _cpu_seconds()
    result = work()
    return result, Cost(time.perf_counter() - wall, _cpu_seconds() - cpu, _peak_mb())


def isolated(function: Callable[..., Result], *arguments: object) -> Result:
    """Call a module-level function in a new process, so that the peak memory it measures is its own."""
    # A fork server is small. A child started straight from this process would inherit its peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, which reads well in a terminal too."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|", flush=True)


def print_ratios(title: str, costs: dict[str, Cost], **columns: dict[str, object]) -> None:
    """The first cost is ours, and the ratios are to it. Each keyword adds a column, by the same names."""
    ours = next(iter(costs.values()))
    header = ["", "wall s", "CPU s", "peak MB", "wall ratio", "CPU ratio"]
    rows = [
        [name, *cost, f"{cost.wall / ours.wall:.1f}×", f"{cost.cpu / ours.cpu:.1f}×"]
        + [column.get(name, "") for column in columns.values()]
        for name, cost in costs.items()
    ]
    print_table(title, header + [name.replace("_", " ") for name in columns], rows)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _peak_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
