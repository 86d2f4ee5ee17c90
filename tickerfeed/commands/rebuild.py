"""`tickerfeed rebuild`."""

import json


def rebuild() -> None:
    """Make Redis afresh from the archive and the topics. Safe to repeat, and while workers run."""
    import asyncio

    from streams.repair.repairer import rebuild_all
    from streams.state.connection import RedisConnection
    from tickerfeed.history import ArchivedHistory
    from tickerfeed.settings import load_settings

    settings = load_settings()
    history = ArchivedHistory(settings)
    resent = history.open().refill_topics(settings.feed.window)
    connection = RedisConnection(settings.redis, settings.prefix, settings.worker)
    restored = asyncio.run(rebuild_all(connection, settings.cluster, history))
    print(json.dumps({**restored._asdict(), "resent": resent}))
