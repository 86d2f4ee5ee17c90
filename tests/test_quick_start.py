"""The README's three commands, run as they are written there."""

import os
import re
import shlex
import signal
import time
from pathlib import Path

from tests.harness import PATIENCE, Site
from tests.news_site import news_site, rss
from tickerfeed.stack.server import free_port, is_listening

README = (Path(__file__).parents[1] / "README.md").read_text()
STOCKS = "Symbol,Name,Sector\nNVDA,Nvidia,Chips\nAMD,Advanced Micro Devices,Chips\nKO,Coca-Cola,Drinks\n"
EXPORT = """"Positions for account Individual ...123"

"Symbol","Description","Qty (Quantity)","Mkt Val (Market Value)"
"NVDA","NVIDIA CORP","1,200","$216,000.00"
"Cash & Cash Investments","--","--","$500.00"
"""


def test_from_a_list_an_export_and_an_address_to_a_feed_in_the_console(program, tmp_path):
    program("java"), program("redis-server")
    block = re.search(r"## On your own data.*?```sh\n(.*?)```", README, re.DOTALL)[1]
    (tmp_path / "stocks.csv").write_text(STOCKS)
    (tmp_path / "positions.csv").write_text(EXPORT)
    ports = free_port(), free_port()
    site = Site(tmp_path, f"127.0.0.1:{ports[0]}", f"redis://127.0.0.1:{ports[1]}")
    with news_site() as web:
        headlines = enumerate(["Coca-Cola names a finance chief", "Nvidia wins a large order"])
        web.pages["/rss"] = (200, {}, rss(*((guid, title, time.time() - 60) for guid, title in headlines)))
        lines = re.sub(r"https?://\S+", f"{web.url}/rss", block).splitlines()
        first, second, third = (shlex.split(line, comments=True)[1:] for line in lines)
        site.run(*first)
        site.run(*second)
        running = site.start(*third, TICKERFEED_BATCH_HTTP=f"127.0.0.1:{free_port()}")
        try:
            link = running.wait_until(lambda: re.search(r"ready: (\S+)", running.log), "the link")[1]
            assert link == f"http://{running.http}/console/#user=me" and running.get("/console/")[0] == 200

            def top_story():
                view = running.json("/v1/console/user?id=me")
                return view and view["profile"] and len(items := view["items"]) == 2 and items[0]

            story = running.wait_until(top_story, "the feed")
            assert (story["title"], story["reason"]["text"]) == (
                "Nvidia wins a large order",
                "You hold Nvidia",
            )
            running.wait_until(lambda: "batch  | " in running.log, "the batch worker")
        finally:
            if running.poll() is None:
                os.killpg(running.pid, signal.SIGINT)  # As Ctrl-C does.
            status = running.wait(PATIENCE)
    assert status == 0 and "Traceback" not in running.log, running.log
    assert not any(map(is_listening, ports))
