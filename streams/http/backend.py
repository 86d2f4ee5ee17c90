"""What the HTTP routes read: a worker, or the demo."""

from collections.abc import Sequence
from typing import Protocol

from models.alerts.policy import AlertPolicy
from models.engine import Engine
from models.registry.registry import Registry
from streams.clients import BatchReports


class Backend(Protocol):
    """Each coroutine raises TimeoutError if the store does not answer, with its name unless it is Redis."""

    @property
    def registry(self) -> Registry: ...

    @property
    def reports(self) -> BatchReports: ...

    @property
    def alert_policy(self) -> AlertPolicy: ...

    @property
    def engine(self) -> Engine | None: ...

    @property
    def market(self) -> str | None:
        """That of symbols that name none: `[events] market`."""

    def waiting_for(self) -> list[str]:
        """What keeps it from being ready. Empty when it is."""

    def some_users(self, most: int) -> list[str]:
        """Ids for a newcomer to the console to try."""

    async def profiles(self, user_ids: Sequence[str]) -> list[bytes]:
        """Ready for the engine until the next await, and b"" for an unknown user."""

    async def record_served(self, user_id: str, body: bytes) -> None:
        """Returns once the audit trail cannot lose this list. It is not to be served before."""

    async def alert_history(self, user_id: str) -> bytes:
        """For `decode_history`."""

    async def symbols(self, user_id: str, keys: Sequence[int]) -> dict[int, str]: ...


def live_engine(backend: Backend) -> Engine:
    """Ask again after each await, since a swap may have come in between."""
    assert backend.engine is not None  # The guard lets nothing through until there is one.
    return backend.engine
