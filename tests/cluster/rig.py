"""A running system to break, and the comparison of what it holds with a replay in which nothing broke."""

import json
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from typing import NamedTuple

from kafka import KafkaConsumer
from kafka.errors import BrokerResponseError

from models.events.files import read_folder
from models.events.settings import EventSettings
from models.events.types import Log
from models.registry.registry import Registry
from models.replay import Replay, in_time_order
from tests.cluster.events import article_ids, profiles_of
from tests.cluster.load import STORIES, Load, stories
from tests.harness import PATIENCE, wait_until


class Damage(NamedTuple):
    lost: int = 0
    counted_twice: int = 0
    wrong_profiles: int = 0
    stale_feeds: int = 0


class Rig:
    def __init__(self, site, stack, rate):
        self.site, self.stack, self.rate = site, stack, rate
        self.registry = Registry(site.home / "models")
        self.model = self.registry.live()
        self.expected = {}  # Every user so far, to their profile in the replay.
        self.unread = defaultdict(lambda: set(STORIES))
        self.old_news = set()
        self.figures = {}
        self._last_feeds = {}
        site.send("news", stories())
        self.workers = [site.start("worker")]
        self.batch = site.start("batch")
        self._feeds = KafkaConsumer(
            site.cluster.topic("recommendations"),
            **site.cluster.client_options(),
            auto_offset_reset="earliest",
            max_poll_records=10_000,
        )
        self.batch.ready()
        self.wait_for_members(1)

    def close(self):
        self._feeds.close()

    def report(self, title):
        print(f"\n\n| {title} | Events | Lost | Counted twice | Wrong profiles | Stale last feeds |")
        print("|---|--:|--:|--:|--:|--:|")
        for fault, figures in self.figures.items():
            print(f"| {fault} | {' | '.join(f'{figure:,}' for figure in figures or ())} |")

    def add_worker(self):
        self.workers.append(self.site.start("worker"))

    def wait_for_members(self, count):
        """Until so many workers share the partitions."""
        name = self.site.cluster.group("workers")
        with self.site.cluster.admin() as admin:

            def settled():
                self.check_alive()
                with suppress(BrokerResponseError):  # A new broker has no coordinator, and no such group.
                    group = admin.describe_groups([name])[name]
                    return group["group_state"] == "Stable" and len(group["members"]) == count

            wait_until(settled, f"{count} workers in the group")

    def check_alive(self):
        for service in (*self.workers, self.batch):
            assert service.poll() is None, f"{service.args[-1]} exited:\n{service.log[-4000:]}"

    @contextmanager
    def under_load(self, fault, *, share=1, transactional=False, everyone=False):
        """Runs the block under load. Then the load's users, or `everyone`, must come out undamaged."""
        with Load(self.site, f"u{len(self.figures)}", share * self.rate, transactional) as load:
            self.figures[fault] = None
            load.wait(seconds=1)
            yield load
            load.wait(seconds=0.5)
        users = self._replay(load.sent)
        damage = self._settled_damage(users)
        if everyone and damage == Damage():
            damage = self._settled_damage(list(self.expected))
        self.figures[fault] = (sum(sum(self.expected[user]["events"].values()) for user in users), *damage)
        assert damage == Damage(), "\n".join(worker.log[-3000:] for worker in self.workers)

    def _settled_damage(self, users):
        """None as soon as there is none; else what is left once it has long stopped changing."""
        damage, before, deadline = self._damage(users), None, 0
        while damage != Damage() and (damage != before or time.monotonic() < deadline):
            if damage != before:
                deadline = time.monotonic() + PATIENCE / 3
            time.sleep(0.5)
            damage, before = self._damage(users), damage
        return damage

    def _replay(self, sent):
        for role, events in sent.items():
            (self.site.folder / f"{role}.jsonl").write_text("\n".join(map(json.dumps, events)))
        events = read_folder(self.site.folder, EventSettings())
        replay = Replay(self.model, self.site.settings.feed)
        for event in in_time_order(Log([], events.trades, events.clicks)):
            replay.add(event)
        self.expected |= {user: replay.profile(user) for user in replay.profiles}
        for click in events.clicks:
            self.unread[click.user_id].discard(click.article_id)
        self.old_news |= {story.id for story in events.news}
        return list(replay.profiles)

    def _damage(self, users):
        self.check_alive()
        profiles = profiles_of(self.workers[0].ready(), users)
        while batches := self._feeds.poll(300):
            self._last_feeds |= {
                each.key.decode(): each.value for batch in batches.values() for each in batch
            }
        surplus = [
            (profiles[user]["events"][kind] if profiles[user] else 0) - count
            for user in users
            for kind, count in self.expected[user]["events"].items()
        ]
        feeds = {user: json.loads(self._last_feeds.get(user, "null")) for user in users}
        return Damage(
            lost=-sum(count for count in surplus if count < 0),
            counted_twice=sum(count for count in surplus if count > 0),
            wrong_profiles=sum(profiles[user] != self.expected[user] for user in users),
            stale_feeds=sum(set(article_ids(feeds[user])) != self.unread[user] for user in users),
        )
