"""A lock on S3: an object that names its holder, is empty when free, and changes only by conditional writes.

The holder keeps rewriting it. A waiter that sees it unchanged for LEASE_SECONDS takes it over, so no two
clocks need agree. A holder that may have been taken for dead must renew it before it changes anything.
"""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING

from models.errors import InputError
from models.storage.errors import WriteConflict

if TYPE_CHECKING:
    from models.storage.bucket import Bucket

LEASE_SECONDS = 20.0

_held: ContextVar[tuple["Lease", ...]] = ContextVar("held", default=())
_checked_buckets: set["Bucket"] = set()


def confirm_leases() -> None:
    """Raises WriteConflict if this thread has lost a lock that it took."""
    for lease in _held.get():
        lease.renew(if_older_than=LEASE_SECONDS / 2)


class Lease:
    def __init__(self, bucket: "Bucket", key: str) -> None:
        self._bucket, self._key = bucket, key
        self._holder = uuid.uuid4().hex.encode()
        self._etag: str | None = None
        self._written_at = 0.0
        self._writing = Lock()

    @contextmanager
    def held(self) -> Iterator[None]:
        self._acquire()
        released = Event()
        renewer = Thread(target=self._keep_renewing, args=[released], daemon=True)
        renewer.start()
        before = _held.set((*_held.get(), self))
        try:
            self._require_conditional_writes()
            yield
        finally:
            _held.reset(before)
            released.set()
            renewer.join()
            with suppress(OSError):  # Then it lapses.
                self._bucket.put(self._key, b"", self._etag)

    def renew(self, if_older_than: float = 0.0) -> None:
        with self._writing:
            if time.time() - self._written_at < if_older_than:
                return
            try:
                self._write(self._etag)
            except (WriteConflict, FileNotFoundError):
                content, etag = self._read()
                if not content.startswith(self._holder):
                    raise WriteConflict(f"the lock {self._key} has passed to another process") from None
                self._write(etag)  # An earlier renewal had arrived, but its answer had not.

    def _acquire(self) -> None:
        seen, since = None, time.monotonic()
        while True:
            content, etag = self._read()
            if etag != seen:
                seen, since = etag, time.monotonic()
            if not content or content.startswith(self._holder) or time.monotonic() - since > LEASE_SECONDS:
                with suppress(WriteConflict):
                    return self._write(etag)
            time.sleep(LEASE_SECONDS / 50)

    def _keep_renewing(self, released: Event) -> None:
        while not released.wait(LEASE_SECONDS / 5):
            with suppress(OSError):  # The holder learns of it before its next change.
                self.renew()

    def _read(self) -> tuple[bytes, str | None]:
        try:
            return self._bucket.read(self._key)
        except FileNotFoundError:
            return b"", None

    def _write(self, over: str | None) -> None:
        # The wall clock, as the monotonic one stops while a machine is suspended.
        began = time.time()
        # An ETag is a hash of the content, so each renewal needs content of its own.
        content = b"%s %s" % (self._holder, uuid.uuid4().hex.encode())
        self._etag = self._bucket.put(self._key, content, over, new=over is None)
        self._written_at = began

    def _require_conditional_writes(self) -> None:
        """Some servers ignore the conditions, and would give the lock to everyone."""
        if self._bucket in _checked_buckets:
            return
        for etag in (None, '"0"'):
            with suppress(WriteConflict):
                self._bucket.put(self._key, b"", etag, new=etag is None)
                raise InputError("the S3 server of `home` ignores If-None-Match or If-Match: upgrade it")
        _checked_buckets.add(self._bucket)
