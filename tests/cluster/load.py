"""A crowd of users who each act ten times and leave, so that some user's last event falls at every moment."""

import json
import random
import time
from itertools import count
from threading import Event, Thread

from models.events.kinds import KIND_OF
from models.events.types import Click
from tests.cluster.events import click, story, trade
from tests.harness import wait_until

SYMBOLS = ("AAPL", "NVDA", "MSFT", "TSLA", "JPM", "XOM", "KO", "PFE", "600519.SH", "300750.SZ", "601318.SH")
# As many stories as a feed has items: a feed is then exactly those that its user has not read.
STORIES = {f"n{number}": symbol for number, symbol in enumerate(SYMBOLS)}
CROWD = 60


def stories():
    return [story(id, f"Report {id} on {symbol}", tickers=[symbol]) for id, symbol in STORIES.items()]


def visit(user, rng):
    """Four trades and six first reads, ending on a read. Half have an id, and some of those come twice."""
    reads = [("clicks", click, (id,)) for id in rng.sample(list(STORIES), 6)]
    trades = [("trades", trade, (rng.choice(SYMBOLS[:4]), rng.choice(["buy", "sell"]))) for _ in range(4)]
    steps = [*rng.sample(trades + reads[:-1], 9), reads[-1]]
    for number, (role, make, arguments) in enumerate(steps):
        event = make(user, *arguments, **({"id": number} if rng.random() < 0.5 else {}))
        yield role, event
        if "id" in event and number < 9 and rng.random() < 0.1:
            yield role, event


def flood(user, rng):
    """More clicks at once than `activity` takes from one user. The first is the only one on its story."""
    first, usual = rng.sample(list(STORIES), 2)
    return [("clicks", click(user, id)) for id in [first] + [usual] * 2 * KIND_OF[Click].burst]


class Load:
    """Sends `rate` events a second for the length of a `with` block, and keeps them in `sent`."""

    def __init__(self, site, name, rate, transactional=False):
        self.sent = {"news": [], "trades": [], "clicks": []}
        self._name, self._rate, self._transactional = name, rate, transactional
        self._topics = {role: site.cluster.topic(role) for role in self.sent}
        self._producer = site.producer(linger_ms=10, transactional_id=name if transactional else None)
        self._rng = random.Random(name)
        self._ending, self._futures = Event(), []
        self._thread = Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, failure, *_):
        self._ending.set()
        self._thread.join(180)
        self._producer.close(timeout=1 if failure else 180)
        assert failure or (self._futures and all(future.succeeded() for future in self._futures))

    def wait(self, seconds):
        """Until that many seconds' worth of events have gone out, however busy the machine is."""
        goal = len(self._futures) + seconds * self._rate
        wait_until(lambda: len(self._futures) >= goal, "the load")

    def _run(self):
        users = (visit(f"{self._name}-{number}", self._rng) for number in count())
        crowd = [next(users) for _ in range(CROWD)]
        if self._transactional:
            self._producer.init_transactions()
        pace = 2 if self._transactional else 20  # Ticks a second. A transaction takes a while.
        for tick in count():
            due = time.monotonic() + 1 / pace
            # News from before the window goes through the linker and the archive, and changes no feed.
            events = [("news", story(f"{self._name}-old-{tick}", "Apple in 2020", age=1e8))]
            while len(events) <= self._rate / pace:
                place = self._rng.randrange(CROWD)
                if event := next(crowd[place], None):
                    events.append(event)
                else:
                    crowd[place] = next(users)
            if tick % (2 * pace) == 0:
                events += flood(f"{self._name}-bot-{tick}", self._rng)
            self._send(events)
            if self._ending.wait(due - time.monotonic()):
                return

    def _send(self, events):
        producer = self._producer
        if self._transactional:
            producer.begin_transaction()
            for role, event in events:
                producer.send(self._topics[role], json.dumps(event | {"id": None}).encode())
            producer.flush()
            producer.abort_transaction()
            producer.begin_transaction()
        for role, event in events:
            self._futures.append(producer.send(self._topics[role], json.dumps(event).encode()))
            self.sent[role].append(event)
        if self._transactional:
            producer.commit_transaction()
