"""A repairer in the test's own process, and a look at the profiles that it leaves."""

from contextlib import contextmanager
from types import SimpleNamespace

from models.users.controls import Controls
from models.users.description import describe, symbol_keys
from streams.kafka.monitor import TopicMonitor
from streams.repair.repairer import Repairer
from streams.runtime.outages import Dependency, kafka_is_down
from streams.state.checkpoints import Checkpoints
from streams.state.connection import RedisConnection
from streams.state.profiles import ProfileStore
from tickerfeed.history import ArchivedHistory


@contextmanager
def repairer_for(site, run):
    settings, kafka, known = site.settings, Dependency("kafka", kafka_is_down), Checkpoints()
    connection = RedisConnection(settings.redis, settings.prefix, settings.worker)
    topics = TopicMonitor(settings.cluster, kafka)

    def profile(user):
        facts = run(connection.redis.hget(connection.user_key("profile", user), f"p{user}"))
        symbols = facts and run(ProfileStore(connection, known).symbols(user, symbol_keys(facts)))
        return facts and describe(user, facts, symbols, Controls().corporate_actions)

    try:
        yield SimpleNamespace(
            repairer=Repairer(connection, settings.cluster, kafka, topics, ArchivedHistory(settings)),
            connection=connection,
            profile=profile,
            events=lambda users: {user: (profile(user) or {}).get("events") for user in users},
        )
    finally:
        topics.close()
        run(connection.close())
