"""The speed layer. Each name in [brackets] is a function below.

    news ───────[link]─────► articles ─┐
    controls ───[control]──► rules ────┴─[follow]─► window and rules in force ◄─[swap]── model registry
                                                      │         │         │
    trades, clicks, impressions,                      ▼         ▼         ▼
    positions ──[route]────► activity ────────────► [feed]  [refresh]  [alert] ──► alerts, recalls
                   │                                  │ │       │         ▲
                   └───────► overflow ─[absorb]─┐     │ └───────┴─────────┼──────► recommendations
                                                ▼     ▼                   │
    bad records ───────────► dead-letters      profiles in Redis ─[index_users]

Those on a topic are Faust agents, and the workers share their partitions. Each takes a batch, and asks for
the next only when Redis and the brokers have confirmed what it did. That is when the batch is acked.
The others run in every worker, between batches. [expire] deletes the profiles of users who have left, and
[pin] is a [refresh] for editors' pins. [triage] takes urgent stories past a backlog of [link].
"""

import asyncio
from typing import Any

from faust import Stream

from models.events.kinds import EVENT_KINDS
from models.events.settings import EventSettings
from models.events.types import Control, News, Retraction
from models.registry.model import Model
from streams.clients import Clients
from streams.ingest.decoding import RecordDecoder
from streams.ingest.routing import EventRouter
from streams.ingest.triage import NewsTriage
from streams.kafka.faust_app import BatchingApp, batches
from streams.owner import PartitionOwner
from streams.runtime.tasks import BackgroundTasks
from streams.serving import broadcast
from streams.serving.state import ServingState
from streams.serving.swap import ModelSwapper


def add_input_agents(
    app: BatchingApp, clients: Clients, serving: ServingState, events: EventSettings
) -> None:
    def live_model() -> Model:
        return serving.engine.model

    backlog = NewsTriage(clients, RecordDecoder(clients, events, live_model), EventRouter(clients, serving))

    @app.agent_on("news")
    async def link(stream: Stream[Any]) -> None:
        """Finds the stocks, industries and concepts in each story."""
        decoder, router = RecordDecoder(clients, events, live_model), EventRouter(clients, serving)
        async for batch in batches(stream):
            news, _ = await decoder.events(batch)
            await router.rules([event for event in news if isinstance(event, Retraction)])
            with backlog.linking(len(news)):
                await router.articles([event for event in news if isinstance(event, News)])

    async def triage() -> None:
        """While `link` is behind, links the urgent stories in its backlog first."""
        await backlog.run(app.batcher.handled)

    app.task(triage)

    async def route(stream: Stream[Any]) -> None:
        """Keys trades, clicks, impressions and positions by user, so that producers need not."""
        decoder, router = RecordDecoder(clients, events, live_model), EventRouter(clients, serving)
        async for batch in batches(stream):
            activity, timestamps = await decoder.events(batch)
            await router.activity(activity, timestamps)

    for kind in EVENT_KINDS:  # An agent for each, so that no trade waits behind a flood of clicks.
        if kind.identity:
            app.agent_on(kind.name)(route)

    @app.agent_on("controls")
    async def control(stream: Stream[Any]) -> None:
        """Turns controls into rules, which are kept for good. Mutes and preferences are keyed by user."""
        decoder, router = RecordDecoder(clients, events, live_model), EventRouter(clients, serving)
        async for batch in batches(stream):
            controls, _ = await decoder.events(batch, router.admit)
            await router.rules([event for event in controls if isinstance(event, Control)])
            changes = [event for event in controls if not isinstance(event, Control)]
            await router.activity(changes, [0] * len(changes))


def add_serving_agents(
    tasks: BackgroundTasks,
    clients: Clients,
    serving: ServingState,
    swapper: ModelSwapper,
    offsets: broadcast.Offsets,
) -> None:
    @tasks.start
    async def follow() -> None:
        """Reads all of `articles` and `rules`, so that any worker can rank for any user."""
        await broadcast.follow(clients, serving, offsets)

    @tasks.start
    async def swap() -> None:
        """Loads each new model, and changes to it between two batches."""
        await swapper.watch()


def add_user_agents(app: BatchingApp, tasks: BackgroundTasks, owner: PartitionOwner) -> None:
    alerts = owner.alerts

    @app.agent_on("activity")
    async def feed(stream: Stream[Any]) -> None:
        """Counts each event once in its user's profile, and publishes the user's new feed."""
        async for batch in batches(stream):
            profiles = await owner.publisher.on_activity(owner.assignment, batch)
            alerts.note_profiles(profiles)

    @app.agent_on("overflow")
    async def absorb(stream: Stream[Any]) -> None:
        """Counts what one user sent in a flood, in the time that everybody else leaves."""
        async for batch in batches(stream):
            await owner.overflow.count(batch)

    @owner.while_assigned
    async def refresh() -> None:
        """Publishes a feed again when a story in it is withdrawn, or an active user's gains a story."""
        await asyncio.gather(owner.refresher.follow_withdrawals(), owner.refresher.follow_news())

    @owner.while_assigned
    async def pin() -> None:
        """Publishes feeds again when an editor's pin starts or ends."""
        await asyncio.gather(owner.refresher.follow_pins(), owner.refresher.spread_pins())

    @owner.while_assigned
    async def expire() -> None:
        """Deletes the profile and the feed of a user who holds nothing and has long been quiet."""
        await owner.expiry.run(owner.assignment)

    @owner.while_assigned
    async def index_users() -> None:
        """Reads who holds what, for users whom `feed` has not seen since this worker took them over."""
        await alerts.backfill(owner.assignment.published)

    @tasks.start
    async def alert() -> None:
        """Takes back the alerts for withdrawn stories, and sends those for new ones, most important first."""
        while True:
            await alerts.wait_for_work()
            await alerts.send_recalls()
            await alerts.send_most_important()
