"""Removes what a wire puts before a story's own words."""

import re

# "BREAKING:", and the "财联社5月28日电," of a flash that has no title but its first sentence.
_LABEL = re.compile(
    r"^(?:(?:breaking|exclusive|urgent|快讯|独家|突发) ?[-:|]+|[^,:]{0,12}\d+日[电讯],) ?", re.I
)
# "NEW YORK, May 2 (Reuters) -", and "BOSTON, May 2, 2024 /PRNewswire/ --".
_DATELINE = re.compile(r"^.{0,60}?[)/] ?-+ ?")


def without_label(headline: str) -> str:
    return _LABEL.sub("", headline)


def without_dateline(body: str) -> str:
    return _DATELINE.sub("", without_label(body))
