"""python -m benchmarks [NAME...] --data DIR [--quick]: run the named benchmarks, or all of them."""

import argparse
import ast
import importlib
import os
import platform
import sys
import time
import traceback
from pathlib import Path


def titles() -> dict[str, str]:
    """Of the modules here that have a `run` function. They are read, not imported: some are slow to load."""
    found = {}
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        module = ast.parse(path.read_bytes())
        if any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in module.body):
            found[path.stem] = (ast.get_docstring(module) or "").partition("\n")[0]
    return found


def main() -> None:
    known = titles()
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        epilog="benchmarks:\n" + "\n".join(f"  {name:12}{title}" for name, title in known.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="all of them, if none is named")
    parser.add_argument("--data", type=Path, required=True, help="the folder of real data sets")
    parser.add_argument("--quick", action="store_true", help="smaller runs, the same for both sides")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}; there are {', '.join(known)}")

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    failed = []
    for name in options.names or known:
        print(f"\n## {name}: {known[name]}", flush=True)
        started = time.monotonic()
        try:
            importlib.import_module(f"benchmarks.{name}").run(options.data.resolve(), options.quick)
        except Exception:  # A long session should not lose the rest to one failure.
            traceback.print_exc()
            failed.append(name)
        print(f"\n{name} took {time.monotonic() - started:.0f} s", flush=True)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
