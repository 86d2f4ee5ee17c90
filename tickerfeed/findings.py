"""One line of `doctor`'s report."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "FAILED"]
    subject: str
    text: str
