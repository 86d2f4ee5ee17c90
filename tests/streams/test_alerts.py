"""Alerts and recalls with the default settings. A worker's parts run in this process, on real servers."""

import asyncio
import time
from dataclasses import replace

import pytest
from msgspec.structs import replace as changed

from models.engine import Engine
from models.events.types import News, PreferenceChange, Rule, Trade
from streams.agents import add_user_agents
from streams.alerts.sender import AlertSender
from streams.clients import Clients
from streams.kafka.faust_app import BatchingApp
from streams.owner import PartitionOwner
from streams.repair.guard import StateGuard
from streams.repair.repairer import Repairer
from streams.runtime.tasks import BackgroundTasks
from streams.serving.popularity import PopularitySync
from streams.serving.state import ServingState
from tests.harness import PATIENCE
from tickerfeed.commands.worker import worker_config

PARTITIONS = {0, 1, 2}, 3


class Parts:
    def __init__(self, site, model):
        self.site, self.model, self.config = site, model, worker_config(site.settings)
        self.clients, self.serving, self.tasks = Clients(self.config), ServingState(), BackgroundTasks()
        self.serving.activate(Engine(model, self.config.feed, self.serving.controls))
        popularity = PopularitySync(self.clients, self.serving)
        self.owner = PartitionOwner(self.config, self.clients, self.serving, popularity, self.tasks)
        clients = self.clients
        app = BatchingApp(clients.cluster, clients.kafka, clients.topics, self.config.worker)
        known, history = clients.checkpoints, self.config.history
        repairer = Repairer(
            clients.connection, clients.cluster, clients.kafka, clients.topics, history, known
        )
        self.guarding = self.tasks.spawn(StateGuard(clients.connection, known, repairer, clients.redis).run())
        add_user_agents(app, self.tasks, self.owner)

    async def hold(self, symbol, *users):
        """As if another worker had handled their purchases, and this one then took them over."""
        await self.owner.take(*PARTITIONS)
        purchases = {user: [Trade(user, symbol, "buy", time.time(), symbol)] for user in users}
        await self.clients.profiles.update(purchases, "activity", {})
        await self.owner.publisher.resend(self.owner.assignment, users)
        await self.owner.take(*PARTITIONS)

    async def news(self, *stories):
        """Each is an id, a title and an importance."""
        now = time.time()
        linked = self.model.linker.link([News(id_, now, title, updated_at=now) for id_, title, _ in stories])
        articles = [changed(one, importance=story[2]) for one, story in zip(linked, stories, strict=True)]
        await self.clients.stories.keep(articles)
        self.serving.add_articles(articles)

    async def sent(self, role, count):
        async def poll():
            async with asyncio.timeout(PATIENCE):
                while len(await asyncio.to_thread(self.site.read, role)) < count:
                    await asyncio.sleep(0.1)

        await self.tasks.until(poll())
        return self.site.read(role)


@pytest.fixture
def play(site, model, run):
    async def play(scene):
        site.cluster.ensure_topics()
        parts = Parts(site, model)
        await parts.tasks.until(parts.clients.checkpoints.verified.wait())
        await scene(parts)
        parts.guarding.cancel()
        await parts.owner.release()
        await parts.clients.close()

    return lambda scene: run(play(scene))


def test_a_story_reaches_users_whose_profiles_are_read_after_it_broke_and_none_twice(play, monkeypatch):
    may_read, read = asyncio.Event(), AlertSender._read_users

    async def read_when_allowed(*arguments, **options):
        await may_read.wait()
        await read(*arguments, **options)

    async def scene(parts):
        await parts.hold("TSLA", "known", "unread")
        parts.owner.alerts.audience.note({"known": (await parts.clients.profiles.read(["known"]))[0]})
        await parts.news(("recall", "$TSLA recalls two million cars", 0.9))
        assert [alert["user_id"] for alert in await parts.sent("alerts", 1)] == ["known"]
        await parts.owner.take(*PARTITIONS)
        may_read.set()
        assert sorted(alert["user_id"] for alert in await parts.sent("alerts", 2)) == ["known", "unread"]

    monkeypatch.setattr(AlertSender, "_read_users", read_when_allowed)
    play(scene)


def test_holders_are_alerted_after_a_swap_without_being_read_again(play, monkeypatch):
    async def scene(parts):
        await parts.hold("TSLA", "holder")
        await parts.news(("first", "$TSLA cuts its forecast", 0.6))
        await parts.sent("alerts", 1)
        monkeypatch.setattr(AlertSender, "_read_users", None)
        model = replace(parts.model, version="next")
        parts.serving.activate(Engine(model, parts.config.feed, parts.serving.controls))
        await parts.news(("second", "$TSLA recalls two million cars", 0.9))
        assert (await parts.sent("alerts", 2))[1]["model"] == "next"

    play(scene)


