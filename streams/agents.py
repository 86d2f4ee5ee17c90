"""The speed layer, as Faust agents.

    news ──► link ──► articles ──(every worker reads all of it)──┐
                                                                 ▼
    trades ─┐                                                  feed ──► recommendations
    clicks ─┴► route ──► activity (keyed by user) ───────────► │  ▲ ──► alerts
               └─► overflow (floods) ──► absorb ──► Redis      │  │
    controls ──► control ──► rules ──(every worker, all of it)─┤  │
    bad records ──► dead-letters                       Redis ◄─┘  │ hot swap
                                                            model registry

An agent takes a batch, and asks for the next only when Redis and the brokers have confirmed what it did.
That is when the batch is acked. The work between batches is started in `worker.py`.
"""

from typing import Any

from faust import Stream

from models.events.kinds import ACTIVITY_KINDS
from models.events.settings import EventSettings
from models.events.types import News, Retraction
from streams.clients import Clients
from streams.ingest.decoding import RecordDecoder
from streams.ingest.routing import EventRouter
from streams.kafka.faust_app import BatchingApp, batches
from streams.owner import PartitionOwner
from streams.serving.state import ServingState


def add_agents(
    app: BatchingApp, clients: Clients, serving: ServingState, owner: PartitionOwner, events: EventSettings
) -> None:
    @app.agent_on("news")
    async def link(stream: Stream[Any]) -> None:
        """Finds the stocks, industries and concepts in each story."""
        decoder, forward = RecordDecoder(clients, events), EventRouter(clients, serving)
        async for batch in batches(stream):
            news, _ = await decoder.events(batch)
            await forward.rules([event for event in news if isinstance(event, Retraction)])
            await forward.articles([event for event in news if isinstance(event, News)])

    async def route(stream: Stream[Any]) -> None:
        """Keys trades, clicks and positions by user, so that producers need not."""
        decoder, forward = RecordDecoder(clients, events), EventRouter(clients, serving)
        async for batch in batches(stream):
            activity, timestamps = await decoder.events(batch)
            await forward.activity(activity, timestamps)

    for kind in ACTIVITY_KINDS:  # An agent for each, so that no trade waits behind a flood of clicks.
        app.agent_on(kind.name)(route)

    @app.agent_on("controls")
    async def control(stream: Stream[Any]) -> None:
        """Turns controls into rules, which are kept for good."""
        decoder, forward = RecordDecoder(clients, events), EventRouter(clients, serving)
        async for batch in batches(stream):
            controls, _ = await decoder.events(batch)
            await forward.rules(controls)

    @app.agent_on("activity")
    async def feed(stream: Stream[Any]) -> None:
        """Counts each event once in its user's profile, and publishes the user's new feed."""
        async for batch in batches(stream):
            await owner.publisher.on_activity(owner.assignment, batch)

    @app.agent_on("overflow")
    async def absorb(stream: Stream[Any]) -> None:
        """Counts what one user sent in a flood, in the time that everybody else leaves."""
        async for batch in batches(stream):
            await owner.overflow.count(batch)
