from itertools import permutations

from models.events.types import Article, Click, Control, Log, Retraction
from models.users.controls import Controls, rule_of


def test_the_later_control_wins_and_a_tie_is_restrictive():
    controls = [
        *(Control("restrict", "A", 1), Control("unrestrict", "A", 2)),
        *(Control("restrict", "B", 3), Control("unrestrict", "B", 3)),
        *(Control("opt_in", "ann", 5), Control("opt_out", "ann", 5)),
    ]
    for order in permutations(map(rule_of, controls)):
        state = Controls(order)
        assert (state.restricted, state.opted_out("ann"), state.opted_out("bo")) == ({"B"}, True, False)


def test_a_rule_names_no_user():
    assert "ann" not in repr(rule_of(Control("erase", "ann", 1)))


def test_training_gets_nothing_that_a_control_covers():
    controls = Controls(
        map(rule_of, [Control("erase", "ann", 5), Control("opt_out", "bo", 9), Retraction("x", 0)])
    )
    clicks = [Click("ann", "y", 5, "1"), Click("bo", "y", 5, "2"), Click("ann", "y", 6, "3")]
    log = controls.for_training(Log([Article("x", 1, ""), Article("y", 1, "")], [], clicks))
    assert ([article.id for article in log.articles], log.clicks) == (["y"], clicks[2:])
