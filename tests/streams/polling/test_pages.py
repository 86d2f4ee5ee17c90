import asyncio
import gzip
import json
import time

import pytest

from models.errors import InputError
from models.events.decode import Decoder
from models.events.kinds import NEWS
from models.events.mapping import mapped_record
from models.events.settings import EventSettings
from streams.polling.download import Download, SourceFailed, download, session_for
from streams.polling.poller import pause_after
from streams.polling.progress import SourceProgress
from streams.polling.settings import IngestSettings, NewsSource
from streams.polling.stories import PageReader
from tests.news_site import news_site, rss
from tickerfeed.settings import load_settings

AT = 1_772_461_800.0  # 2026-03-02T14:30:00Z
URL = "http://user:SECRET@127.0.0.1:1/feed?key=SECRET"


def stories(body, url=URL, content_type="", **options):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return PageReader(NewsSource(url, **options), EventSettings()).stories(Download(body, content_type, {}))


def as_a_worker_reads(page):
    decode = Decoder(EventSettings(news={"title": "somewhere.else"})).of(NEWS)
    sent, _ = SourceProgress().after(page, {}, AT + 60)
    return [event for story in sent for event in decode(mapped_record(story), "", AT + 60)]


RSS = """<?xml version="1.0" encoding="gb2312"?>
<rss version="2.0" xmlns:n="urn:n"><channel><title>财经</title><language>zh-CN</language>
<item><title>AT&amp;T 上调指引</title><link>/a</link><pubDate>2026-03-02 22:30:00</pubDate>
<description><![CDATA[<p>One &amp; <b>t</b>wo</p><p>Three</p><script>x()</script>]]></description>
<category domain="urn:stock-symbol">NYSE:T</category><category>TECH</category>
<n:tickers>F,KO</n:tickers></item>
</channel></rss>""".encode("gbk")
ATOM = b"""<feed xmlns="http://www.w3.org/2005/Atom"><title>Filings</title><entry><id>urn:x:1</id>
<title type="html">A &amp;lt; B</title><link href="javascript:x()"/>
<updated>2026-03-02T09:30:00-05:00</updated>
</entry></feed>"""


def test_rss():
    (story,) = as_a_worker_reads(stories(RSS, time_zone="Asia/Shanghai"))
    assert (story.title, story.body, story.published_at) == ("AT&T 上调指引", "One & two Three", AT)
    assert (story.tickers, story.source, story.language) == (("T", "F", "KO"), "财经", "zh-cn")
    assert story.url == "http://127.0.0.1:1/a"


def test_atom():
    (story,) = as_a_worker_reads(stories(ATOM, name="Regulator"))
    assert (story.title, story.published_at, story.url, story.source) == ("A < B", AT, "", "Regulator")


@pytest.mark.parametrize(
    ("page", "options"),
    [
        ({"articles": [{"id": 1, "title": "T", "published_at": AT}, {"id": 2}]}, {}),
        ([{"id": 1, "headline": "T", "datetime": AT}], {"preset": "finnhub"}),
        ({"a": {"b": [{"head": "T", "published_at": AT}]}}, {"fields": {"each": "a.b", "title": "head"}}),
        (
            {
                "version": "https://jsonfeed.org/version/1.1",
                "title": "Site",
                "items": [{"id": "1", "content_text": "T", "date_published": AT}],
            },
            {},
        ),
    ],
)
def test_json(page, options):
    assert [(story.title, story.published_at) for story in as_a_worker_reads(stories(page, **options))] == [
        ("T", AT)
    ]


def test_ids_outlast_a_new_key_and_a_correction_but_differ_between_sites():
    def id_at(url, title="T"):
        return stories(rss((1, title, AT)), url)[0]["id"]

    assert (
        id_at(URL)
        == id_at("http://127.0.0.1:1/feed?key=NEW", "Corrected")
        != id_at("http://127.0.0.1:1/other")
    )
    assert stories(ATOM)[0]["id"] == stories(ATOM, "http://127.0.0.1:1/other")[0]["id"]


@pytest.mark.parametrize(
    "page", [b"", b"<html><body>Sign in SECRET</body></html>", b"{SECRET", {"Information": "bad key SECRET"}]
)
def test_a_page_without_news_is_a_failure_that_quotes_nothing(page):
    with pytest.raises(SourceFailed) as failure:
        stories(page)
    assert "SECRET" not in str(failure.value)


