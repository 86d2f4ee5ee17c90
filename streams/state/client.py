"""From a URL to a client of one Redis, of a Redis Cluster, or of the primary that Sentinels name."""

from typing import Any
from urllib.parse import urlsplit

from redis.asyncio import BlockingConnectionPool, Redis, RedisCluster, Sentinel
from redis.asyncio.cluster import ClusterNode
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

UNLIMITED = 2**31  # Connections. These pools fail when they are full, where a single server's waits.


def client_for(url: str) -> Any:
    """`url` is redis-py's, or has `+cluster` or `+sentinel` after its scheme and may then list hosts."""
    limits = {"protocol": 2, "socket_timeout": 5, "socket_connect_timeout": 2, "retry": Retry(NoBackoff(), 1)}
    parts = urlsplit(url)
    scheme, _, topology = parts.scheme.partition("+")
    if not topology:
        # Blocking, so that a burst of HTTP requests waits for a connection and is not taken for an outage.
        return Redis.from_pool(BlockingConnectionPool.from_url(url, **limits))

    credentials, _, hosts = parts.netloc.rpartition("@")
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    nodes = [
        (one.hostname or "", one.port or (6379 if topology == "cluster" else 26379)) for one in addresses
    ]
    options: dict[str, Any] = {**limits, **parse_url(f"redis://{credentials}@?{parts.query}")}
    options["ssl"] = scheme == "rediss"
    if topology == "cluster":
        startup = [ClusterNode(*node) for node in nodes]
        return RedisCluster(startup_nodes=startup, max_connections=UNLIMITED, **options)

    service, _, database = parts.path.strip("/").partition("/")
    login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    sentinels = Sentinel(nodes, sentinel_kwargs=options | login)
    return sentinels.master_for(service, db=int(database or 0), max_connections=UNLIMITED, **options)
