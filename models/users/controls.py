"""Compliance controls: what may not be shown, and whose past may not be used."""

from collections.abc import Iterable, Iterator

from models.events.rules import CORPORATE_ACTIONS
from models.events.rules import rule_of as rule_of
from models.events.rules import user_hash as user_hash
from models.events.types import Activity, Article, Log, RuleKind
from models.events.types import Rule as Rule
from models.users.corporate_actions import CorporateActions


class Controls:
    """The rules in force. The order in which they are added makes no difference."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self._latest: dict[tuple[RuleKind, str], Rule] = {}
        self.corporate_actions = CorporateActions()
        self.retracted: set[str] = set()
        self.restricted: set[str] = set()
        self._opted_out: set[str] = set()
        self._erased: set[str] = set()
        for rule in rules:
            self.add(rule)

    def __iter__(self) -> Iterator[Rule]:
        return iter([*self._latest.values(), *self.corporate_actions])

    def add(self, rule: Rule) -> bool:
        """Put a rule in force unless a later one stands. A tie goes to the restrictive one."""
        if rule.kind in CORPORATE_ACTIONS:
            return self.corporate_actions.add(rule)
        known = self._latest.get((rule.kind, rule.subject))
        if known and (known.at, known.sequence, known.active) >= (rule.at, rule.sequence, rule.active):
            return False
        self._latest[rule.kind, rule.subject] = rule
        subjects = {
            "retract": self.retracted,
            "restrict": self.restricted,
            "opt_out": self._opted_out,
            "erase": self._erased,
        }[rule.kind]
        (subjects.add if rule.active else subjects.discard)(rule.subject)
        return True

    def bars(self, article: Article) -> bool:
        """A provider's ticker counts even where the linker doubted it, or the graph lacks the symbol."""
        if article.id in self.retracted:
            return True
        return bool(self.restricted) and any(
            name.removeprefix("stock:") in self.restricted for name in (*article.entities, *article.tickers)
        )

    @property
    def limits_users(self) -> bool:
        """False in the common case that lets a batch skip looking at each user."""
        return bool(self._opted_out or self._erased)

    def opted_out(self, user_id: str) -> bool:
        return bool(self._opted_out) and user_hash(user_id) in self._opted_out

    def erased_at(self, user_id: str) -> float | None:
        """Everything that the user did up to this moment is to be forgotten."""
        rule = self._latest.get(("erase", user_hash(user_id))) if self._erased else None
        return rule.at if rule else None

    def suppresses(self, event: Activity) -> bool:
        erased_at = self.erased_at(event.user_id)
        return erased_at is not None and event.at <= erased_at

    def for_training(self, log: Log) -> Log:
        """The part of a log that a model may learn from."""

        def usable(event: Activity) -> bool:
            return not (self.suppresses(event) or self.opted_out(event.user_id))

        return log.where(usable, [article for article in log.articles if article.id not in self.retracted])
