"""The demo, scene by scene: a first model, a day's alerts and feeds, and the nightly swap."""

import os
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from batch.training.nightly import NightlyJob
from models.events.files import Events
from models.events.types import News
from models.graph.master import Master, load_funds, read_master
from models.registry.manifest import Manifest
from tickerfeed.demo import day
from tickerfeed.demo.in_process import InProcess
from tickerfeed.demo.narrator import Narrator
from tickerfeed.demo.venue import Venue
from tickerfeed.sample import FUNDS, RELATIONS, SECURITIES
from tickerfeed.settings import Settings, load_settings
from tickerfeed.stack.server import free_port
from tickerfeed.training import recipe_from

# Sized for a small market and a short wait. The tagger learns little from a day of templates.
_SETTINGS = """
[linking]
tagger = false
[embedding]
dim = 64
walks = 5
length = 40
"""
_FROM_THE_USER = ("TICKERFEED_HTTP", "TICKERFEED_TOKEN")


def run_demo(*, kafka: bool, serve: bool) -> None:
    say = Narrator()
    say.title("Tickerfeed demo", "The companies are real. Every story, user and trade is simulated.")
    with TemporaryDirectory(prefix="tickerfeed-demo-") as folder, ExitStack() as exits:
        settings = _settings(Path(folder), serve)
        listed = read_master(SECURITIES, RELATIONS, settings.master)
        events = day.trading_day(listed)
        master = listed.with_funds(load_funds([FUNDS], listed.securities, settings.master))

        say.scene(
            "Before the open", f"A first model, from a list of {len(listed.securities)} stocks and a fund."
        )
        say.working("Training (the first run also compiles its kernels)")
        say.line(f"Model {_train(settings, master, Events()).version} is live.")
        venue = _on_kafka(settings, exits, say) if kafka else InProcess(settings)

        securities = {security.symbol: security.name for security in master.securities}
        names = {user_id: securities[symbol] for user_id, symbol in day.INVESTORS.items()}
        _trading_day(venue, names, events, say)
        story = _alerts(venue, say)
        _feeds(venue, names, say)
        _night(venue, settings, master, events, say)
        say.feed(venue.feed_after(day.reading(day.HOLDER, story)), f"{day.HOLDER} opens the alert", items=2)
        if serve:
            link = f"http://{settings.http}/console/"
            announce = partial(say.scene, "Console", f"{link}\n  The market keeps trading. Ctrl-C ends it.")
            with suppress(KeyboardInterrupt):
                venue.serve(day.live_market(listed), announce)
        else:
            say.scene("Next", "`tickerfeed demo --serve` opens the console on this market.")


def _trading_day(venue: Venue, names: dict[str, str], events: Events, say: Narrator) -> None:
    counts = f"{len(events.news)} stories, {len(events.trades):,} trades and {len(events.clicks):,} clicks"
    say.scene("The trading day", f"{counts} by {day.USERS} users.")
    venue.send([*events.news, *events.trades, *events.clicks])
    for user_id in (day.HOLDER, day.FUND_HOLDER):
        venue.feed_after(day.purchase(user_id))
        say.line(f"{user_id} holds {names[user_id]}.")


def _alerts(venue: Venue, say: Narrator) -> News:
    """Gives the breaking story."""
    say.scene("Alerts", "Two stories arrive, with no ticker on them.")
    venue.send([trivia := day.trivial_story()])
    say.held_back(day.HOLDER, trivia.title, venue.why_no_alert(day.HOLDER, trivia.id))
    venue.send([breaking := day.breaking_story()])
    for user_id in (day.HOLDER, day.FUND_HOLDER):
        say.alert(venue.alert(user_id, breaking.id))
    return breaking


def _feeds(venue: Venue, names: dict[str, str], say: Narrator) -> None:
    say.scene("Feeds", "Each trade brings its user a new one.")
    for user_id, name in names.items():
        say.feed(venue.feed_after(day.purchase(user_id)), f"{user_id} buys {name}")


def _night(venue: Venue, settings: Settings, master: Master, events: Events, say: Narrator) -> None:
    say.scene("Overnight", "The whole graph is retrained on the day, and must pass the gate.")
    say.working("Training")
    manifest = _train(settings, master, events)
    say.line(f"Gate {manifest.reason}")
    if manifest.promoted:
        venue.swap(manifest.version)
        say.line(f"Model {manifest.version} is swapped in, with no restart.")


def _settings(folder: Path, serve: bool) -> Settings:
    """Nothing of the user's is read but, for serving, the address and the token if they have set them."""
    (folder / "tickerfeed.toml").write_text(_SETTINGS)
    ours = {"TICKERFEED_HOME": str(folder), "TICKERFEED_HTTP": f"127.0.0.1:{free_port()}"}
    theirs = {name: os.environ[name] for name in _FROM_THE_USER if serve and os.environ.get(name)}
    return load_settings(folder, ours | theirs)


def _train(settings: Settings, master: Master, events: Events) -> Manifest:
    # On one thread, training repeats exactly.
    return NightlyJob(settings.home, recipe_from(settings, threads=1), settings.batch, master, events).run()


def _on_kafka(settings: Settings, exits: ExitStack, say: Narrator) -> Venue:
    from tickerfeed.demo.on_kafka import OnKafka
    from tickerfeed.stack.local import LocalStack

    say.working("Starting Kafka, Redis and a worker")
    stack = exits.enter_context(LocalStack.on_free_ports(settings.local_home / "stack"))
    venue = OnKafka(settings, stack, exits)
    say.line(f"A Faust worker is ready, on Kafka at {stack.kafka.address} and Redis at {stack.redis.url}.")
    return venue
