"""Redis servers to break: behind an address that can move, under Sentinels, and as a Cluster."""

import socket
import threading
from contextlib import suppress

from redis import Redis

from tests.harness import wait_until
from tickerfeed.stack.redis import RedisServer
from tickerfeed.stack.server import free_port


class Node(RedisServer):
    """It keeps nothing but the snapshots that a test asks for."""

    def __init__(self, folder, exits, program="redis-server", **options):
        port = free_port()
        super().__init__(folder / f"redis-{port}", port)
        self.program = program
        self.options |= {"appendonly": "no", "repl-diskless-sync-delay": "0"}
        self.options |= {name.replace("_", "-"): str(value) for name, value in options.items()}
        self.client = exits.enter_context(Redis("127.0.0.1", port, protocol=2))
        exits.callback(self.stop)
        self.start()

    def prepare(self):
        return [self.program, *super().prepare()[1:]]

    def follow(self, primary):
        self.client.replicaof("127.0.0.1", primary.port)
        self.wait_for_sync()

    def wait_for_sync(self):
        wait_until(lambda: self.client.info("replication").get("master_link_status") == "up", "the replica")

    def crash(self):
        self.process.kill()
        self.stop()


class Sentinel(RedisServer):
    def __init__(self, folder, exits, primary):
        port = free_port()
        super().__init__(folder / f"sentinel-{port}", port)
        self.primary = primary
        exits.callback(self.stop)
        self.start()

    def prepare(self):
        command = super().prepare()
        (self.folder / "redis.conf").write_text(
            f"bind 127.0.0.1\nport {self.port}\nsentinel monitor feeds 127.0.0.1 {self.primary.port} 1\n"
            "sentinel down-after-milliseconds feeds 2000\nsentinel failover-timeout feeds 5000\n"
        )
        return [*command, "--sentinel"]

    def answers(self):
        return b"+slave" in self.log_file.read_bytes()


class MovingAddress:
    """Like a managed Redis's DNS name: new connections go to `node`, and open ones stay as they were."""

    def __init__(self, node, exits):
        self.node = node
        self._listener = exits.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=self._listener.accept()[:1], daemon=True).start()

    def _join(self, client):
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", self.node.port)) as server:
            threading.Thread(target=_copy, args=(client, server), daemon=True).start()
            _copy(server, client)


def _copy(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def start_cluster(folder, exits):
    """Three primaries, and a replica of the first."""
    options = {"cluster_enabled": "yes", "cluster_node_timeout": 3000}
    nodes = [Node(folder, exits, cluster_port=free_port(), **options) for _ in range(4)]
    for number, node in enumerate(nodes):
        node.id = node.client.execute_command("CLUSTER MYID").decode()
        node.client.execute_command("CLUSTER SET-CONFIG-EPOCH", number + 1)
    for number, node in enumerate(nodes[:3]):
        node.client.execute_command(
            "CLUSTER ADDSLOTS", *range(number * 5462, min((number + 1) * 5462, 16384))
        )
    for node in nodes[1:]:
        nodes[0].client.execute_command("CLUSTER MEET", "127.0.0.1", node.port, node.options["cluster-port"])
    wait_until(lambda: all(len(node.client.cluster("SLOTS")) == 3 for node in nodes), "the nodes to meet")
    nodes[3].client.execute_command("CLUSTER REPLICATE", nodes[0].id)
    nodes[3].wait_for_sync()
    wait_until(
        lambda: all(node.client.cluster("INFO")["cluster_state"] == "ok" for node in nodes), "the cluster"
    )
    return nodes
