"""Every name of every entity in the graph, with what it is worth before any context."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set

import numpy as np
from msgspec import Struct, structs

from models.graph.core import CoreGraph
from models.graph.master import Security
from models.news.linking.chinese.name_statistics import NameStatistics, bare_name
from models.news.linking.chinese.names import chinese_names
from models.news.linking.english import names as english
from models.news.linking.terms import term_names
from models.news.linking.usage import NameUsage
from models.news.names import Name, key_of_name
from models.news.text.lexicon import Lexicon
from models.news.text.plain import Normaliser, has_han

FAME = (1000, 400)  # Only so many of the best-known companies may claim a known, or a common, word.


class NameIndex(Struct, frozen=True):
    names: dict[str, list[Name]]  # By key. Rivals for one spelling share it.
    tickers: dict[str, Name]  # By symbol.


def build_name_index(graph: CoreGraph, lexicon: Lexicon, usage: NameUsage, rare_words: Set[str]) -> NameIndex:
    fold = Normaliser(lexicon.simplified).fold
    companies = _companies(graph.master.securities)
    given = {stocks: _given_names(classes, fold) for stocks, classes in companies.items()}
    current = [names[0] for names in given.values()]
    legal = [fold(classes[0].company) for classes in companies.values()]
    latin = english.EnglishNames(lexicon, [name for name in current if not has_han(name)])
    statistics = NameStatistics(lexicon, [name for name in current if has_han(name)], legal, rare_words)
    prominence = _prominence(graph, given, lexicon, usage)
    bars = [min(heapq.nlargest(rank, prominence.values()), default=0) for rank in FAME]

    names: list[Name] = []
    tickers: dict[str, Name] = {}
    for stocks, classes in companies.items():
        if in_chinese := [name for name in given[stocks] if has_han(name)]:
            names += chinese_names(
                in_chinese, stocks, sum(prominence[stocks] >= bar for bar in bars), statistics
            )
        in_latin = [name for name in given[stocks] if not has_han(name)]
        for name in in_latin:
            names += latin.of(name, classes[0].symbol, stocks)
        for symbol in (security.symbol for security in classes):
            tickers[symbol] = usage.adjusted(latin.ticker(symbol, in_latin, (f"stock:{symbol}",)))
        names += (Name(nickname, stocks, "short", 2.0) for nickname in usage.nicknames.get(stocks[0], ()))
    names += _unlisted(graph, fold, latin)
    by_key = _rank_homonyms([usage.adjusted(name) for name in names], prominence, given)
    named = zip(graph.ids, graph.names, strict=True)
    terms = {entity: fold(name) for entity, name in named if entity.startswith(("industry:", "concept:"))}
    for term in term_names(terms, lexicon):
        # A short form is never the name of a trade.
        key = key_of_name(term.spelling)
        by_key[key] = [name for name in by_key.get(key, []) if name.form == "listed"] + [term]
    return NameIndex({key: rivals for key, rivals in by_key.items() if len(key) > 1}, tickers)


def _companies(securities: Sequence[Security]) -> dict[tuple[str, ...], list[Security]]:
    """Each company's securities, under the ids of its common stock, which is what its name means."""
    classes = defaultdict(list)
    for security in securities:
        name = security.company or security.name
        bare = bare_name(name) if has_han(name) else english.bare_name(name)
        classes[bare or name].append(security)
    companies = {}
    for group in classes.values():
        common = [
            security for security in group if not english.NOT_COMMON_STOCK.search(security.name)
        ] or group
        companies[tuple(f"stock:{s.symbol}" for s in common)] = common + [s for s in group if s not in common]
    return companies


def _given_names(classes: Sequence[Security], fold: Callable[[str], str]) -> list[str]:
    names = (name for security in classes for name in (security.name, security.company, *security.aliases))
    return list(dict.fromkeys(fold(name) for name in names if name))


def _prominence(
    graph: CoreGraph, given: dict[tuple[str, ...], list[str]], lexicon: Lexicon, usage: NameUsage
) -> dict[tuple[str, ...], float]:
    """How well known each company is: by its edges, its place in the language, and its share of the news."""
    degrees = np.bincount(np.concatenate([graph.sources, graph.targets]), minlength=len(graph.ids)).tolist()
    return {
        stocks: degrees[graph.index[stocks[0]]]
        + 6 * any(len(name) > 3 and has_han(name) and name in lexicon.frequencies for name in names)
        + 2 * int(math.log2(1 + usage.stories.get(stocks[0], 0) / 8))
        for stocks, names in given.items()
    }


def _rank_homonyms(
    names: Sequence[Name], prominence: dict[tuple[str, ...], float], given: dict[tuple[str, ...], list[str]]
) -> dict[str, list[Name]]:
    """Of companies that answer to one name, the best claim leads, and the rest need the story's help."""
    claims: dict[str, dict[tuple[str, ...], Name]] = defaultdict(dict)
    for name in sorted(names, key=lambda name: name.prior):
        claims[key_of_name(name.spelling)][name.entities] = name
    current = {stocks: key_of_name(spellings[0]) for stocks, spellings in given.items()}
    settled = {}
    for key, rivals in claims.items():
        leader, *others = sorted(
            rivals.values(),
            key=lambda name: (
                name.form == "listed",
                current.get(name.entities) == key,  # Exchanges hand a name on once its bearer has dropped it.
                name.prior + 0.1 * prominence.get(name.entities, 0),
            ),
            reverse=True,
        )
        behind = [
            structs.replace(
                name, prior=min(name.prior, leader.prior - (0.7 if name.form == leader.form else 1.5))
            )
            for name in others[:5]
        ]
        settled[key] = [leader, *behind]
    return settled


def _unlisted(graph: CoreGraph, fold: Callable[[str], str], latin: english.EnglishNames) -> Iterator[Name]:
    """Shareholders, suppliers and the like, which are linked by their full names only."""
    issuers = {
        int(t) for t, relation in zip(graph.targets, graph.relations, strict=True) if relation == "issued_by"
    }
    for number, entity in enumerate(graph.ids):
        if entity.startswith("company:") and number not in issuers:
            name = fold(graph.names[number])
            if has_han(name):
                yield Name(name, (entity,), "listed", 2.9 if len(name) > 3 else 0.0)
            elif bare := english.bare_name(name):
                yield Name(bare, (entity,), "listed", 1.9, latin.commonness(bare))
