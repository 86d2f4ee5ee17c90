"""What a worker serves from: the engine of the live model, and the rules in force."""

import asyncio
import time
from collections.abc import Iterable, Sequence

from models.engine import Engine
from models.events.keys import key_of
from models.events.types import Article, Rule
from models.events.versions import StoryVersions
from models.experiments.assignment import NO_EXPERIMENTS, Experiments
from models.users.controls import Controls
from streams.serving.withdrawals import Withdrawals


class ServingState:
    """Each change also sets an event, which wakes the background agent that has to act on it."""

    def __init__(self, experiments: Experiments = NO_EXPERIMENTS) -> None:
        self.experiments = experiments
        self.controls = Controls()
        self.versions = StoryVersions()
        self.withdrawals = Withdrawals()
        self.withdrawal_count = 0  # Rises whenever a story may have become one that cannot be shown.
        # During a swap, the articles that the next engine has yet to take in.
        self.pending_articles: list[Article] | None = None
        self.stale_check_due, self.refresh_due = asyncio.Event(), asyncio.Event()
        self.alerts_due, self.backfill_due = asyncio.Event(), asyncio.Event()
        self._new_articles: list[Article] = []
        self._engine: Engine | None = None

    @property
    def engine(self) -> Engine:
        """Read it again after any await: a swap may have replaced it."""
        assert self._engine is not None
        return self._engine

    def activate(self, engine: Engine) -> None:
        self.controls.use_master(engine.model.graph.lists)
        engine.enforce()
        if self._engine is not None:
            engine.adopt_popularity(self._engine)
        self._engine = engine
        self.note_withdrawal()  # Its linker may link a story to a restricted symbol.
        self.backfill_due.set()

    def add_articles(self, articles: Sequence[Article]) -> None:
        articles = self.versions.resolve(articles, self.engine.newest, self.engine.settings.window)
        if self.pending_articles is not None:
            self.pending_articles += articles
        changes = self.engine.add_articles(articles)
        # An idle user's feed may still hold a story that gains an entitlement after it has left the window.
        start = self.engine.newest - self.engine.settings.window
        old = [key_of(one.id) for one in articles if one.entitlement and one.published_at <= start]
        if changes.withdrawn or old:
            self.withdrawals.corrected(changes.withdrawn + old, time.time())
            self.stale_check_due.set()
        self._new_articles += articles
        self.alerts_due.set()
        self.refresh_due.set()

    def take_new_articles(self) -> list[Article]:
        """The stories and corrections that have arrived since the last call."""
        articles, self._new_articles = self._new_articles, []
        return articles

    def add_rule(self, rule: Rule, learnt_by: float) -> bool:
        """True if it changes which stories may be shown. By `learnt_by`, every worker knew of it."""
        restricted = self.controls.restricted if rule.kind == "rename" else None
        if not self.controls.add(rule) or rule.kind not in ("retract", "restrict", "rename"):
            return False
        if rule.kind == "rename":
            self.backfill_due.set()
            if restricted == self.controls.restricted:
                return False
        self.withdrawals.note_rule(rule, learnt_by)
        return True

    def add_rules(self, rules: Iterable[Rule]) -> None:
        if sum(self.add_rule(rule, time.time()) for rule in rules):
            self.engine.enforce()
            self.note_withdrawal()
            self.refresh_due.set()

    def note_withdrawal(self) -> None:
        """Has published feeds and sent alerts checked for stories that may no longer be shown."""
        self.withdrawal_count += 1
        self.stale_check_due.set()
        self.alerts_due.set()
