import json
import threading
import time

from tests.news_site import news_site, rss


def test_stories_arrive_once_while_other_sources_fail_and_hang(site):
    now, released = time.time(), threading.Event()
    with news_site() as web:
        web.pages["/rss"] = (200, {"ETag": "1"}, rss((1, "First", now)))
        web.pages["/hangs"] = lambda _: released.wait(120) and (500, {}, b"")
        web.pages["/fails"] = (500, {}, b"")
        sources = (
            f'[[ingest.sources]]\nurl = "{web.url}{path}?key=${{WIRE_KEY}}"\n'
            for path in ("/hangs", "/fails", "/rss")
        )
        site.configure("[ingest]\nevery_seconds = 0.1\ntimeout_seconds = 120\n" + "".join(sources))
        ingest = site.start("ingest", WIRE_KEY="SECRET")

        def statuses(wanted):
            return [status for path, status, _ in web.requests if path == wanted]

        ingest.wait_until(lambda: statuses("/rss").count(304) >= 10, "conditional requests")
        web.pages["/rss"] = (200, {"ETag": "2"}, rss((2, "Second", now), (1, "First, corrected", now)))
        ingest.wait_until(lambda: "sent 2 stories" in ingest.log, "the second page")
        polls = len(statuses("/rss"))
        ingest.wait_until(lambda: len(statuses("/rss")) > polls, "the next poll")
        assert ingest.stop() == 0
        assert statuses("/hangs") == [] and len(statuses("/fails")) < polls
        assert "source 2 (127.0.0.1): HTTP 500" in ingest.log and "SECRET" not in ingest.log

        released.set()
        again = site.run("ingest", "--once", status=1, WIRE_KEY="SECRET")
        assert json.loads(again.stdout) == {"news": 0, "sources": 3, "failed": 2}
    ids = {story["title"]: story["id"] for story in site.read("news")}
    assert len(site.read("news")) == 3 and ids["First"] == ids["First, corrected"] != ids["Second"]
    assert not any(b"SECRET" in path.read_bytes() for path in (site.home / "ingest").iterdir())
