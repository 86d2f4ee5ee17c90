"""The pages that list settings and metrics say what the code does."""

import re
from dataclasses import is_dataclass
from functools import reduce
from pathlib import Path

from prometheus_client import REGISTRY

import streams.worker  # noqa: F401  It fills the registry.
from batch.metrics import Metrics
from tickerfeed.settings import Settings
from tickerfeed.settings_reader import setting_kinds

DOCS = Path(__file__).parents[2] / "docs"


def spelt(default):
    if isinstance(default, bool):
        return str(default).lower()
    return f"{default:.10g}" if isinstance(default, int | float) else str(default or "")


def test_every_setting_is_listed_with_its_default():
    listed = {}
    for section in (DOCS / "reference/configuration.md").read_text().split("\n## ")[1:]:
        table = tuple(re.findall(r"^`\[(\w+)\]`", section))
        for names, default in re.findall(r"^\| (`.*?) \| ?(.*?) ?\|", section, re.M):
            for name in re.findall(r"\w+", names):
                listed[*table, name] = name if default == "the same" else default.strip("`")
    keys = [key for key, kind in setting_kinds(Settings) if not is_dataclass(kind)]
    assert listed == {key: spelt(reduce(getattr, key, Settings())) for key in keys}


def test_every_metric_is_listed():
    page = (DOCS / "reference/metrics.md").read_text()
    cells = " ".join(re.findall(r"^\| (`.*?) \|", page, re.M))
    listed = {f"tickerfeed_{name.removesuffix('_total')}" for name in re.findall(r"`(\w+)[`{]", cells)}
    families = [*REGISTRY.collect(), *Metrics().registry.collect()]
    assert listed == {family.name for family in families if family.name.startswith("tickerfeed_")}
