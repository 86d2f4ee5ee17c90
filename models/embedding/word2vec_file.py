"""word2vec's text format: a line with the count and dimension, then a word and its numbers on each line."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from models.arrays import Floats
from models.errors import InputError

log = logging.getLogger(__name__)


def words_for(names: Sequence[str]) -> list[str]:
    """A word ends at the first space, so spaces in a name become underscores."""
    named: dict[str, str] = {}
    for name in names:
        word = "_".join(name.split())
        if named.setdefault(word, name) != name:
            raise InputError(f"the nodes {named[word]!r} and {name!r} would both be saved as {word!r}")
    if changed := [(name, word) for word, name in named.items() if word != name]:
        log.warning(
            "the format allows no spaces in names (%d have them): %r is saved as %r",
            len(changed),
            *changed[0],
        )
    return list(named)


def write_vectors(file: BinaryIO, words: Sequence[str], vectors: Floats) -> None:
    """`vectors` is (words, dim)."""
    file.write(b"%d %d\n" % vectors.shape)
    for word, vector in zip(words, vectors, strict=True):
        # A JSON encoder prints numbers several times as fast as string formatting does.
        numbers = msgspec.json.encode(vector.astype(float).round(6).tolist())
        file.write(b"%b %b\n" % (word.encode(), numbers[1:-1].replace(b",", b" ")))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Fails at once if `path` cannot be written, and leaves what is there until the new file is whole."""
    if path.exists() and not path.is_file():  # A pipe or a device.
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
