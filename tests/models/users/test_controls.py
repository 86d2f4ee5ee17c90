from itertools import permutations

import pytest
from msgspec.structs import replace

from models.errors import InputError
from models.events.rules import rule_of
from models.events.types import Article, Click, Control, Log, News, Retraction, Rule
from models.graph.core import CoreGraph
from models.graph.master import Master, Security
from models.news.linking.other_symbols import plain_names
from models.news.linking.settings import LinkingSettings
from models.news.linking.training import train_linker
from models.users.controls import Controls
from tests.models.planted import linker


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


def test_of_two_controls_with_one_kafka_timestamp_the_later_offset_wins():
    controls = [Control("restrict", "A", 1, sequence=999), Control("unrestrict", "A", 1, sequence=1000)]
    for order in permutations(map(rule_of, controls)):
        assert not Controls(order).restricted


def test_an_undated_erasure_counts_once_and_a_dated_one_always():
    first, again = (rule_of(Control("erase", "ann", at, undated=True)) for at in (5, 9))
    for order in permutations([first, again]):
        assert Controls(order).erased_at("ann") == 5
    for order in permutations([first, again, rule_of(Control("erase", "ann", 7))]):
        assert Controls(order).erased_at("ann") == 7
    erasures = Controls([first]).erasures
    erasures.refuse_repeat(first)
    with pytest.raises(InputError, match="erased before"):
        erasures.refuse_repeat(again)


RENAMES = [
    Rule("rename", old, at, to=new, ratio="1")
    for old, new, at in (("A", "B", 10), ("B", "C", 20), ("X", "C", 30))
]


@pytest.mark.parametrize(
    ("controls", "restricted"),
    [
        ([("restrict", "A", 1)], "ABC"),
        ([("restrict", "C", 40)], "ABCX"),
        ([("restrict", "A", 1), ("unrestrict", "A", 40)], ""),
        ([("restrict", "A", 1), ("unrestrict", "C", 40)], "AB"),
        ([("restrict", "A", 1), ("unrestrict", "B", 2)], "ABC"),
    ],
)
def test_a_restriction_follows_renames(controls, restricted):
    for order in permutations([*RENAMES, *(rule_of(Control(*each)) for each in controls)]):
        state = Controls()
        for rule in order:
            state.add(rule)
            found = state.restricted
        assert found == set(restricted)


@pytest.mark.parametrize(
    ("symbol", "text", "barred"),
    [
        ("ZQX", "Zyquex (NASDAQ: ZQX) halts a trial", True),
        ("ZQX", "Traders pile into $ZQX", True),
        ("ZQX", "Zyquex (ZQX) and ZQX.O", True),
        ("688999.SH", "泽奎生物（688999）停牌", True),
        ("ZQX", "Zyquexa (NASDAQ: ZQXA) halts a trial", False),
        ("ALL", "IT IS ALL OVER", False),
    ],
)
def test_a_restriction_covers_a_symbol_that_the_master_lacks(symbol, text, barred):
    controls = Controls([Rule("restrict", symbol, 1)])
    for story in (News("n", 1, text), News("n", 1, "Markets", text)):
        assert controls.bars(linker().link([story])[0]) == barred


def test_a_restriction_outlasts_a_rollback_to_a_model_that_lacks_the_symbol():
    graph = CoreGraph.build(Master([Security("ZQX", "Zyquex Therapeutics Inc")], []))
    newer, older = train_linker(graph, [], LinkingSettings(tagger=False)), linker()
    story, rule = News("n", 1, "Zyquex Therapeutics halts a trial"), Rule("restrict", "ZQX", 1)
    relinked = older.link(older.link(newer.link([story])))[0]
    assert not relinked.subjects
    assert Controls([rule]).bars(relinked)

    controls = Controls(
        [replace(rule, names=plain_names(newer.name_index, {"ZQX"})["ZQX"]), replace(rule, at=2)]
    )
    controls.use_master(older.name_index.tickers.__contains__)
    assert list(map(controls.bars, older.link([story, News("m", 1, "Oila Corp rises")]))) == [True, False]
