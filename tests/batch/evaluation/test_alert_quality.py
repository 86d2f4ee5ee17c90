import json

import numpy as np
from typer.testing import CliRunner

from models.events.times import rfc3339
from tests.models.news.importance.planted_wire import DAY, NAMES, START, planted_wire
from tickerfeed.cli import app


def test_evaluate_judges_alerts_by_prices_in_a_log_with_no_clicks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TICKERFEED_HOME", str(tmp_path / "home"))
    (tmp_path / "tickerfeed.toml").write_text("[linking]\ntagger = false\n")
    wire = planted_wire()
    stories = (
        {"id": story.id, "published_at": story.published_at, "title": story.title} for story in wire.news
    )
    (tmp_path / "news.jsonl").write_text("".join(json.dumps(story) + "\n" for story in stories))
    listings = (f"{symbol},{name},Industry {len(symbol)}\n" for symbol, name in NAMES.items())
    (tmp_path / "securities.csv").write_text("symbol,name,industry\n" + "".join(listings))
    prices = wire.prices()
    closes = 100 * np.exp(np.nan_to_num(prices.returns).cumsum(axis=0))
    rows = (
        f"{prices.days[day]},{prices.symbols[nth]},{close}\n" for (day, nth), close in np.ndenumerate(closes)
    )
    (tmp_path / "prices.csv").write_text("date,symbol,close\n" + "".join(rows))

    def evaluate(day, *options):
        files = ["--securities", "securities.csv", "--prices", "prices.csv", "--threads", "1"]
        return CliRunner().invoke(
            app, ["evaluate", ".", "--test-from", rfc3339(START + day * DAY), *files, *options]
        )

    trained = json.loads(evaluate(110, "--json").stdout)["alerts"]
    assert min(trained["overall"]["precision"], trained["overall"]["recall"]) > 0.7
    # With nothing before the date to learn from, the rules alert on what is overrated here.
    assert json.loads(evaluate(0, "--json").stdout)["alerts"]["overall"]["f1"] < 0.3
    assert "| level important" in evaluate(110, "--report", "report.html").stdout
    assert "Alerts to one holder" in (tmp_path / "report.html").read_text()
    assert "meets a big move" in str(evaluate(400).exception)
