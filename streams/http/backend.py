"""What the HTTP routes read: a worker, or the demo."""

from collections.abc import Sequence
from typing import Protocol

from models.engine import Engine
from models.registry.registry import Registry


class Backend(Protocol):
    """Each coroutine raises TimeoutError if the store does not answer."""

    @property
    def registry(self) -> Registry: ...

    @property
    def engine(self) -> Engine | None: ...

    @property
    def market(self) -> str | None:
        """That of symbols that name none: `[events] market`."""

    def waiting_for(self) -> list[str]:
        """What keeps it from being ready. Empty when it is."""

    async def profiles(self, user_ids: Sequence[str]) -> list[bytes]:
        """Ready for the engine until the next await, and b"" for an unknown user."""

    async def profile(self, user_id: str) -> bytes: ...

    async def alert_history(self, user_id: str) -> bytes:
        """For `decode_history`."""

    async def symbols(self, user_id: str, keys: Sequence[int]) -> dict[int, str]: ...


def live_engine(backend: Backend) -> Engine:
    """Ask again after each await, since a swap may have come in between."""
    assert backend.engine is not None  # The guard lets nothing through until there is one.
    return backend.engine
