"""What a worker serves from: the engine of the live model, and the rules in force."""

import asyncio
import time
from collections.abc import Iterable, Sequence

from models.engine import Engine
from models.events.types import Article
from models.users.controls import Controls, Rule
from streams.serving.withdrawals import Withdrawals


class ServingState:
    """Every change rings the bells of the background work that has to follow it."""

    def __init__(self, alert_seconds: float) -> None:
        self.controls = Controls()
        self.withdrawals = Withdrawals()
        self.breaking: dict[str, Article] = {}  # New stories, until they are too old for an alert.
        self.pending_articles: list[Article] | None = (
            None  # During a swap, what the next engine must take in.
        )
        self.audit_due, self.refresh_due = asyncio.Event(), asyncio.Event()
        self.alerts_due, self.backfill_due = asyncio.Event(), asyncio.Event()
        self._alert_seconds = alert_seconds
        self._engine: Engine | None = None

    @property
    def engine(self) -> Engine:
        """Read it again after any await: a swap may have replaced it."""
        assert self._engine is not None
        return self._engine

    def activate(self, engine: Engine) -> None:
        engine.enforce()
        if self._engine is not None:
            engine.adopt_popularity(self._engine)
        self._engine = engine
        self.audit_due.set()  # Its linker may tie a story to a restricted symbol.
        self.backfill_due.set()

    def add_articles(self, articles: Sequence[Article]) -> None:
        if self.pending_articles is not None:
            self.pending_articles += articles
        changes = self.engine.add_articles(articles)
        if changes.withdrawn:
            self.withdrawals.corrected(changes.withdrawn, time.time())
            self.audit_due.set()
        self.note_fresh(changes.fresh)
        self.refresh_due.set()

    def note_fresh(self, articles: Iterable[Article]) -> None:
        oldest = time.time() - self._alert_seconds
        self.breaking |= {article.id: article for article in articles if article.published_at > oldest}
        while self.breaking and next(iter(self.breaking.values())).published_at <= oldest:
            del self.breaking[next(iter(self.breaking))]
        if self.breaking:
            self.alerts_due.set()

    def add_rule(self, rule: Rule, learnt_by: float) -> bool:
        """True if it changes which stories may be shown. By `learnt_by`, every worker knew of it."""
        if not self.controls.add(rule) or rule.kind not in ("retract", "restrict"):
            return False
        self.withdrawals.ruled(rule, learnt_by)
        return True

    def add_rules(self, rules: Iterable[Rule]) -> None:
        if sum(self.add_rule(rule, time.time()) for rule in rules):
            self.engine.enforce()
            self.audit_due.set()
            self.refresh_due.set()
