"""Weighs what the whole story says of each candidate, and chooses the links."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

from models.graph.core import CoreGraph
from models.news.linking.candidates import IN_BOILERPLATE
from models.news.mention import Span, by_place
from models.news.names import LIST_GAP, RULED_OUT, SURE, Candidate, Name
from models.news.text.plain import has_han

# What each kind of evidence adds to a score.
TAGGED = 0.6  # The tagger marks the same span as a company.
TAGGED_OTHERWISE = -0.6  # It sees a longer name there, or a person or a place.
NAMED_ELSEWHERE = 3.0
PROVIDER = 2.5
IN_A_LIST = 2.2
RELATED = 1.0
OTHER_BEARER = -4.0  # Elsewhere in the story the same name is someone else's: "Jerome Powell", then "Powell".
# The score that shows the company to be in the story even so. Another firm has shares and profits too.
OVERRULES = {None: SURE, "person": 5.0, "place": 5.0, "firm": 7.5}

_BEFORE_ITS_CODE = re.compile(r"\.?(?:'s)?,? ?[(\[<]? ?(?:[\u4e00-\u9fff]{0,4}:)?")


class Disambiguator:
    def __init__(self, graph: CoreGraph) -> None:
        self._neighbours: dict[str, set[str]] = defaultdict(set)
        self._industries: dict[str, set[str]] = defaultdict(set)
        edges = zip(graph.sources.tolist(), graph.targets.tolist(), graph.relations, strict=True)
        parents = {}
        for source, target, relation in ((graph.ids[s], graph.ids[t], relation) for s, t, relation in edges):
            self._neighbours[source].add(target)
            self._neighbours[target].add(source)
            if relation == "in_industry":
                self._industries[source].add(target)
            elif relation == "part_of":
                parents[source] = target
        for stock, industries in self._industries.items():
            self._neighbours[stock].update(
                parents[industry] for industry in industries if industry in parents
            )

    def links(
        self, text: str, candidates: list[Candidate], tagged: Sequence[Span], tickers: Sequence[str]
    ) -> list[Candidate]:
        """Those that are linked, in order and without overlaps. Scores are updated in place."""
        in_question = in_doubt(candidates) if tagged else []
        candidates = _join_codes_to_names(text, candidates)
        companies = [candidate for candidate in candidates if candidate.is_company]
        _add_tagger(in_question, tagged)
        _add_other_bearers(companies, tickers)
        if any(candidate.score < SURE for candidate in companies):
            self._add_story(candidates, {f"stock:{symbol}" for symbol in tickers})
            self._add_lists(text, companies)
        return _without_overlaps(len(text), candidates)

    def _add_story(self, candidates: list[Candidate], provided: set[str]) -> None:
        by_score = sorted((c for c in candidates if c.is_company and c.score >= SURE), key=lambda c: c.score)
        settled = {(c.start, c.end): c for c in by_score}  # Of rivals for one place, the best.
        sure = {entity for candidate in settled.values() for entity in candidate.entities}
        starts = {candidate.start for candidate in candidates if candidate.is_company}
        topics = {e for c in candidates if not c.is_company and c.start not in starts for e in c.entities}
        topics.update(sure, *(self._industries.get(stock, ()) for stock in sure))
        for candidate in candidates:
            if not candidate.is_company or candidate.score >= SURE:
                continue
            if not sure.isdisjoint(candidate.entities):
                candidate.score += _named_elsewhere(candidate.name)
            elif not provided.isdisjoint(candidate.entities):
                candidate.score += PROVIDER
            elif (candidate.start, candidate.end) in settled:
                continue
            elif not topics.isdisjoint(self._neighbours.get(candidate.entities[0], ())):
                candidate.score += RELATED

    def _add_lists(self, text: str, companies: list[Candidate]) -> None:
        """Companies are listed with companies: a linked one vouches for the next, as do two of one trade."""
        places = [list(rivals) for _, rivals in groupby(companies, lambda c: (c.start, c.end))]
        pairs = [(a, b) for a, b in pairwise(places) if LIST_GAP.fullmatch(text, a[0].end, b[0].start)]
        helped = set()
        for one, other in (*pairs, *((b, a) for a, b in reversed(pairs))):
            voucher = max(one, key=lambda candidate: candidate.score)
            industries = self._industries.get(voucher.entities[0], set())
            for candidate in other:
                peers = not industries.isdisjoint(self._neighbours.get(candidate.entities[0], ()))
                if id(candidate) not in helped and voucher.score > (-2.5 if peers else 0):
                    helped.add(id(candidate))
                    candidate.score += IN_A_LIST + RELATED * peers


def in_doubt(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those on which the tagger has a say: not ruled out, and of a company that is nowhere named for sure."""
    companies = [candidate for candidate in candidates if candidate.is_company]
    sure = {candidate.entities for candidate in companies if candidate.score >= SURE}
    return [c for c in companies if c.score > RULED_OUT - NAMED_ELSEWHERE and c.entities not in sure]


