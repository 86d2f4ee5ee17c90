"""The cause that support is given for a missing alert. The console's tests have the plainer ones."""

from msgspec.structs import replace

from models.alerts.explain import why_no_alert
from models.alerts.policy import AlertPolicy
from models.alerts.replay import AlertReplay
from models.alerts.settings import AlertSettings
from models.events.types import Trade
from tests.models.alerts.test_alert_replay import BREAKING, IMPORTANT, bought, story
from tests.models.planted import HOUR, NOON, Desk, control

POLICY = AlertPolicy(AlertSettings(), "UTC")


def asked_later(*events, arriving_late=()):
    """The answer for the story "target", some hours on."""
    player = AlertReplay(desk := Desk(), POLICY)
    list(player.play(events))
    desk.now = NOON + 5 * HOUR
    player.add(arriving_late)
    user = "holder", desk.profiles["holder"]
    return why_no_alert(desk.engine, POLICY, user, player.histories["holder"], "target", desk.now)


def test_a_repeat_names_the_alert_that_it_repeats():
    first = story("first", "BANKA", IMPORTANT, title="Banka reports")
    news = first, story("oil", "OILA", IMPORTANT, 1), story("target", "BANKA", IMPORTANT, 30)
    answer = asked_later(*bought("BANKA", "OILA"), *news)
    assert answer == 'It adds too little to their alert for first, "Banka reports".'


def test_what_the_user_did_afterwards_is_not_the_cause():
    purchase = Trade("holder", "BANKA", "buy", NOON + HOUR, "later", 10)
    answer = asked_later(*bought("OILA"), story("target", "BANKA", BREAKING), purchase)
    assert answer == "It is about BANKA, which they neither held nor watched at the time."

    mute = control("mute", NOON + HOUR, user_id="holder", symbol="BANKA")
    answer = asked_later(*bought("BANKA"), story("target", "BANKA", 0.1), mute)
    assert answer.startswith("Its importance is 0.10.") and answer.endswith("have changed since.")


def test_an_alert_from_after_the_story_was_due_is_not_the_cause():
    events = *bought("BANKA"), story("next", "BANKA", IMPORTANT, 60)
    answer = asked_later(*events, arriving_late=[story("target", "BANKA", IMPORTANT)])
    assert answer.startswith("The policy allowed it at its time.")


def test_a_late_correction_also_says_what_held_the_story_back():
    minor = story("target", "BANKA", 0.1)
    answer = asked_later(*bought("BANKA"), minor, replace(minor, updated_at=NOON + HOUR))
    assert "60 minutes after publication" in answer and "Its importance is 0.10." in answer