def test_breaking_news_goes_ahead_of_a_backlog(play, site):
    async def scene(parts):
        await parts.hold("TSLA", "holder")
        await parts.news(("first", "$TSLA opens", 0.1))
        await parts.sent("alerts", 1)
        trivia = [(f"trivia-{n}", f"$TSLA shop {n} opens in mall {n}", 0.1) for n in range(50)]
        await parts.news(*trivia, ("recall", "$TSLA recalls two million cars", 0.9))
        assert (await parts.sent("alerts", 2))[1]["article_id"] == "recall"

    site.configure('[alerts]\nlevel = "all"\n')
    play(scene)


def test_the_next_owner_recalls_a_story_that_was_retracted_while_nobody_owned_its_recipients(play):
    async def scene(parts):
        await parts.hold("TSLA", "holder")
        await parts.news(("wrong", "$TSLA recalls two million cars", 0.9))
        (alert,) = await parts.sent("alerts", 1)
        await parts.owner.release()
        parts.serving.add_rules([Rule("retract", "wrong", time.time())])
        await parts.owner.take(*PARTITIONS)
        recall = {"alert_id": alert["id"], "user_id": "holder", "article_id": "wrong", "cause": "retracted"}
        assert await parts.sent("recalls", 1) == [recall]
        await parts.owner.take(*PARTITIONS)
        await parts.news(("right", "$TSLA recalls two million cars", 0.9))
        assert (await parts.sent("alerts", 2))[1]["article_id"] == "right"
        assert parts.site.read("recalls") == [recall]

    play(scene)


def test_a_correction_of_a_story_that_is_no_longer_fresh_replaces_its_alert(play):
    async def scene(parts):
        await parts.hold("TSLA", "holder")
        await parts.news(("profit", "$TSLA quarterly profit rises 12%", 0.9))
        await parts.sent("alerts", 1)
        title, now = "$TSLA quarterly profit falls 12%", time.time()
        first = parts.serving.engine.article("profit")
        parts.serving.add_articles([changed(first, title=title, published_at=now - 3600, updated_at=now)])
        assert (await parts.sent("alerts", 2))[1]["title"] == title
        assert [recall["cause"] for recall in parts.site.read("recalls")] == ["corrected"]

    play(scene)


def test_an_alert_that_was_recorded_but_never_sent_goes_out_from_the_next_owner(play, monkeypatch):
    async def scene(parts):
        await parts.hold("TSLA", "holder")
        died = asyncio.Event()

        async def die(*_):
            died.set()
            await asyncio.Event().wait()

        monkeypatch.setattr(parts.owner.alerts._producer, "send", die)
        await parts.news(("recall", "$TSLA recalls two million cars", 0.9))
        await parts.tasks.until(died.wait())
        heir = Parts(parts.site, parts.model)
        heir.serving.add_articles(parts.serving.engine.articles())
        parts.owner = heir.owner
        await heir.owner.take(*PARTITIONS)
        assert [alert["article_id"] for alert in await heir.sent("alerts", 1)] == ["recall"]
        await heir.owner.release()
        await heir.clients.close()

    play(scene)


def test_a_history_is_replaced_only_if_it_is_unchanged_and_its_user_is_not_erased(play):
    async def scene(parts):
        await parts.hold("TSLA", "holder")
        store, users = parts.clients.alerts, ["holder", "erased"]
        empty, new = await store.read(users), dict.fromkeys(users, b"\x90")
        assert await store.replace(empty, new) == await store.replace(empty, new) == ["holder"]
        assert await store.replace(empty, {"holder": b"another"}) == []
        assert await store.read(users) == {"holder": b"\x90", "erased": b""}

    play(scene)


def test_an_alert_is_recalled_when_its_user_loses_the_entitlement(play):
    async def scene(parts):
        async def entitle(user, *names):
            change = PreferenceChange(user, (("entitlements", names),), time.time(), f"to {names}", 0)
            await parts.clients.profiles.update({user: [change]}, "activity", {})
            parts.owner.alerts.note_profiles({user: (await parts.clients.profiles.read([user]))[0]})

        await parts.hold("TSLA", "lapsed", "paying")
        for user in ("lapsed", "paying"):
            await entitle(user, "gold")
        news = News(
            "n", time.time(), "$TSLA files for bankruptcy", entitlement="gold", updated_at=time.time()
        )
        parts.serving.add_articles(parts.model.linker.link([news]))
        await parts.sent("alerts", 2)
        await entitle("paying", "gold", "silver")
        await entitle("lapsed")
        [recall] = await parts.sent("recalls", 1)
        assert (recall["user_id"], recall["cause"]) == ("lapsed", "restricted")

    play(scene)
