import pytest

from models.events.files import read_folder
from models.events.settings import EventSettings
from models.graph.master import read_master
from models.graph.settings import MasterSettings
from tickerfeed.sample import (
    RELATIONS,
    SECURITIES,
    favourite_industries,
    simulate,
    simulated_master,
    write_folder,
)

DAY = {"users": 200, "articles": 400, "trades": 1000, "clicks": 3000, "start": 1.7e9, "hours": 8}


@pytest.fixture(scope="module")
def master():
    return read_master(SECURITIES, RELATIONS, MasterSettings())


def test_the_sample_market_reads_without_a_warning(caplog):
    master = read_master(SECURITIES, RELATIONS, MasterSettings())
    assert len(master.securities) > 140 and master.relations and not caplog.records


def test_a_seed_gives_one_day_and_another_seed_another(master):
    assert (
        simulate(master, **DAY, seed=1) == simulate(master, **DAY, seed=1) != simulate(master, **DAY, seed=2)
    )


def test_a_day_has_the_sizes_asked_for_and_no_click_before_its_story(master):
    events = simulate(master, **DAY)
    published = {story.id: story.published_at for story in events.news}
    users = {trade.user_id for trade in events.trades}
    assert (len(users), len(published), len(events.trades), len(events.clicks)) == (200, 400, 1000, 3000)
    assert all(published[click.article_id] <= click.at for click in events.clicks)


def test_every_story_says_that_it_is_simulated(master):
    assert all(story.title.startswith(("[Simulated]", "【模拟】")) for story in simulate(master, **DAY).news)


def test_a_day_survives_the_trip_through_files(master, tmp_path):
    events = simulate(master, **DAY)
    write_folder(events, tmp_path)
    assert read_folder(tmp_path, EventSettings()) == events


@pytest.mark.parametrize("start", [1.7e9, 1.8e9])
def test_users_read_their_planted_industry_on_any_day(master, start):
    events = simulate(master, **DAY | {"start": start})
    favourites = favourite_industries(master, DAY["users"])
    industry_of = {security.symbol: security.industry[-1] for security in master.securities}
    about = {story.id: industry_of[story.tickers[0]] for story in events.news if story.tickers}
    hits = [
        about[click.article_id] == favourites[int(click.user_id.removeprefix("sim-"))]
        for click in events.clicks
        if click.article_id in about
    ]
    assert 0.5 < sum(hits) / len(hits) < 0.9  # Chance is about 0.03.


def test_a_simulated_master_has_distinct_names_and_sound_relations():
    master = simulated_master(5000, seed=3)
    stocks = {f"stock:{security.symbol}" for security in master.securities}
    assert len(stocks) == len({security.name for security in master.securities}) == 5000
    assert master.relations and all({each.source, each.target} <= stocks for each in master.relations)
