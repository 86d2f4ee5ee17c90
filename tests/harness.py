"""An installation of Tickerfeed for one test, driven as a user would drive it."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families
from redis import Redis

from streams.kafka.settings import ROLES
from streams.kafka.topics import MAX_OUTPUT_BYTES
from tickerfeed.settings import load_settings
from tickerfeed.stack.server import free_port

PATIENCE = 180  # Seconds. Only a failing test waits this long.
TICKERFEED = [sys.executable, "-m", "tickerfeed"]


def wait_until(condition, what="the condition", seconds=PATIENCE):
    """Polls `condition` until it gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def http_get(address, path, token=None):
    """(status, body), with status 0 if nothing answers."""
    request = Request(
        f"http://{address}{path}", headers={"Authorization": f"Bearer {token}"} if token else {}
    )
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return 0, ""


class Service(subprocess.Popen):
    """A command that stays up, with its output in a file and, if it serves HTTP, a port of its own."""

    def __init__(self, command, folder, env, http):
        self.http = http
        self.log_file = folder / f"{uuid.uuid4().hex[:8]}.log"
        with self.log_file.open("wb") as log:
            super().__init__(command, cwd=folder, env=env, stdout=log, stderr=log, start_new_session=True)

    @property
    def log(self):
        return self.log_file.read_text()

    def get(self, path, token=None):
        return http_get(self.http, path, token)

    def json(self, path, token=None):
        """The body of a 200, or else None."""
        status, body = self.get(path, token)
        return json.loads(body) if status == 200 else None

    def metric(self, name, **labels):
        """The sum of the samples of tickerfeed_NAME that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name == f"tickerfeed_{name}" and labels.items() <= sample.labels.items()
        )

    def wait_until(self, condition, what="the condition"):
        """As `wait_until`, but fails at once if the process ends."""

        def check():
            assert self.poll() is None, f"exited with {self.returncode} before {what}:\n{self.log[-4000:]}"
            return condition()

        return wait_until(check, what)

    def ready(self, path="/readyz"):
        self.wait_until(lambda: self.get(path)[0] == 200, path)
        return self

    def stop(self):
        """Sends SIGTERM and returns the exit status."""
        self.terminate()
        return self.wait(PATIENCE)

    def kill_with_children(self):
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
            self.wait()


class Site:
    """Has its own prefix, home and ports. Change `env`, or call `configure`, before starting anything."""

    def __init__(self, folder: Path, kafka: str, redis: str):
        self.folder = folder
        self.home = folder / "home"
        self.services = []
        self.env = os.environ | {
            "TICKERFEED_KAFKA": kafka,
            "TICKERFEED_REDIS": redis,
            "TICKERFEED_HOME": str(self.home),
            "TICKERFEED_PREFIX": f"t{uuid.uuid4().hex[:8]}-",
            "TICKERFEED_TOPICS__PARTITIONS": "3",
        }

    def configure(self, toml):
        (self.folder / "tickerfeed.toml").write_text(toml)

    @property
    def settings(self):
        return load_settings(self.folder, self.env)

    @property
    def cluster(self):
        return self.settings.cluster

    def run(self, *arguments, status=0, **env):
        """Runs a command to its end. Unless `status` is None, that must be how it exits."""
        done = subprocess.run(
            [*TICKERFEED, *map(str, arguments)],
            cwd=self.folder,
            env=self.env | env,
            capture_output=True,
            text=True,
            timeout=5 * PATIENCE,
        )
        assert status in (None, done.returncode), f"{arguments} exited with {done.returncode}:\n{done.stderr}"
        return done

    def start(self, *arguments, **env):
        """Starts a command without waiting for it: see `Service.ready`."""
        port = free_port()
        ports = {"TICKERFEED_HTTP": f"127.0.0.1:{port}", "TICKERFEED_BATCH_HTTP": f"127.0.0.1:{port}"}
        command = [*TICKERFEED, *map(str, arguments)]
        self.services.append(Service(command, self.folder, self.env | ports | env, f"127.0.0.1:{port}"))
        return self.services[-1]

    def producer(self, **options):
        self.cluster.ensure_topics()
        return KafkaProducer(**self.cluster.client_options(), max_request_size=MAX_OUTPUT_BYTES, **options)

    def send(self, role, events):
        """Sends unkeyed records: a dict as JSON, bytes and None as they are."""
        topic, producer = self.cluster.topic(role), self.producer(linger_ms=5)
        values = [json.dumps(event).encode() if isinstance(event, dict) else event for event in events]
        # kafka-python will not send a record with neither key nor value.
        sent = [producer.send(topic, value, key=b"k" if value is None else None) for value in values]
        producer.flush()
        producer.close()
        assert all(future.succeeded() for future in sent)

    def records(self, role):
        """Every committed record that the topic holds now, in order within each partition."""
        topic = self.cluster.topic(role)
        options = {"isolation_level": "read_committed", "fetch_max_wait_ms": 50, "max_poll_records": 10_000}
        consumer = KafkaConsumer(**self.cluster.client_options(), **options)
        try:
            partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]
            consumer.assign(partitions)
            consumer.seek_to_beginning()
            ends, records = consumer.end_offsets(partitions), []
            while any(consumer.position(partition) < end for partition, end in ends.items()):
                for batch in consumer.poll(200).values():
                    records += batch
            return records
        finally:
            consumer.close()

    def read(self, role):
        """The topic's values as JSON, with None for a tombstone."""
        return [record.value and json.loads(record.value) for record in self.records(role)]

    def feeds(self):
        """What compaction would leave: each user's last feed, or None if it was erased."""
        last = {record.key.decode(): record.value for record in self.records("recommendations")}
        return {user: value and json.loads(value) for user, value in last.items()}

    def stop(self):
        for service in self.services:
            service.kill_with_children()

    def delete_data(self):
        settings = self.settings
        with settings.cluster.admin() as admin:
            admin.delete_topics([settings.cluster.topic(role) for role in ROLES], raise_errors=False)
        with Redis.from_url(settings.redis) as redis:
            if keys := list(redis.scan_iter(f"{settings.prefix}*", count=10_000)):
                redis.unlink(*keys)
