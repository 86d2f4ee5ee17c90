"""Tickerfeed's own long-running commands, as children of one terminal."""

import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import IO, TYPE_CHECKING, Self

from models.errors import InputError
from tickerfeed.stack.local import LocalStack
from tickerfeed.stack.server import STOP_SECONDS, ServerFailed, is_listening

if TYPE_CHECKING:
    from tickerfeed.settings import Settings


class Services:
    """Runs each command for the length of a `with` block. Each line of its log starts with its name."""

    def __init__(self, commands: Sequence[Sequence[str]]) -> None:
        self._commands = commands
        self._processes: dict[str, subprocess.Popen[str]] = {}
        self._relays: list[threading.Thread] = []

    def __enter__(self) -> Self:
        for name, *arguments in self._commands:
            # -P keeps a folder named `models` or `batch` in the working directory from shadowing ours.
            self._processes[name] = process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tickerfeed", name, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
            self._relays.append(threading.Thread(target=_relay, args=(name, process.stdout), daemon=True))
            self._relays[-1].start()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            for process in self._processes.values():
                process.terminate()
            with suppress(subprocess.TimeoutExpired):
                for process in self._processes.values():
                    process.wait(STOP_SECONDS)
        finally:
            for process in self._processes.values():
                process.kill()
        for relay in self._relays:
            relay.join(1)

    def check(self) -> None:
        for name, process in self._processes.items():
            if process.poll() is not None:
                raise ServerFailed(
                    f"`tickerfeed {name}` stopped with status {process.returncode}; its log is above"
                )

    def is_ready(self, worker_address: str) -> bool:
        with (
            suppress(OSError, HTTPException),
            closing(HTTPConnection(worker_address, timeout=5)) as connection,
        ):
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
        return False


def local_stack_unless_running(settings: "Settings", exits: ExitStack) -> LocalStack | None:
    """None if the settings name servers elsewhere, or ones here that are up already."""
    try:
        stack = LocalStack.as_configured(settings)
    except InputError:
        return None
    if is_listening(stack.kafka.port) and is_listening(stack.redis.port):
        return None
    print("Starting Kafka and Redis.", file=sys.stderr)
    # Ctrl-C must not reach them, since the worker needs both to finish what it has in hand.
    stack.kafka.process_group = stack.redis.process_group = 0
    return exits.enter_context(stack)


def _relay(name: str, lines: IO[str]) -> None:
    for line in lines:
        sys.stderr.write(f"{name:<6} | {line}")
