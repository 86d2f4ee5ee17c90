"""Memory stays flat while many windows of news, and several models, go by."""

import time

import psutil

from tests.streams.desk import Desk, ids

ROUNDS, STORIES, CLICKS = 24, 30, 400
NAMES = ["Apple", "Nvidia", "Tesla", "Oracle", "Netflix", "Intel"]
BALLAST = "x" * 150_000


def play(desk, worker, hour, at):
    news = [
        {"id": f"{hour}-{n}", "published_at": at + n, "title": f"{NAMES[n % 6]} {hour} {n}", "url": BALLAST}
        for n in range(STORIES)
    ]
    desk.send("news", *news)
    worker.wait_until(lambda: worker.metric("articles_total") == (hour + 1) * STORIES)
    clicks = [
        {"user_id": f"u{n % 200}", "article_id": f"{hour}-{n % 7}", "at": at + 999} for n in range(CLICKS)
    ]
    desk.send("clicks", *clicks)
    worker.wait_until(lambda: worker.metric("batch_events_sum") == (hour + 1) * CLICKS)


def swap(desk, worker, model):
    version = desk.registry.publish(model)
    worker.wait_until(lambda: worker.metric("model_info", version=version))


def test_memory_is_flat_over_many_windows(site, model):
    site.configure("[feed]\nwindow_hours = 1\n")
    desk, start, sizes = Desk(site), time.time() - ROUNDS * 3600, []
    desk.registry.publish(model)
    worker = site.start("worker").ready()
    for hour in range(ROUNDS):
        play(desk, worker, hour, start + hour * 3600)
        if hour % 6 == 2:
            swap(desk, worker, model)
        sizes.append(psutil.Process(worker.pid).memory_info().rss)
    desk.close()

    assert worker.metric("window_articles") <= 2 * STORIES
    assert ids(worker.json("/v1/users/u0/feed"))[0].startswith(f"{ROUNDS - 1}-")
    # The stories of the second half weigh 54 MB. The allocator alone wanders by some 10 MB.
    assert sizes[-1] - max(sizes[: ROUNDS // 2]) < 25e6
