"""From controls and retractions to the rules that every worker holds."""

from hashlib import blake2b

from models.events.types import Control, Retraction, Rule, RuleKind

RULE_KINDS: dict[str, RuleKind] = {
    "restrict": "restrict",
    "unrestrict": "restrict",
    "opt_out": "opt_out",
    "opt_in": "opt_out",
    "erase": "erase",
    "split": "split",
    "rename": "rename",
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
    return Rule(kind, subject, event.at, event.action == kind, event.to, event.ratio, event.sequence)
