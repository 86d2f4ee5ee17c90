"""Sorting a history that may not fit in memory by shard, through a temporary file."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Generic, TypeVar

import msgspec

from streams.runtime.shards import SHARDS

Item = TypeVar("Item")

MEMORY_BYTES = 32 << 20


class ShardSpool(Generic[Item]):
    """The file has no name, so nothing of the users is left behind, even by a crash."""

    def __init__(self, item_type: type[Item]) -> None:
        self._decoder = msgspec.json.Decoder(item_type)
        self._encoder = msgspec.json.Encoder()
        self._buffers = [bytearray() for _ in range(SHARDS)]
        self._spans: list[list[tuple[int, int]]] = [[] for _ in range(SHARDS)]  # Starts and lengths.
        self._sizes = [0] * SHARDS
        self._buffered = 0
        self._file: IO[bytes] | None = None

    def add(self, shard: int, item: Item) -> None:
        line = self._encoder.encode(item) + b"\n"
        self._buffers[shard] += line
        self._sizes[shard] += len(line)
        self._buffered += len(line)
        if self._buffered > MEMORY_BYTES:
            self._spill()

    def take(self, shard: int) -> list[Item]:
        """What was added since the last time, in order."""
        items = []
        for start, length in self._spans[shard]:
            assert self._file is not None
            self._file.seek(start)
            items += self._decoder.decode_lines(self._file.read(length))
        items += self._decoder.decode_lines(self._buffers[shard])
        self._spans[shard], self._buffers[shard] = [], bytearray()
        return items

    def groups(self, size: int) -> Iterator[range]:
        """All the shards, in runs of about `size` bytes."""
        first = total = 0
        for shard in range(SHARDS):
            total += self._sizes[shard]
            if total >= size or shard == SHARDS - 1:
                yield range(first, shard + 1)
                first, total = shard + 1, 0

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _spill(self) -> None:
        file = self._file = self._file or TemporaryFile()  # noqa: SIM115
        for buffer, spans in zip(self._buffers, self._spans, strict=True):
            spans.append((file.seek(0, 2), len(buffer)))
            file.write(buffer)
            buffer.clear()
        self._buffered = 0
