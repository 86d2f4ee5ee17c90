"""`tickerfeed rebuild`."""

import json


def rebuild() -> None:
    """Refill Redis from the archive and the topics. Safe to repeat, and while workers run."""
    from batch.archive.archive import Archive
    from batch.archive.recovery import Recovery
    from streams.state.restore import restore
    from tickerfeed.settings import load_settings

    settings = load_settings()
    linker = settings.registry.live().linker
    history = Recovery(Archive(settings.home / "archive"), settings.cluster, linker)
    resent = history.refill_topics(settings.feed.window)
    restored = restore(
        settings.redis,
        settings.prefix,
        settings.worker,
        rules=history.rules(),
        articles=history.articles(),
        activity=history.activity(),
    )
    print(json.dumps({**restored._asdict(), "resent": resent}))
