"""The users' events that the input topics still hold, decoded as a worker decodes them."""

import logging
from collections.abc import Iterator
from itertools import islice

from models.errors import InputError
from models.events.kinds import EVENT_KINDS, NEWS
from models.events.types import Activity
from streams.clients import Clients, WorkerConfig
from streams.ingest.decoding import RecordDecoder
from streams.kafka.reading import topic_reader, up_to_now
from tickerfeed.settings import Settings

log = logging.getLogger(__name__)

LOT = 50_000


def read_input_activity(settings: Settings, config: WorkerConfig) -> Iterator[list[Activity]]:
    """In lots, each of one kind."""
    try:
        model = settings.registry.live()  # Its master tells the market of a bare code.
    except InputError as error:
        log.warning("the input topics were not searched for the missing events: %s", error)
        return
    cluster, ids = settings.cluster, settings.cluster.topic_ids()
    decoder = RecordDecoder(Clients(config), settings.events, lambda: model)
    for topic in (cluster.topic(kind.name) for kind in EVENT_KINDS if kind is not NEWS):
        if topic in ids:
            with topic_reader(cluster, topic) as consumer:
                records = up_to_now(consumer)
                while lot := list(islice(records, LOT)):
                    yield [one for one in decoder.decode(lot, ids[topic])[0] if isinstance(one, Activity)]
