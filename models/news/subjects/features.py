"""The features of each company in a story, and their weights before any are fitted."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from models.news.names import SURE, Candidate
from models.news.subjects import headline
from models.news.subjects.roles import Role
from models.news.subjects.story import StoryLayout
from models.news.text import chinese
from models.news.text.plain import HAN

Features = dict[str, float]
Company = tuple[str, ...]  # The ids of its share classes.

FULL_BODY = 500  # Characters. A longer body is more than a summary.

# Log-odds that the story is about the company.
PRIOR_WEIGHTS = {
    "named": -2.0,  # All that a source gets.
    # In the headline.
    "headline": 2.9,
    "headline_first": 5.0,
    "crowded": -2.2,  # For each e-fold of names beyond three.
    "counterparty": -2.0,  # Named in another company's filing.
    "unconfirmed": -7.0,  # A doubtful name that a full body does not bear out.
    # Only in the body.
    "lead": 0.8,
    "opens": 1.5,  # The lead starts with it.
    "echoed": 3.0,  # The headline has a name of it that could not be linked there.
    "flash_first": 1.4,  # The first company of a Chinese flash, whose headlines often leave it out.
    "late": -1.5,  # First named after the lead.
    "repeats": 1.1,  # For each e-fold of mentions.
    "most_named": 0.5,
    "length": -0.6,  # For each e-fold of the body beyond FULL_BODY, unless the company opens it.
    "in_a_list": -0.8,
    "headline_has_another": -1.3,  # Listed or not.
    "roundup": -1.5,
    "provider": 1.4,  # Times the trust in the provider's tickers.
}

# What may stand before the name that opens a lead: a date, an attribution or a short description.
_PREPOSITION = r"(?i:after|as|at|by|in|of|on|to|for|from|with|like|and|while|since|if)\b"
_BEFORE_THE_OPENER = re.compile(
    rf" ?(?:[^.,\n]{{1,25}}, )?(?:(?:[Ss]hares (?:of|in)|When) |(?:(?!{_PREPOSITION})[\w.'-]+ ){{0,4}})"
    rf"|(?:(?:{chinese.WHEN}{{1,4}}(?:\([^()]{{1,12}}\))?|[^,。]{{0,14}}(?:获悉|消息|显示|报道)),?){{0,2}}"
    r"(?:据|记者从)?"
)
_BEFORE_A_CODE = re.compile(rf"([{HAN}]{{3}}|\b[A-Z][\w&-]{{3,}}) ?\($")


class _Use(NamedTuple):
    link: Candidate
    list_size: int


def company_features(
    story: StoryLayout, roles: Sequence[Role], trusted: Mapping[str, float]
) -> dict[Company, Features]:
    """`trusted` has the provider's stocks, each with the trust that its ticker deserves."""
    acting = _uses_as_actor(story, roles)
    named = [use.link for uses in acting.values() for use in uses if use.link.start < story.headline_end]
    named.sort(key=lambda link: link.start)
    features: dict[Company, Features] = {company: {"named": 1.0} for company in acting}
    in_headline = {link.entities for link in named}
    filing = headline.announcer(story)
    crowd = len(in_headline) if headline.is_crowded(story, named) else 0
    for company in in_headline:
        link = acting[company][0].link
        features[company]["headline"] = 1.0
        if 0 < filing < link.start:
            features[company]["counterparty"] = 1.0
        else:
            provided = not trusted.keys().isdisjoint(company)
            features[company] |= _in_headline(story, acting[company], link is named[0], crowd, provided)
    if in_body := {company: uses for company, uses in acting.items() if uses and company not in in_headline}:
        # In a Chinese flash, an unlisted company of the headline is as often the listed one's subsidiary.
        another = bool(named or filing) or (not story.chinese and headline.names_an_unlisted_company(story))
        roundup = headline.is_roundup(story)
        most, runner_up, *_ = *heapq.nlargest(2, map(len, acting.values())), 0
        for company, uses in in_body.items():
            features[company] |= _in_body(story, uses) | {
                "headline_has_another": another,
                "roundup": roundup,
                "flash_first": story.chinese and not roundup and uses[0].link is story.companies[0],
                "most_named": len(uses) == most >= max(2 * runner_up, 2),
                "provider": max(trusted.get(stock, 0.0) for stock in company),
            }
    return features


def _uses_as_actor(story: StoryLayout, roles: Sequence[Role]) -> dict[Company, list[_Use]]:
    """Whoever is a source where first named, or half of the time, is one all through the body."""
    played = defaultdict(list)
    for link, role in zip(story.companies, roles, strict=True):
        played[link.entities].append(role is Role.SOURCE)
    sources = {company for company, quoted in played.items() if quoted[0] or 2 * sum(quoted) >= len(quoted)}
    uses: dict[Company, list[_Use]] = {company: [] for company in played}
    sizes = headline.list_sizes(story.text, story.companies)
    for link, role, size in zip(story.companies, roles, sizes, strict=True):
        if role is Role.ACTOR and (link.start < story.headline_end or link.entities not in sources):
            uses[link.entities].append(_Use(link, size))
    return uses


def _in_headline(
    story: StoryLayout, uses: Sequence[_Use], first: bool, crowd: int, provided: bool
) -> Features:
    """`crowd` is the number of companies in a headline that only strings them together, or else 0."""
    link, list_size = uses[0]
    doubtful = link.score < SURE / 2 or link.name.common > 2
    first = first and not (crowd and list_size > headline.FEW)
    return {
        "headline_first": first,
        "crowded": math.log(crowd / 3) if crowd and not first else 0.0,
        "unconfirmed": doubtful and len(uses) == 1 and story.body_length > FULL_BODY and not provided,
    }


def _is_echoed(story: StoryLayout, link: Candidate) -> bool:
    """The name before its code, or a Chinese name that the lead leaves in no doubt, is in the headline."""
    if link.name.form in ("code", "ticker"):
        named = _BEFORE_A_CODE.search(story.text, max(link.start - 30, story.lead_start), link.start)
        return bool(named and named[1] in story.headline)
    return story.chinese and link.score >= SURE and story.text[link.start : link.end] in story.headline


def _in_body(story: StoryLayout, uses: Sequence[_Use]) -> Features:
    link, list_size = uses[0]
    in_lead = link.start < story.lead_end
    opens = in_lead and bool(_BEFORE_THE_OPENER.fullmatch(story.text, story.lead_start, link.start))
    return {
        "lead" if in_lead else "late": 1.0,
        "opens": opens,
        "echoed": in_lead and _is_echoed(story, link),
        "length": 0.0 if opens else math.log(max(story.body_length / FULL_BODY, 1)),
        "repeats": math.log(len(uses)),
        "in_a_list": list_size > 1,
    }
