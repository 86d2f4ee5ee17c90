import json

from typer.testing import CliRunner

from models.errors import InputError
from tickerfeed.cli import app


def test_link_prints_each_story_with_the_live_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TICKERFEED_HOME", str(tmp_path / "home"))
    (tmp_path / "securities.csv").write_text("symbol,name,industry\nNVDA,Nvidia,Chips\nBA,Boeing,Aerospace\n")
    stories = [
        {"id": 1, "published_at": 1700000000, "title": "🚀", "body": "Nvidia gains"},
        {"id": 1, "retracted": True},
        {"id": "b", "published_at": 1700000000, "title": "📈"},
    ]
    news = tmp_path / "news.jsonl"
    news.write_text("".join(json.dumps(story) + "\n" for story in stories))
    runner = CliRunner()
    assert runner.invoke(app, ["train", "--securities", "securities.csv"]).exit_code == 0

    mention = {"start": 2, "end": 8, "text": "Nvidia", "kind": "stock", "entity": "stock:NVDA"}
    rows = [json.loads(line) for line in runner.invoke(app, ["link", "news.jsonl"]).stdout.splitlines()]
    assert [(0 < row.pop("importance") < 0.5, row.pop("event")) for row in rows] == [
        (True, "other"),
        (True, "other"),
    ]
    assert rows == [
        {"id": "1", "mentions": [mention], "entities": {"stock:NVDA": 0.57}},
        {"id": "b", "mentions": [], "entities": {}},
    ]

    news.write_text("\n{broken\n")
    error = runner.invoke(app, ["link", "news.jsonl"]).exception
    assert isinstance(error, InputError)
    assert "news.jsonl, line 2" in str(error)
