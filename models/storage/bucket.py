"""The requests that are made of S3. Only this module knows the client library, which is an extra."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

from models.errors import InputError
from models.storage.errors import StorageUnavailable, WriteConflict

if TYPE_CHECKING:
    from obstore import GetOptions, ObjectMeta, PutMode

ADVICE = "Check `home`, AWS_ENDPOINT_URL, AWS_REGION and the AWS credentials"
RESENDS = 2
PAGE = 1000  # Keys in one answer to a listing.


class Bucket:
    """Raises FileNotFoundError, WriteConflict or StorageUnavailable."""

    def __init__(self, name: str) -> None:
        _check_variables()
        self._name = name
        with self._errors(""):
            # The endpoint and the credentials come from the environment. Callers wait out longer outages.
            self._store = S3Store(
                name,
                client_options={"allow_http": True, "timeout": "10m", "read_timeout": "60s"},
                retry_config={"max_retries": 4, "retry_timeout": timedelta(seconds=8)},
            )

    def head(self, key: str) -> "ObjectMeta":
        with self._errors(key):
            return self._store.head(key)

    def read(self, key: str) -> tuple[bytes, str | None]:
        """The content and its ETag."""
        with self._errors(key):
            answer = self._store.get(key)
            etag = answer.meta["e_tag"]
            return bytes(answer.bytes()), etag

    def stream(self, key: str, etag: str | None) -> Iterator[bytes]:
        options: GetOptions = {"if_match": etag} if etag else {}
        with self._errors(key):
            yield from map(bytes, self._store.get(key, options=options).stream())

    def put(
        self, key: str, content: bytes | Path, etag: str | None = None, *, new: bool = False
    ) -> str | None:
        """Only over the version `etag`, if given, or only where there is none, if `new`. Returns the ETag."""
        mode: PutMode = "create" if new else {"e_tag": etag} if etag else "overwrite"

        def send() -> str | None:
            with self._errors(key):
                # In one request: the parts of an upload that was killed would stay in the bucket, unseen.
                return self._store.put(key, content, mode=mode, use_multipart=False)["e_tag"]

        # The library does not resend a conditional write whose connection drops, as MinIO's do after a
        # conflict. Resending is safe: if the first did arrive, the condition now fails.
        for _ in range(0 if mode == "overwrite" else RESENDS):
            with suppress(StorageUnavailable):
                return send()
        return send()

    def delete(self, keys: list[str]) -> None:
        with self._errors(keys[0]):
            self._store.delete(keys)

    def children(self, key: str) -> tuple[list[str], list["ObjectMeta"]]:
        """The folders and the files that are directly in a folder."""
        with self._errors(key):
            found = self._store.list_with_delimiter(key)
            return list(found["common_prefixes"]), list(found["objects"])

    def descendants(self, key: str, after: str | None = None) -> Iterator["ObjectMeta"]:
        """In the order of their keys, fetched as they are needed."""
        with self._errors(key):
            for page in self._store.list(key, offset=after, chunk_size=PAGE):
                yield from page

    @contextmanager
    def _errors(self, key: str) -> Iterator[None]:
        """The library's message is never passed on: it quotes the server, which may quote credentials."""
        url = f"s3://{self._name}/{key}"
        try:
            yield
        except (AlreadyExistsError, PreconditionError):
            raise WriteConflict(f"{url} was changed by another process") from None
        except (BaseError, OSError) as error:
            cause = _cause(str(error))
            if isinstance(error, FileNotFoundError) and cause != "NoSuchBucket":
                raise FileNotFoundError(f"there is no {url}") from None
            raise StorageUnavailable(f"{url}: {cause}. {ADVICE}") from None


def _check_variables() -> None:
    """The library panics on what makes no URL or no header."""
    for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT"):
        if name in os.environ and not re.fullmatch(
            r"https?://[\w.:\[\]-]+(/\S*)?", os.environ[name], re.ASCII
        ):
            raise InputError(f"{name} must be unset, or http[s]://host[:port]")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION"):
        if not os.environ.get(name, "").isprintable():
            raise InputError(f"{name} holds a line break or another control character")


def _cause(message: str) -> str:
    if found := re.search(r"<Code>(\w+)</Code>", message) or re.search(r"status code: (\d+[ \w]*)", message):
        return found[1]
    known = re.search(r"Connection refused|(?i:timed ?out|certificate|dns error|redirect)", message)
    return f"no answer from S3 ({known[0]})" if known else "no answer from S3"
