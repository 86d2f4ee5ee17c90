"""`tickerfeed up`."""

import signal
import sys
import time
from contextlib import suppress


def up() -> None:
    """Run a local Apache Kafka and Redis, make the topics, and stay in the foreground."""
    from tickerfeed.settings import load_settings
    from tickerfeed.stack.local import LocalStack

    settings = load_settings()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), LocalStack.as_configured(settings) as stack:
        settings.cluster.ensure_topics()
        print(f"Kafka is at {stack.kafka.address} and Redis at {stack.redis.url}.", file=sys.stderr)
        print("ready", flush=True)
        while True:
            time.sleep(0.5)
            stack.check()
