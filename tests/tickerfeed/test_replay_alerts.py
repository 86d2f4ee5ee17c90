import json

from tests.harness import Site
from tests.models.planted import NOON, model


def test_replay_writes_the_alerts_and_recalls_that_each_events_own_time_calls_for(tmp_path):
    site = Site(tmp_path, "127.0.0.1:1", "redis://127.0.0.1:1")  # No server is needed.
    site.settings.registry.publish(model())

    def story(id_, title, seconds=0, **fields):
        return {"id": id_, "title": title, "published_at": NOON + seconds, **fields}

    files = {
        "trades": [
            {"user_id": symbol, "symbol": symbol, "side": "buy", "at": NOON - 60}
            for symbol in ("BANKA", "OILA", "CHIPA", "FOODA")
        ],
        "news": [
            story("fair", "$BANKA sponsors a county fair"),
            story("deal", "$BANKA agrees to be acquired for $3 billion", 10),
            {"id": "deal", "retracted": True, "updated_at": NOON + 100},
            story("forecast", "$OILA raises its profit forecast", 20),
            story("forecast", "$OILA cuts its profit forecast", 20, updated_at=NOON + 200),
            story("bankrupt", "$CHIPA files for bankruptcy", 30),
            story("hidden", "$FOODA files for bankruptcy", 40),
        ],
        "controls": [
            {"action": "restrict", "symbol": "CHIPA", "at": NOON + 300},
            {"action": "restrict", "symbol": "FOODA"},
        ],
    }
    for name, records in files.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    site.run("replay", tmp_path, "--alerts", "alerts.out", "--recalls", "recalls.out")

    alerts, recalls = (
        list(map(json.loads, (tmp_path / name).read_text().splitlines()))
        for name in ("alerts.out", "recalls.out")
    )
    assert [alert["title"].split()[:2] for alert in alerts] == [
        ["$BANKA", "agrees"],
        ["$OILA", "raises"],
        ["$CHIPA", "files"],
        ["$OILA", "cuts"],
    ]
    assert [(recall["alert_id"], recall["cause"]) for recall in recalls] == list(
        zip([alert["id"] for alert in alerts], ["retracted", "corrected", "restricted"], strict=False)
    )
