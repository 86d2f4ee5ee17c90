"""Restricted symbols, which hold across renames and whether or not the live model lists them."""

import re
from collections.abc import Callable

from models.events.types import Article, Rule
from models.users.corporate_actions import CorporateActions


class Restrictions:
    def __init__(self, actions: CorporateActions) -> None:
        self._actions = actions
        self._rules: dict[str, Rule] = {}  # The one in force for each symbol.
        self._names: dict[str, set[str]] = {}
        self._listed: Callable[[str], bool] = lambda _: True
        self._symbols: set[str] = set()
        self._unlisted_names: list[tuple[str, re.Pattern[str]]] = []
        self._version: object = None  # Of the renames that the last two were worked out from.

    @property
    def symbols(self) -> set[str]:
        if self._version != (version := self._actions.renames_version(0.0)):
            self._symbols, self._version = self._across_renames(), version
            unlisted = (symbol for symbol in self._symbols if not self._listed(symbol))
            names = {name.lower() for symbol in unlisted for name in self._names.get(symbol, ())}
            self._unlisted_names = [(name, _whole_words(name)) for name in names]
        return self._symbols

    def put(self, rule: Rule) -> None:
        self._rules[rule.subject], self._version = rule, None

    def learn_names(self, rule: Rule) -> bool:
        known = self._names.setdefault(rule.subject, set())
        if known.issuperset(rule.names):
            return False
        known.update(rule.names)
        self._version = None
        return True

    def use_master(self, listed: Callable[[str], bool]) -> None:
        self._listed, self._version = listed, None

    def cover(self, article: Article) -> bool:
        """A provider's ticker counts even where the linker doubted it, or the master lacks the symbol."""
        if not self._rules or not (symbols := self.symbols):
            return False
        named = (*article.entities, *article.tickers, *article.other_symbols)
        if any(name.removeprefix("stock:") in symbols for name in named):
            return True
        text = f"{article.title}\n{article.body}".lower() if self._unlisted_names else ""
        return any(name in text and words.search(text) for name, words in self._unlisted_names)

    def _across_renames(self) -> set[str]:
        """A stock's later symbols are restricted with it, and so are its earlier ones: a master may be old.

        A symbol is spared by an `unrestrict` of its own that is later than the restriction and the rename.
        """
        own = {symbol: rule.at for symbol, rule in self._rules.items() if rule.active}
        renames = self._actions.renames if own else []
        forwards = [(rule.subject, rule.to, rule.at) for rule in renames]
        backwards = [(rule.to, rule.subject, rule.at) for rule in reversed(renames)]
        symbols: set[str] = set()
        for links in (forwards, backwards):
            since = dict(own)
            for source, target, at in links:
                if source in since and target not in since:
                    at, lifted = max(at, since[source]), self._rules.get(target)
                    if not lifted or lifted.at <= at:
                        since[target] = at
            symbols.update(since)
        return symbols


def _whole_words(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z]){re.escape(name)}(?![a-z])" if name.isascii() else re.escape(name))
