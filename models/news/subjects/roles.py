"""The part that a company plays where it is named: it acts, it is a source, or it is named in passing."""

import re
from collections.abc import Iterable
from enum import Enum

from models.graph.master import Security
from models.news.names import Candidate
from models.news.subjects import cues
from models.news.subjects.story import LEAD, StoryLayout


class Role(Enum):
    ACTOR = "actor"  # It does something, or something is done to it.
    SOURCE = "source"  # It is quoted, rates another company or arranges its deal.
    BYSTANDER = "bystander"  # It serves to describe someone else: "Apple supplier Foxconn".


# The industries whose trade is to have views on others.
_COMMENTATORS = re.compile(
    r"证券|券商|资讯|Broker(?:age|s/|s$)|Banks?$|Investment (?:Bank|Manage)|Asset Manage|Capital Markets"
    r"|Savings Inst|Exchanges|Research|Publishing|Newspapers"
)


class RoleFinder:
    def __init__(self, securities: Iterable[Security]) -> None:
        self._commentators = {
            f"stock:{security.symbol}"
            for security in securities
            if any(map(_COMMENTATORS.search, security.industry)) or security.name.endswith("证券")
        }

    def roles(self, story: StoryLayout) -> list[Role]:
        """One for each of the story's companies."""
        links = story.companies
        several = len({link.entities for link in links}) > 1
        throughout = {link.entities: Role.SOURCE for link in links if self._experts_quoted(story, link)}
        throughout |= {link.entities: Role.SOURCE for link in self._raters(story)}
        if story.chinese:
            announcing = (link for link in links if cues.ANNOUNCES.match(story.text, link.end))
            throughout |= {link.entities: Role.ACTOR for link in announcing}
        return [throughout.get(link.entities) or self._role(story.text, link, several) for link in links]

    def _raters(self, story: StoryLayout) -> list[Candidate]:
        """The commentators in a headline about the rating of a company that is none."""
        named = [link for link in story.companies if link.start < story.headline_end]
        raters = [link for link in named if link.entities[0] in self._commentators]
        is_rating = 0 < len(raters) < len(named) and cues.ON_A_RATING.search(story.headline[:LEAD].lower())
        return raters if is_rating else []

    def _experts_quoted(self, story: StoryLayout, link: Candidate) -> bool:
        """The body opens with a commentator's analysts, under a headline on none of its own affairs."""
        early = story.lead_start <= link.start < story.lead_end + LEAD
        if not early or link.entities[0] not in self._commentators:
            return False
        before, after = _around(story.text, link)
        quoted = cues.SOURCE_BEFORE.search(before) or cues.ITS_EXPERTS.match(after)
        return bool(quoted) and not cues.OWN_AFFAIRS.search(story.headline[:LEAD].lower())

    def _role(self, text: str, link: Candidate, several: bool) -> Role:
        """`several` is whether the story names other companies."""
        before, after = _around(text, link)
        commentator = link.entities[0] in self._commentators
        if (
            (cues.SOURCE_BEFORE.search(before) and (commentator or not after.startswith("'")))
            or cues.SOURCE_AFTER.match(after)
            or (several and cues.RATES_ANOTHER.match(after))
            or (commentator and _speaks_of_others(before, after, several))
        ):
            return Role.SOURCE
        if cues.BYSTANDER_BEFORE.search(before[-14:]) or cues.BYSTANDER_AFTER.match(after):
            return Role.BYSTANDER
        if any(right.match(after) and left.search(before) for left, right in cues.BYSTANDER_BETWEEN):
            return Role.BYSTANDER
        return Role.ACTOR


def _around(text: str, link: Candidate) -> tuple[str, str]:
    before = text[max(link.start - 50, 0) : link.start].rpartition("\n")[2]
    return before.lower(), text[link.end : link.end + 90].partition("\n")[0].lower().removeprefix(".")


def _speaks_of_others(before: str, after: str, several: bool) -> bool:
    if cues.HIRED_BEFORE.search(before) and cues.ARRANGES.match(after):
        return True
    if cues.SPEAKS_OF_ITSELF.match(after) and not cues.RATES_ANOTHER.match(after):
        return False
    if before.endswith((" on ", " for ")):  # It is the one being rated.
        return False
    if not several and cues.OWN_AFFAIRS.search(f"{before} {after}"):
        return False
    closes = cues.CREDIT_BEFORE.search(before) and (
        after[:6] in ("", " about") or (before[-2:-1].isalpha() and cues.ITS_SPOKESMAN.match(after))
    )
    opens = several and not before and after.startswith(": ")
    return bool(
        opens
        or closes
        or cues.CITED_BEFORE.search(before)
        or cues.OPINES.match(after)
        or cues.RATES.match(after)
    )
