"""Compliance controls: what may not be shown, and whose history may not be used."""

from collections.abc import Callable, Iterable, Iterator

from models.events.rules import CORPORATE_ACTIONS, Erasures, user_hash
from models.events.types import Activity, Article, Log, Rule, RuleKind
from models.users.corporate_actions import CorporateActions
from models.users.pins import Pins
from models.users.restrictions import Restrictions


class Controls:
    """The rules in force. The order in which they are added makes no difference."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self.corporate_actions = CorporateActions()
        self.erasures = Erasures()
        self.pins = Pins()
        self.retracted: set[str] = set()
        self._restrictions = Restrictions(self.corporate_actions)
        self._opted_out: set[str] = set()
        self._latest: dict[tuple[RuleKind, str], Rule] = {}
        for rule in rules:
            self.add(rule)

    def __iter__(self) -> Iterator[Rule]:
        return iter([*self._latest.values(), *self.erasures, *self.corporate_actions, *self.pins])

    def add(self, rule: Rule) -> bool:
        """Put a rule in force unless a later one stands. False if nothing changes.

        Of two with one Kafka timestamp the later offset wins, and of two with one `at` the restrictive one.
        """
        if rule.kind in CORPORATE_ACTIONS:
            return self.corporate_actions.add(rule)
        if rule.kind == "erase":
            return self.erasures.add(rule)
        if rule.kind == "pin":
            return self.pins.add(rule)
        learnt = bool(rule.names) and self._restrictions.learn_names(rule)
        known = self._latest.get((rule.kind, rule.subject))
        if known and (known.at, known.sequence, known.active) >= (rule.at, rule.sequence, rule.active):
            return learnt
        self._latest[rule.kind, rule.subject] = rule
        if rule.kind == "restrict":
            self._restrictions.put(rule)
        else:
            subjects = self.retracted if rule.kind == "retract" else self._opted_out
            (subjects.add if rule.active else subjects.discard)(rule.subject)
        return True

    @property
    def restricted(self) -> set[str]:
        return self._restrictions.symbols

    def use_master(self, listed: Callable[[str], bool]) -> None:
        """Says which symbols the live model can link. A restricted one that it cannot is found by name."""
        self._restrictions.use_master(listed)

    def bars(self, article: Article) -> bool:
        return article.id in self.retracted or self._restrictions.cover(article)

    @property
    def limits_users(self) -> bool:
        """False in the common case that lets a batch skip looking at each user."""
        return bool(self._opted_out or self.erasures.until)

    def opted_out(self, user_id: str) -> bool:
        return bool(self._opted_out) and user_hash(user_id) in self._opted_out

    def erased_at(self, user_id: str) -> float | None:
        """Everything that the user did up to this moment is to be forgotten."""
        return self.erasures.until.get(user_hash(user_id)) if self.erasures.until else None

    def suppresses(self, event: Activity) -> bool:
        erased_at = self.erased_at(event.user_id)
        return erased_at is not None and event.at <= erased_at

    def for_training(self, log: Log) -> Log:
        """The part of a log that a model may learn from."""

        def usable(event: Activity) -> bool:
            return not (self.suppresses(event) or self.opted_out(event.user_id))

        return log.where(usable, [article for article in log.articles if article.id not in self.retracted])
