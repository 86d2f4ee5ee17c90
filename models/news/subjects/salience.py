"""How much a story is about each entity that it names, from 0 to 1. At 0.5 and above it is a subject."""

import re
from collections.abc import Collection, Sequence

from models.graph.core import CoreGraph
from models.news.names import LIST_GAP, Candidate
from models.news.text.plain import PlainText

# What one mention is worth. Those of one entity add up as independent chances do.
SUBJECT = 1.0  # The first company of the headline.
HEADLINE = 0.7
LEAD = 0.55  # The first company of a story whose headline names none.
ELSEWHERE = 0.25
QUOTED = 0.12  # However often.
BESIDE_A_COMPANY = 0.6  # What an industry or a concept keeps in a story on a company.
CROWD = 4  # More companies than this, in a list or a story, share their weight.

_BROKERAGE = re.compile(
    r"证券|券商|Broker|Investment Bank|Capital Markets|Diversified Banks|Major Banks|^industry:Banks$"
)
_SENTENCE_END = re.compile(r"[。\n]|(?<=[a-z]{4})\. ")
_CITED = re.compile(
    r"(?:(?:analysts?|strategists?|economists?|graded|initiated|reiterated) (?:at|from|by|with)"
    r"|according to|told|据|来源:) ?$",
    re.IGNORECASE,
)
_CITED_AFTER = re.compile(
    r"(?:'s)? (?:chief |senior )?(?:analysts?|strategists?|economists?|research note|data show|survey|poll)"
    r"| (?:(?:up|down)grade[sd]?|initiate[sd]|reiterate[sd])\b(?! (?:to|at|by)\b)"
    r"|[^,。]{0,4}(?:研报|研究报告|分析师|首席[经策分]|给予)",
    re.IGNORECASE,
)
# Any company says and expects things. Only a broker is taken to be speaking of others.
_OPINES = re.compile(
    r" (?:says|said|sees|expects|warns|thinks|predicts|likes|rates)\b"
    r"| (?:raise[sd]|cuts?|lift\w+|lower\w+|keeps) .{0,40}?(?:target|rating|\bPT\b|weight|perform|neutral)"
    r"|:|[^,。]{0,4}(?:认为|指出|表示|称|预计|建议|看好|维持|[上下]调[^,。]{0,12}(?:评级|目标价))",
    re.IGNORECASE,
)
_OWN_AFFAIRS = re.compile(
    r":(?:本?公司|拟|[^。]{0,12}?(?:净利|营收|回购|股东))| \w+ (?:its?|profit|revenue)\b"
)


class Salience:
    def __init__(self, graph: CoreGraph) -> None:
        self._stocks = {f"stock:{security.symbol}" for security in graph.master.securities}
        self._brokers = {
            f"stock:{security.symbol}"
            for security in graph.master.securities
            if any(
                _BROKERAGE.search(name)
                for name in (security.name, *(f"industry:{i}" for i in security.industry))
            )
        }

    def of(self, plain: PlainText, links: Sequence[Candidate], tickers: Collection[str]) -> dict[str, float]:
        """Entity id to salience, most salient first."""
        first_sentence = _SENTENCE_END.search(plain.text, 1, plain.title_end)
        headline_end = first_sentence.start() if first_sentence else plain.title_end
        subjects, quoted = self._parts(plain.text, links, headline_end)
        terms = [link for link in links if not link.is_company]
        weights = _weights(plain.text, subjects, headline_end)
        share = BESIDE_A_COMPANY if subjects else 1.0
        weights += [share * (HEADLINE if term.start < headline_end else ELSEWHERE) for term in terms]
        missed = dict.fromkeys((entity for link in quoted for entity in link.entities), 1 - QUOTED)
        for link, weight in zip(subjects + terms, weights, strict=True):
            for entity in link.entities:
                missed[entity] = missed.get(entity, 1.0) * (1 - weight)
        saliences = {entity: 1 - chance for entity, chance in missed.items()}
        # A provider's ticker that the text does not bear out counts most where the text names nobody.
        provided = [stock for symbol in tickers if (stock := f"stock:{symbol}") in self._stocks]
        for stock in provided:
            saliences.setdefault(stock, (ELSEWHERE if subjects else HEADLINE) * min(1, 2 / len(provided)))
        ranked = sorted(saliences.items(), key=lambda item: -item[1])
        return {entity: max(round(salience, 3), 0.001) for entity, salience in ranked}

    def _parts(
        self, text: str, links: Sequence[Candidate], headline_end: int
    ) -> tuple[list[Candidate], list[Candidate]]:
        """The companies that the story tells of, and those that it quotes."""
        companies = [link for link in links if link.is_company]
        others, rivals = (len({link.entities for link in group}) > 1 for group in (links, companies))
        quoted = {link.start: link for link in companies if self._is_quoted(text, link, others, rivals)}
        # Whoever is quoted once is a source all through the body.
        sources = {link.entities for link in quoted.values()}
        subjects = [
            link
            for link in companies
            if link.start not in quoted and (link.start < headline_end or link.entities not in sources)
        ]
        return subjects, list(quoted.values())

    def _is_quoted(self, text: str, link: Candidate, others: bool, other_companies: bool) -> bool:
        """The flags say whether the story has another entity, and another company, to be about."""
        broker = link.entities[0] in self._brokers
        if _CITED.search(text, max(link.start - 24, 0), link.start) or _CITED_AFTER.match(text, link.end):
            return broker or other_companies
        return bool(
            broker and others and _OPINES.match(text, link.end) and not _OWN_AFFAIRS.match(text, link.end)
        )


def _weights(text: str, companies: Sequence[Candidate], headline_end: int) -> list[float]:
    lists: list[list[Candidate]] = []
    for link in companies:
        gap = text[lists[-1][-1].end : link.start] if lists else ""
        if gap == " " or LIST_GAP.fullmatch(gap):
            lists[-1].append(link)
        else:
            lists.append([link])
    crowding = min(1, CROWD / len({link.entities for link in companies})) if companies else 1
    weights = []
    for members in lists:
        for link in members:
            in_headline = link.start < headline_end
            if link is companies[0] and len(members) <= CROWD and (in_headline or crowding == 1):
                weights.append(SUBJECT if in_headline else LEAD)
            else:
                share = min(crowding, (CROWD - 1) / len(members) if len(members) > CROWD else 1)
                weights.append((HEADLINE if in_headline else ELSEWHERE) * share)
    return weights
