"""From controls and retractions to the rules that every worker holds."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b

from models.errors import InputError
from models.events.types import Control, Retraction, Rule, RuleKind

RULE_KINDS: dict[str, RuleKind] = {
    "restrict": "restrict",
    "unrestrict": "restrict",
    "opt_out": "opt_out",
    "opt_in": "opt_out",
    "erase": "erase",
    "split": "split",
    "rename": "rename",
    "pin": "pin",
    "unpin": "pin",
}
ABOUT_USERS = ("opt_out", "erase")
CORPORATE_ACTIONS = ("split", "rename")


def user_hash(user_id: str) -> str:
    return blake2b(user_id.encode(), digest_size=16, person=b"tickerfeed-rules").hexdigest()


def rule_of(event: Control | Retraction) -> Rule:
    if isinstance(event, Retraction):
        return Rule("retract", event.id, event.at)
    kind = RULE_KINDS[event.action]
    subject = user_hash(event.subject) if kind in ABOUT_USERS else event.subject
    active = event.action == kind
    terms = event.to, event.ratio, event.sequence, event.undated
    return Rule(kind, subject, event.at, active, *terms, symbol=event.symbol, until=event.until)


class Erasures:
    """How far each user's past is erased. The order in which rules are added makes no difference.

    An erasure with no `at` reaches to when it arrived. Sent again, it would also take what a user did after
    coming back, so of a user's undated erasures only the first counts.
    """

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self.until: dict[str, float] = {}  # By the hash of the user's id.
        self._first_undated: dict[str, Rule] = {}
        self._last_dated: dict[str, Rule] = {}
        for rule in rules:
            self.add(rule)

    def __iter__(self) -> Iterator[Rule]:
        return iter([*self._first_undated.values(), *self._last_dated.values()])

    def add(self, rule: Rule) -> bool:
        rules = self._first_undated if rule.undated else self._last_dated
        known = rules.get(rule.subject)
        if known and (known.at <= rule.at if rule.undated else known.at >= rule.at):
            return False
        rules[rule.subject] = rule
        both = self._first_undated.get(rule.subject), self._last_dated.get(rule.subject)
        self.until[rule.subject] = max(each.at for each in both if each)
        return True

    def refuse_repeat(self, rule: Rule) -> None:
        """It may be a new request all the same, so its sender has to hear that it did nothing."""
        first = self._first_undated.get(rule.subject) if rule.kind == "erase" and rule.undated else None
        if first and first.at < rule.at:
            raise InputError("at: missing, and this user was erased before; to erase them again, give a time")