def test_an_empty_feed_is_no_failure_and_a_cut_one_loses_only_its_last_story():
    assert stories(rss()) == stories([]) == stories({"results": []}, preset="polygon") == []
    page = rss((1, "Whole", AT), (2, "Cut short here", AT))
    assert [story["title"] for story in stories(page[: page.index(b"here")])] == ["Whole"]


def test_only_what_is_new_or_changed_is_sent_and_an_undated_story_keeps_its_time(tmp_path):
    undated, early = {"id": 1, "title": "Undated"}, {"id": 2, "title": "Early", "published_at": AT + 9999}
    sent, progress = SourceProgress().after(stories([undated, early]), {}, AT)
    assert [story["published_at"] for story in sent] == [AT, AT]
    progress.save(tmp_path / "progress.json")
    progress = SourceProgress.load(tmp_path / "progress.json")
    (corrected,), progress = progress.after(stories([undated | {"title": "Fixed"}, early]), {}, AT + 60)
    assert (corrected["title"], corrected["published_at"], corrected["updated_at"]) == ("Fixed", AT, AT + 60)
    _, progress = progress.after([], {}, AT + 120)
    assert progress.after(stories([early]), {}, AT + 180)[0] == []


def test_backoff_doubles_to_a_limit_and_obeys_the_server():
    pauses = [pause_after(failures, 60) for failures in (0, 1, 2, 1000)]
    assert all(low <= pause <= 1.1 * low for low, pause in zip((60, 120, 240, 900), pauses, strict=True))
    assert pause_after(1, 60, asked=3000) == 3000


@pytest.fixture
def web():
    with news_site() as site:
        yield site


def get(url, timeout=30, **options):
    async def request():
        source = NewsSource(url, **options)
        async with session_for(source, IngestSettings(timeout_seconds=timeout)) as session:
            return await download(session, source, {}, 100_000)

    return asyncio.run(request())


@pytest.mark.parametrize(
    ("page", "cause", "wait"),
    [
        ((429, {"Retry-After": "120"}, b""), "HTTP 429", 120),
        ((401, {}, b"SECRET"), "check its key", 0),
        ((200, {}, b"x" * 100_001), "max_megabytes", 0),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 10**7)), "max_megabytes", 0),
        ((200, {"Content-Length": "500"}, b"cut"), "request failed", 0),
        ((302, {"Location": "/feed?key=SECRET"}, b""), "redirects", 0),
        (lambda _: time.sleep(1) or (200, {}, b""), "in time", 0),
    ],
    ids=["limited", "refused", "large", "packed", "cut", "loop", "slow"],
)
def test_a_failed_request_names_its_cause_and_no_key(web, page, cause, wait):
    web.pages["/feed"] = page
    with pytest.raises(SourceFailed, match=cause) as failure:
        get(f"{web.url}/feed?key=SECRET", timeout=0.2 if callable(page) else 30)
    assert failure.value.retry_after == wait and "SECRET" not in str(failure.value)


def test_a_key_does_not_follow_a_redirect_to_another_site(web):
    with news_site() as other:
        web.pages = {
            "/old": (301, {"Location": "/new"}, b""),
            "/new": (302, {"Location": f"{other.url}/feed"}, b""),
        }
        other.pages["/feed"] = (200, {}, b"page")
        assert get(f"{web.url}/old", headers={"X-Key": "SECRET"}).body == b"page"
    assert [headers["X-Key"] for _, _, headers in web.requests + other.requests] == ["SECRET", "SECRET", None]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('url = "ftp://127.0.0.1/SECRET"', "url must start"),
        (f'url = "{URL}"\npreset = "reuters"', "no preset 'reuters'"),
        (f'url = "{URL}"\nheader = "SECRET"', "header"),
        ('url = "http://127.0.0.1:1/SECRET?key=${NO_SUCH_KEY}"', "NO_SUCH_KEY is not set"),
    ],
)
def test_a_wrong_source_is_named_without_its_address(tmp_path, lines, cause):
    (tmp_path / "tickerfeed.toml").write_text(f"[[ingest.sources]]\n{lines}")
    with pytest.raises(InputError, match=cause) as error:
        load_settings(tmp_path, {}).ingest.with_addresses(())
    assert "SECRET" not in str(error.value)
