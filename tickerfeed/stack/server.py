"""A server run as a child process, with its data and log in one folder."""

import shutil
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path

from models.errors import InputError

START_SECONDS = 180
STOP_SECONDS = 60


class NotInstalled(InputError):
    """A program that the local stack needs is not on this machine."""


class ServerFailed(ConnectionError):
    """A server of the local stack did not start, or stopped unasked."""


class Server(ABC):
    """May be stopped and started again, and then has the data it had."""

    name: str
    process_group: int | None = None  # 0 gives it one of its own.

    def __init__(self, folder: Path, port: int) -> None:
        self.folder = folder.resolve()
        self.port = port
        self.log_file = self.folder / "server.log"
        self.process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def prepare(self) -> list[str]:
        """Writes the server's files, and returns the command that runs it."""

    @abstractmethod
    def answers(self) -> bool: ...

    def start(self) -> None:
        if is_listening(self.port):
            raise InputError(f"port {self.port} is in use: is {self.name} running already?")
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        command = self.prepare()
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=self.process_group,
            )
        deadline = time.monotonic() + START_SECONDS
        while not self.answers():
            self.check()
            if time.monotonic() > deadline:
                raise ServerFailed(f"{self.name} did not start in {START_SECONDS} s: see {self.log_file}")
            time.sleep(0.05)

    def check(self) -> None:
        if self.process and self.process.poll() is not None:
            raise ServerFailed(
                f"{self.name} stopped with status {self.process.returncode}: see {self.log_file}"
            )

    def stop(self) -> None:
        if self.process is None:
            return
        self.process.terminate()
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.process = None


def find_program(name: str, advice: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise NotInstalled(f"{name} is not installed: {advice}")
    return path


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", port)) == 0


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
