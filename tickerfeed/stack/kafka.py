"""One Apache Kafka node in KRaft mode, both broker and controller."""

import base64
import os
import subprocess
import uuid
from pathlib import Path

from tickerfeed.stack.jars import kafka_jars
from tickerfeed.stack.server import Server, ServerFailed, find_program, free_port

JVM_OPTIONS = (
    # A small heap and the quick compiler only: a broker mostly moves bytes, and this one shares a laptop.
    *("-Xms128m", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"),
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",  # It says when it has started.
)
ONE_SMALL_NODE = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "log.dirs": "data",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "broker.heartbeat.interval.ms": "500",
    "log.cleaner.dedupe.buffer.size": str(16 << 20),
    "num.network.threads": "2",
    "num.io.threads": "2",
}


class KafkaServer(Server):
    name = "Kafka"

    def __init__(self, folder: Path, port: int) -> None:
        super().__init__(folder, port)
        self.listeners = {"PLAINTEXT": port}  # Security protocol to port.
        self.properties = dict(ONE_SMALL_NODE)

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    def prepare(self) -> list[str]:
        program = find_program(
            "java", "Kafka needs Java 17 or later (apt: default-jre-headless; brew: openjdk)"
        )
        java = [program, *JVM_OPTIONS, "-cp", os.pathsep.join(map(str, kafka_jars()))]
        self._write_properties()
        if not (self.folder / "data" / "meta.properties").exists():
            self._format(java)
        return [*java, "kafka.Kafka", "server.properties"]

    def answers(self) -> bool:
        return b"Kafka Server started" in self.log_file.read_bytes()

    def _write_properties(self) -> None:
        controller = f"127.0.0.1:{free_port()}"
        listeners = ",".join(f"{protocol}://127.0.0.1:{port}" for protocol, port in self.listeners.items())
        protocols = "".join(f",{protocol}:{protocol}" for protocol in self.listeners)
        properties = self.properties | {
            "listeners": f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": f"CONTROLLER:PLAINTEXT{protocols}",
            "controller.quorum.voters": f"1@{controller}",
        }
        text = "".join(f"{name}={value}\n" for name, value in properties.items())
        (self.folder / "server.properties").write_text(text)

    def _format(self, java: list[str]) -> None:
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        tool = [
            "kafka.tools.StorageTool",
            "format",
            f"--cluster-id={cluster_id}",
            "--config=server.properties",
        ]
        with self.log_file.open("wb") as log:
            if subprocess.run([*java, *tool], cwd=self.folder, stdout=log, stderr=log).returncode:
                raise ServerFailed(f"Kafka, which needs Java 17 or later, did not start: see {self.log_file}")
