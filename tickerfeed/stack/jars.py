"""Apache Kafka's jars: fetched once from Maven Central, checked, and kept in the user's cache folder."""

import hashlib
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPException
from importlib.resources import files
from pathlib import Path
from urllib.request import urlopen

from models.progress import progress
from tickerfeed.stack.server import NotInstalled

MAVEN_CENTRAL = "https://repo.maven.apache.org/maven2"

log = logging.getLogger(__name__)


def kafka_jars() -> list[Path]:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tickerfeed" / "kafka"
    lines = files(__package__).joinpath("jars.txt").read_text().splitlines()
    checksums = {path: checksum for checksum, path in (line.split() for line in lines if line[0] != "#")}
    return fetch_missing(checksums, os.environ.get("MAVEN_REPO_URL") or MAVEN_CENTRAL, folder)


def fetch_missing(checksums: dict[str, str], repository: str, folder: Path) -> list[Path]:
    """The files of `checksums` (path in the repository to SHA-256), as they lie in `folder`."""
    missing = [path for path in checksums if not (folder / Path(path).name).exists()]
    if missing:
        log.info("Fetching Apache Kafka into %s", folder)
        folder.mkdir(parents=True, exist_ok=True)
        fetch = partial(_fetch, repository.rstrip("/"), folder)
        with progress("Fetching Apache Kafka", len(missing)) as advance, ThreadPoolExecutor(8) as pool:
            for _ in pool.map(fetch, missing, [checksums[path] for path in missing]):
                advance(1)
    return [folder / Path(path).name for path in checksums]


def _fetch(repository: str, folder: Path, path: str, checksum: str) -> None:
    name = Path(path).name
    try:
        with urlopen(f"{repository}/{path}", timeout=60) as response:
            content = response.read()
    except (OSError, HTTPException) as error:
        raise NotInstalled(f"cannot fetch {name} ({error}): MAVEN_REPO_URL can name a mirror") from error
    if hashlib.sha256(content).hexdigest() != checksum:
        raise NotInstalled(f"{name} does not have the expected checksum, so it was not kept")
    # Renamed into place, so that no later run finds half a file.
    partly = folder / f"{name}.{os.getpid()}"
    partly.write_bytes(content)
    partly.replace(folder / name)
