"""Removes what a wire puts before a story's own words."""

import re

# "BREAKING:", and the "财联社5月28日电," of a flash that has no title but its first sentence.
_LABEL = re.compile(
    r"^(?:(?:breaking|exclusive|urgent|快讯|独家|突发) ?[-:|]+|[^,:]{0,12}\d+日[电讯],) ?", re.I
)


def without_label(text: str) -> str:
    return _LABEL.sub("", text)
