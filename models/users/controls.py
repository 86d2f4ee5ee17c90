"""Compliance controls: what may not be shown, and whose past may not be used."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Literal

from msgspec import Struct

from models.events.types import Activity, Article, Control, Log, Retraction

Kind = Literal["retract", "restrict", "opt_out", "erase"]


class Rule(Struct, frozen=True, gc=False):
    """A control in the form that is kept for good, which names no user."""

    kind: Kind
    subject: str  # An article id, a symbol, or the hash of a user id.
    at: float
    active: bool = True


def user_hash(user_id: str) -> str:
    return blake2b(user_id.encode(), digest_size=16, person=b"tickerfeed-rules").hexdigest()


def rule_of(event: Control | Retraction) -> Rule:
    if isinstance(event, Retraction):
        return Rule("retract", event.id, event.at)
    if event.action in ("restrict", "unrestrict"):
        return Rule("restrict", event.subject, event.at, active=event.action == "restrict")
    kind: Kind = "erase" if event.action == "erase" else "opt_out"
    return Rule(kind, user_hash(event.subject), event.at, active=event.action != "opt_in")


class Controls:
    """The rules in force. The order in which they are added makes no difference."""

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self._latest: dict[tuple[Kind, str], Rule] = {}
        self.retracted: set[str] = set()
        self.restricted: set[str] = set()
        self._opted_out: set[str] = set()
        self._erased: set[str] = set()
        for rule in rules:
            self.add(rule)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._latest.values())

    def add(self, rule: Rule) -> bool:
        """Put a rule in force unless a later one stands. A tie goes to the restrictive one."""
        known = self._latest.get((rule.kind, rule.subject))
        if known and (known.at, known.active) >= (rule.at, rule.active):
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

        return Log(
            [article for article in log.articles if article.id not in self.retracted],
            list(filter(usable, log.trades)),
            list(filter(usable, log.clicks)),
        )
