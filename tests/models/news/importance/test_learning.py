import numpy as np
import pytest
from msgspec.structs import replace

from batch.training.importance_check import compare_importance
from models.events.types import Log, News
from models.news.importance.labels.price_moves import PriceMoves
from models.news.importance.scale import BREAKING, IMPORTANT
from models.news.importance.training import train_importance
from models.news.linking.linker import Linker
from tests.models.news.importance.planted_wire import DAY, DULL, MATTERS, OVERRATED, START, planted_wire


def trained(linker, news, *, trades=(), prices=None, live=None):
    passages = {analysis.story.id: analysis.passages() for analysis in linker.analyse(news)}
    log = Log(linker.link(news), list(trades))
    return linker.with_importance(train_importance(log, passages, prices, live and live.importance))


def importance(linker, title, **fields):
    return linker.link([News("new", START, title, **fields)])[0].importance


@pytest.fixture(scope="module")
def wire():
    return planted_wire()


@pytest.fixture(scope="module")
def flagged():
    return planted_wire(flags=True).news


@pytest.fixture(scope="module")
def learned(linker, wire):
    return trained(linker, wire.news, prices=wire.prices())


@pytest.mark.parametrize("kind", ["prices", "trades", "flags"])
def test_each_kind_of_label_teaches_what_matters_and_what_does_not(linker, wire, flagged, kind):
    evidence = {"prices": {"prices": wire.prices()}, "trades": {"trades": wire.trades()}}.get(kind, {})
    after = trained(linker, flagged if kind == "flags" else wire.news, **evidence)
    matters, overrated = f"Walt Disney {MATTERS}", f"Walt Disney {OVERRATED}"
    assert list(after.importance.learned.labels) == [kind]
    assert importance(linker, matters) < IMPORTANT <= importance(linker, overrated)
    assert importance(after, overrated) < IMPORTANT <= importance(after, matters)


def test_training_does_not_silence_a_takeover_that_its_data_lacked(learned):
    assert importance(learned, "Microsoft agrees to buy Snap for $30 billion") >= BREAKING


def test_training_does_not_make_commentary_an_alert(learned):
    assert importance(learned, f"Should you care that Boeing {MATTERS}") < IMPORTANT


def test_one_customers_many_trades_are_no_burst(linker, wire):
    assert trained(linker, wire.news, trades=wire.trades(traders=1)).importance.learned is None


def test_prices_that_the_news_does_not_predict_leave_the_live_weights(linker, wire, learned):
    unrelated = planted_wire(seed=5).prices()
    assert trained(linker, wire.news, prices=unrelated).importance.learned is None
    assert trained(linker, wire.news, prices=unrelated, live=learned).version == learned.version


@pytest.mark.parametrize("hour", [7, 20])
def test_the_close_is_found_from_the_data(linker, wire, hour):
    moves = PriceMoves(wire.prices(close=hour * 3600.0), linker.link(wire.news))
    assert np.median(np.array(moves.closes) % DAY) == pytest.approx(hour * 3600, abs=2 * 3600)
    assert moves.is_big("stock:BA", START + 1000 * DAY) is None


def test_a_source_that_flags_everything_is_not_believed(linker, wire):
    after = trained(linker, [replace(story, source="loud", priority="high") for story in wire.news])
    loud, other = (
        importance(after, "Boeing opens a canteen", source=s, priority="high") for s in ("loud", "x")
    )
    assert loud < IMPORTANT <= other


def test_a_stored_linker_gives_the_same_importance_and_articles_are_relinked_for_it(
    linker, learned, wire, tmp_path
):
    learned.save(tmp_path)
    loaded = Linker.load(tmp_path, linker.graph)
    assert loaded.link(wire.news[:20]) == learned.link(wire.news[:20])
    assert loaded.version != linker.version
    (tmp_path / "importance.json").unlink()
    assert Linker.load(tmp_path, linker.graph).version == linker.version


def test_the_gate_refuses_weights_that_order_new_stories_worse(linker, flagged):
    live = trained(linker, flagged[:400])
    assert compare_importance(trained(linker, flagged, live=live), live, [])[1] is None
    # The archive's older flags were rewritten, and the newest are as before.
    garbled = planted_wire(flags=True, matters=DULL[1]).news[:400] + flagged[400:540]
    scores, fault = compare_importance(trained(linker, garbled, live=live), live, [])
    assert "AUC" in fault
    assert scores["importance_auc"] < scores["live_importance_auc"]


@pytest.mark.parametrize("shift", [-50, 50])
def test_the_gate_refuses_a_flood_of_alerts_and_silence(learned, wire, shift):
    weights = learned.importance.learned
    moved = replace(
        weights, important_at=weights.important_at + shift, breaking_at=weights.breaking_at + shift
    )
    candidate = learned.with_importance(replace(learned.importance, learned=moved))
    scores, fault = compare_importance(candidate, learned, candidate.link(wire.news))
    assert "would send an alert" in fault
    assert np.isclose(scores["important_share"], shift < 0)
