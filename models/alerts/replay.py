"""The alerts that a worker would send, with memory in the place of Redis."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from models.alerts.dispatch import AlertDispatcher
from models.alerts.history import HISTORY_SECONDS, PastAlert
from models.alerts.messages import Alert, Recall
from models.alerts.policy import AlertPolicy, Verdict
from models.alerts.recalls import recall
from models.events.files import Events
from models.events.types import Activity, Article, Log, PreferenceChange, Rule
from models.ranking.settings import FeedSettings
from models.registry.model import Model
from models.replay import Replay, in_time_order, time_of
from models.users.controls import Controls

Event = Article | Activity | Rule


class AlertReplay:
    def __init__(self, replay: Replay, policy: AlertPolicy) -> None:
        self.replay = replay
        self.histories: defaultdict[str, list[PastAlert]] = defaultdict(list)
        self._dispatcher = AlertDispatcher(policy)
        self._changed_users = set(replay.profiles)
        self._indexed: tuple[object, ...] = ()
        self._alerted: dict[str, tuple[Article, set[str]]] = {}  # By article id, with its recipients.

    def play(self, events: Iterable[Event]) -> Iterator[Alert | Recall]:
        """Each event arrives at its own time: a version of a story when it was written."""
        for moment, together in groupby(sorted(events, key=_arrival), key=_arrival):
            self.replay.now = max(self.replay.now, moment)
            yield from self.add(list(together))

    def add(self, events: Sequence[Event]) -> list[Alert | Recall]:
        """Takes in events that arrive together, and gives what they cause to be sent."""
        replay, articles, changed = self.replay, [], set[str]()
        for event in events:
            if isinstance(event, Rule):
                if replay.engine.controls.add(event) and event.kind in ("retract", "restrict", "rename"):
                    replay.engine.enforce()
                    changed |= self._barred_by(event)
                continue
            replay.add(event)
            if not isinstance(event, Article):
                self._changed_users.add(event.user_id)
                if isinstance(event, PreferenceChange):
                    changed |= self._needing_entitlement(event.user_id)
                continue
            articles.append(event)
            if event.id in self._alerted:
                self._alerted[event.id] = event, self._alerted[event.id][1]
                changed.add(event.id)
        recalls = list(self._recalls(sorted(changed)))
        replacements = [
            alert
            for each in recalls
            if each.cause == "corrected"
            for alert in self._send(self._alerted[each.article_id][0], [each.user_id])
        ]
        return [*recalls, *replacements, *self._alerts(articles)]

    def swapped(self) -> None:
        """To be called when the replay has changed its model."""
        self._changed_users |= self.replay.profiles.keys()

    def _barred_by(self, rule: Rule) -> set[str]:
        """The ids of the alerted stories that a new rule may withdraw."""
        if rule.kind == "retract":
            return self._alerted.keys() & {rule.subject}
        bars = self.replay.engine.controls.bars
        return {id_ for id_, (article, _) in self._alerted.items() if bars(article)}

    def _needing_entitlement(self, user_id: str) -> set[str]:
        """The ids of the stories with an entitlement that the user was alerted to."""
        sent = (past.alert.article_id for past in self.histories.get(user_id, ()) if past.alert)
        return {id_ for id_ in sent if id_ in self._alerted and self._alerted[id_][0].entitlement}

    def _recalls(self, article_ids: Iterable[str]) -> Iterator[Recall]:
        for article, user_ids in map(self._alerted.__getitem__, article_ids):
            for user_id in sorted(user_ids):
                engine, profile = self.replay.engine, self.replay.profiles.get(user_id, b"")
                entitled = not article.entitlement or engine.preferences(user_id, profile).entitled_to(
                    article
                )
                yield from recall(
                    user_id, self._history(user_id), article, engine.controls, entitled=entitled
                )

    def _alerts(self, articles: Sequence[Article]) -> Iterator[Alert]:
        dispatcher, now = self._dispatcher, self.replay.now
        due = [
            (importance, article)
            for article in articles
            if (importance := dispatcher.due_importance(self.replay.engine, article, now)) is not None
        ]
        for _, article in sorted(due, key=lambda pair: -pair[0]):
            if self._indexed != (version := dispatcher.index_version(self.replay.engine)):
                self._indexed, self._changed_users = version, set(self.replay.profiles)
            if self._changed_users:
                dispatcher.index(self.replay.engine, self._profiles(sorted(self._changed_users)))
                self._changed_users.clear()
            yield from self._send(article, dispatcher.candidates(self.replay.engine, article))

    def _send(self, article: Article, user_ids: Sequence[str]) -> Iterator[Alert]:
        profiles, histories = self._profiles(user_ids), {one: self._history(one) for one in user_ids}
        verdicts = self._dispatcher.decide(self.replay.engine, article, profiles, histories, self.replay.now)
        for user_id, verdict in verdicts.items():
            if verdict is Verdict.SEND and (alert := histories[user_id][-1].alert):
                self._alerted.setdefault(article.id, (article, set()))[1].add(user_id)
                yield alert

    def _profiles(self, user_ids: Sequence[str]) -> dict[str, bytes]:
        return {user_id: self.replay.profiles.get(user_id, b"") for user_id in user_ids}

    def _history(self, user_id: str) -> list[PastAlert]:
        history = self.histories[user_id]
        history[:] = [past for past in history if past.at > self.replay.now - HISTORY_SECONDS]
        return history


def replay_alerts(
    model: Model, feed: FeedSettings, policy: AlertPolicy, events: Events, log: Log, read_at: float
) -> Iterator[Alert | Recall]:
    """`log` is `events` with each story's latest version linked. Reading the files began at `read_at`."""
    latest = set(events.news)
    earlier = model.linker.link([version for version in events.versions if version not in latest])
    # A control with no time of its own was dated as it was read, and is meant to hold throughout.
    throughout = Controls(rule for rule in events.rules if rule.kind == "erase" or rule.at >= read_at)
    player = AlertReplay(Replay(model, feed, throughout), policy)
    return player.play([*events.rules, *earlier, *in_time_order(log)])


def _arrival(event: Event) -> float:
    if isinstance(event, Rule):
        return event.at
    return max(event.published_at, event.updated_at) if isinstance(event, Article) else time_of(event)
