"""A file or a folder under `home`, wherever that is."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

from models.storage.s3_path import S3Path

Location: TypeAlias = Path | S3Path

S3_URL = re.compile(
    r"(?i:s3)://(?P<bucket>[a-z0-9][a-z0-9._-]+)(?P<key>(/(?!\.\.?(/|$))[\w.=+@-]+)*)/*", re.ASCII
)


def parse_location(value: object) -> Location:
    """Raises ValueError, which never quotes the value: a mistaken URL may hold a password."""
    if isinstance(value, S3Path):
        return value
    if not isinstance(value, str | Path):
        raise ValueError("must be a folder, or s3://bucket/prefix")
    if not re.match(r"[A-Za-z][A-Za-z0-9+.-]+:/", str(value)):
        return Path(value).expanduser()
    if not (url := S3_URL.fullmatch(str(value))):
        raise ValueError(
            "must be a folder, or s3://bucket/prefix with only letters, digits and . _ - = + @ in the "
            "prefix. The endpoint and the credentials go in the AWS variables"
        )
    if not find_spec("obstore"):
        raise ValueError("on S3 needs `pip install 'tickerfeed[s3]'`")
    return S3Path(url["bucket"], url["key"].strip("/"))


def is_remote(location: Location) -> bool:
    """Whether each look at it is a request, and is charged for."""
    return isinstance(location, S3Path)