def _named_elsewhere(name: Name) -> float:
    """Once the full name is given, a short form's other bearers no longer matter."""
    if name.form != "short":
        return NAMED_ELSEWHERE
    # Its ordinary sense still does where there are no capitals: a story on 农业银行 also speaks of 农业.
    needs_a_cue = name.common and has_han(name.spelling)
    return max(NAMED_ELSEWHERE, (-1.9 if needs_a_cue else 0.5) - name.prior)


def _join_codes_to_names(text: str, candidates: list[Candidate]) -> list[Candidate]:
    """A code straight after its company's name is no second mention. It settles the first."""
    kept: list[Candidate] = []
    for code in candidates:
        owner = None
        if code.name.form in ("code", "ticker"):
            for name in kept[-8:]:
                adjacent = (
                    name.name.form in ("listed", "short")
                    and name.end <= code.start
                    and _BEFORE_ITS_CODE.fullmatch(text, name.end, code.start)
                )
                if adjacent and code.entities[0] in name.entities:
                    owner = owner or name
        if owner:
            owner.score = (max(owner.score, 0) + 8.0) if code.score > IN_BOILERPLATE else owner.score
            owner.entities = code.entities
        else:
            kept.append(code)
    return kept


def _add_other_bearers(companies: list[Candidate], tickers: Sequence[str]) -> None:
    """A name keeps one sense through a story, unless the company is also named beyond doubt."""
    if others := {candidate.name: candidate.bearer for candidate in companies if candidate.bearer}:
        certain = {f"stock:{symbol}" for symbol in tickers}
        certain.update(*(c.entities for c in companies if c.score >= OVERRULES[others.get(c.name)]))
        for candidate in companies:
            if candidate.name in others and certain.isdisjoint(candidate.entities):
                candidate.score = min(candidate.score + OTHER_BEARER, -RELATED)


def _add_tagger(companies: list[Candidate], tagged: Sequence[Span]) -> None:
    covering = by_place(span for span in tagged if span.kind not in ("industry", "concept"))
    for candidate in companies:
        if span := covering.get(candidate.start):
            if span.kind == "other" or (span.start, span.end) != (candidate.start, candidate.end):
                candidate.score += TAGGED_OTHERWISE * (span.end >= candidate.end and candidate.score < SURE)
            # It was taught by the dictionary, so it does not overrule what the dictionary saw against a name.
            elif candidate.score >= candidate.name.prior - candidate.name.common:
                candidate.score += TAGGED


def _without_overlaps(length: int, candidates: list[Candidate]) -> list[Candidate]:
    """The longest wins, then a company over a term, then the higher score."""
    taken = bytearray(length)
    chosen = []
    passed = [candidate for candidate in candidates if candidate.score > 0]
    for candidate in sorted(passed, key=lambda c: (c.start - c.end, not c.is_company, -c.score)):
        if not any(taken[candidate.start : candidate.end]):
            taken[candidate.start : candidate.end] = b"\1" * (candidate.end - candidate.start)
            chosen.append(candidate)
    return sorted(chosen, key=lambda candidate: candidate.start)
