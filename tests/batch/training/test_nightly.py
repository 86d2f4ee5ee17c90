import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import replace as replace_field

from batch.archive.archive import Archive
from batch.settings import BatchSettings
from batch.training import unknown_report
from batch.training.nightly import NightlyJob
from models.errors import InputError
from models.events.files import Events
from models.events.rules import rule_of
from models.events.types import Control, News
from models.graph.master import Fund, Master
from models.graph.prices import Prices
from models.news.linking.unknown import UnknownCompany
from models.registry.registry import Registry
from tests.harness import Site
from tickerfeed.sample import RELATIONS, SECURITIES


@pytest.fixture
def job(tmp_path, recipe):
    return NightlyJob(tmp_path, recipe, BatchSettings())


def test_the_first_model_needs_a_master_and_later_ones_inherit_it(job, master):
    with pytest.raises(InputError, match="--securities"):
        job.run()
    assert replace(job, master=master).run().promoted
    assert job.run().data.stocks == len(master.securities)


def test_funds_and_prices_stand_until_they_are_replaced(job, master):
    symbol = master.securities[0].symbol
    days, closes = np.datetime64("2024-01-01") + np.arange(2), np.array([[10], [11]], np.float32)
    funded = master.with_funds([Fund("XLK", "", {symbol: 0.13})])
    replace(job, master=funded, prices=Prices.from_closes(days, [symbol], closes)).run()
    replace(job, master=master).run()
    graph = Registry(job.home / "models").live().graph
    assert graph.master == funded and (graph.prices.days == days).all()
    assert (graph.prices.symbols, graph.prices.last_closes.tolist()) == ([symbol], [11])


def test_archived_text_is_linked_with_the_new_master(job, master):
    replace(job, master=master).run()
    Archive(job.home / "archive").append([News("n1", 1e9, "Quorvantis Holdings raises its forecast")], {})
    renamed = replace_field(master.securities[0], name="Quorvantis Holdings")
    registry = Registry(job.home / "models")
    # Only an article with an edge gets a learned vector.
    assert len(registry.load(job.run().version).space.article_keys) == 0
    replace(job, master=Master([renamed, *master.securities[1:]])).run()
    assert len(registry.live().space.article_keys) == 1


def test_files_obey_the_archives_rules(job, master, events):
    users = sorted({trade.user_id for trade in events.trades})[:3]
    rules = [rule_of(Control("erase", users[0], 2e9)), rule_of(Control("opt_out", users[1], 1.0))]
    Archive(job.home / "archive").append(rules, {})
    replace(job, master=master, events=Events(events.news, events.trades)).run()
    assert (Registry(job.home / "models").live().space.find_users(users) >= 0).tolist() == [
        False,
        False,
        True,
    ]


def test_the_report_holds_no_formula(tmp_path, linker, monkeypatch):
    found = [UnknownCompany("=1+1", 3, "@n1"), UnknownCompany('\t-宁德, "新"\x1b', 1, "n2")]
    monkeypatch.setattr(unknown_report, "unknown_companies", lambda *_: found)
    unknown_report.write_unknown_companies(tmp_path, linker, [])
    with (tmp_path / "unknown-companies.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1:] == [["'=1+1", "3", "'@n1"], ['\'-宁德, "新"', "1", "n2"]]


def test_the_commands_train_refuse_force_and_roll_back(tmp_path):
    site = Site(tmp_path, "127.0.0.1:1", "redis://127.0.0.1:1")  # These commands need no server.
    site.configure("[embedding]\ndim = 16\nwalks = 2\n")
    short = tmp_path / "short.csv"
    short.write_bytes(b"".join(SECURITIES.read_bytes().splitlines(keepends=True)[:30]))

    first = json.loads(site.run("train", "--securities", SECURITIES, "--relations", RELATIONS).stdout)
    refusal = site.run("train", "--securities", short, status=3)
    assert first.keys() == {"version", "promoted", "reason"}
    assert json.loads(refusal.stdout)["promoted"] is False
    assert "the master lost" in refusal.stderr
    site.run("train", "--securities", short, "--force")
    assert json.loads(site.run("models", "rollback").stdout) == {"version": first["version"]}
    statuses = [line.split()[1] for line in site.run("models", "list").stdout.splitlines()[1:]]
    assert statuses == ["live", "refused", "rolled-back"]
