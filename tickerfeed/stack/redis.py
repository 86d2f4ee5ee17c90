"""redis-server, keeping its data across restarts."""

from pathlib import Path

from tickerfeed.stack.server import Server, find_program


class RedisServer(Server):
    name = "Redis"

    def __init__(self, folder: Path, port: int, password: str | None = None) -> None:
        super().__init__(folder, port)
        self.options = {"bind": "127.0.0.1", "port": str(port), "appendonly": "yes", "save": ""}
        if password:
            self.options["requirepass"] = password

    @property
    def url(self) -> str:
        return f"redis://127.0.0.1:{self.port}"

    def prepare(self) -> list[str]:
        program = find_program("redis-server", "install it (apt: redis-server; brew: redis)")
        # In a file, because a password among the arguments would show in the list of processes.
        text = "".join(f"{name} {_quoted(value)}\n" for name, value in self.options.items())
        (self.folder / "redis.conf").write_text(text)
        return [program, "redis.conf"]

    def answers(self) -> bool:
        return b"Ready to accept connections" in self.log_file.read_bytes()


def _quoted(value: str) -> str:
    return (
        '"'
        + "".join(chr(byte) if bytes([byte]).isalnum() else f"\\x{byte:02x}" for byte in value.encode())
        + '"'
    )
